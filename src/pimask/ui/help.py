"""This module lists the slash commands for /masking help. A test holds it to the commands that exist."""

from __future__ import annotations

from pimask.ui import panels
from pimask.ui.text import Line

COMMANDS = {
    "/masking": "List the rules and detectors, and switch them",
    "/masking on|off": "Switch all masking",
    "/masking personal on|off": "Switch the masking of personal data, for this project",
    "/masking help": "Show this list",
    "/masking launcher": "Put the `pimask` command on PATH",
    "/masking-toggle [on|off]": "Switch all masking off or on",
    "/masking-add": "Protect something more",
    "/masking-allow": "Stop masking something that is not a secret",
    "/masking-test <text>": "Show how a text would be masked",
    "/masking-sent": "Show the last request as the provider got it",
    "/masking-status": "Show the state, the config files and the last block",
    "/masking-list": "List the rules and their placeholders",
    "/masking-history": "Show what was masked, restored and refused",
    "/masking-scrub [file]": "Write a masked copy of this session, as a page if the name ends in .html",
    "/masking-reload": "Read the config files again",
    "/masking-clear": "Close the panel",
    "/secret-mask status|on|off": "As in pi-secret-mask",
    "/protecter status|logs|reload|test": "As in pi-information-protecter",
}


def help_page() -> list[Line]:
    width = max(map(len, COMMANDS))
    return [panels.title("pimask's commands"), *(f"{usage:<{width}}  {does}" for usage, does in COMMANDS.items())]
