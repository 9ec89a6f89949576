"""What the user has switched stays so, and a reply is treated as its own request was."""

import pytest

from harness import ECHO, PATIENCE, Hold, Thinking, bash
from harness.invented import CODENAME, GITHUB_TOKEN


def switch_during(pi, command, prompt, *reply):
    """Runs a command after the request has left, and before its reply comes."""
    hold = Hold()
    finish = pi.begin(prompt, [hold, *reply])
    assert hold.reached.wait(PATIENCE)
    pi.call("prompt", message=command)
    hold.release.set()
    return finish()


@pytest.mark.parametrize("argument", ["on", "ON", "onn"])
def test_toggle_with_an_argument_other_than_off_never_switches_off(pi, provider, argument):
    pi.say(f"/masking-toggle {argument}")
    assert pi.say(GITHUB_TOKEN).requests and not provider.leaks(GITHUB_TOKEN)


def test_the_reply_to_a_masked_request_is_restored_after_masking_was_switched_off(pi, home):
    home.protect(CODENAME)
    switch_during(pi, "/masking off", f"«{CODENAME}»", bash(f"echo {ECHO} > out"))
    assert home.read("out") == f"{CODENAME}\n"


def test_the_reply_to_an_unmasked_request_is_not_restored_after_masking_was_switched_on(pi, home):
    home.protect({"real": CODENAME, "placeholder": "Project Example"}, enabled=False)
    switch_during(pi, "/masking on", "Name any project.", bash("echo Project Example > out"))
    assert home.read("out") == "Project Example\n"


def test_a_secret_that_the_model_saw_with_masking_off_does_not_count_as_made_up(pi):
    pi.say("/masking off")
    switch_during(pi, "/masking on", f"«{GITHUB_TOKEN}»", f"You gave me {ECHO}.")
    assert GITHUB_TOKEN not in pi.say("Go on.").request


def test_with_masking_off_a_placeholder_from_signed_thinking_is_still_restored(pi, home):
    home.protect(CODENAME)
    pi.use("anthropic")
    placeholder = pi.say(f"«{CODENAME}»", [Thinking(f"It is {ECHO}."), "Noted."]).seen
    pi.say("/masking off")
    assert placeholder in pi.say("Save it.", bash(f"echo {placeholder} > out")).request
    assert home.read("out") == f"{CODENAME}\n"
