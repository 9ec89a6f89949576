"""A new user's main path in the real TUI, at 80 columns."""

import shutil
from contextlib import closing

import pytest

from harness import ECHO
from harness.invented import AWS_KEY_ID
from harness.terminal import Terminal

NAME = "欧阳明月"


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_first_secret_new_rule_and_false_alarm(home, provider):
    def say(prompt, answer):
        provider.script[:] = [answer]
        terminal.submit(prompt)
        return terminal.expect(answer.partition(ECHO)[0])

    with closing(Terminal(home)) as terminal:
        terminal.expect("pimask on")

        say(f"My key is «{AWS_KEY_ID}»", f"Your key: {ECHO}")
        terminal.expect(f"Your key: {AWS_KEY_ID}")
        terminal.expect("Masked 1 value")

        terminal.submit("/masking-sent")
        terminal.expect("as the provider got it")
        terminal.type("/My key")
        terminal.press("Enter")
        terminal.expect(f"«{provider.received[-1].quoted[-1]}»")
        terminal.press("Escape")
        terminal.expect(provider.received[-1].quoted[-1], present=False)

        terminal.submit("/masking-add")
        terminal.expect("What should pimask protect?")
        terminal.press("Enter")
        terminal.expect("The value.")
        terminal.submit(NAME)
        assert NAME not in terminal.expect("Where should the rule be saved?")
        terminal.press("Enter")
        terminal.expect("Saved in")
        say(f"Write to «{NAME}»", f"Dear {ECHO}")
        terminal.expect(f"Dear {NAME}")
        assert not provider.leaks(AWS_KEY_ID, NAME)

        terminal.submit("/masking-allow")
        terminal.expect("Which of these is not a secret?")
        terminal.type("AWS")
        terminal.press("Enter")
        terminal.expect("Send this to the model as it is?")
        terminal.press("Enter")
        terminal.expect("Allowed in")
        say("Go on", "Going on")
        assert provider.leaks(AWS_KEY_ID, NAME) == [AWS_KEY_ID]
