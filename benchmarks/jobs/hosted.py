"""A model that the user's own Pi has. Its logins and its list of models are borrowed, and nothing else."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Home

# The variables that would bring in the user's sessions, or their setup of pimask.
_OWN_STATE = re.compile(r"PIMASK_.*|PI_(SECRET_MASK_CONFIG|ENVGUARD_BYPASS|SUBAGENT_CHILD|CODING_AGENT_SESSION_DIR)")
_CONNECTION_SETTINGS = ("httpProxy", "httpIdleTimeoutMs", "transport", "defaultThinkingLevel")


@dataclass(frozen=True)
class Hosted:
    provider: str
    model: str
    extensions: Sequence[Path] = ()
    patience: float = 900

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    def connect(self, home: Home) -> list[str]:
        theirs = Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser().resolve()
        (home.agent / "models.json").unlink()
        for name in ("models.json", "models-store.json"):
            if (theirs / name).exists():
                shutil.copy(theirs / name, home.agent)
        if (theirs / "auth.json").exists():
            # Pi may renew a login, which ends the old one. With a copy, that would log the user out.
            (home.agent / "auth.json").symlink_to(theirs / "auth.json")
        if (theirs / "settings.json").exists():
            settings = json.loads((theirs / "settings.json").read_bytes())
            home.settings(**{name: settings[name] for name in _CONNECTION_SETTINGS if name in settings})
        home.settings(retry={"enabled": True})

        # A login can also be a variable, a file in the user's home, or a command that prints a key.
        variables = {name: value for name, value in os.environ.items() if not _OWN_STATE.fullmatch(name)}
        kept = {name: home.env[name] for name in ("PATH", "PI_OFFLINE", "PIMASK_PYTHON", "NODE_COMPILE_CACHE")}
        home.env = variables | kept | {"PI_CODING_AGENT_DIR": str(home.agent)}
        extensions = [word for path in self.extensions for word in ("--extension", str(path.resolve()))]
        return ["--provider", self.provider, "--model", self.model, *extensions]
