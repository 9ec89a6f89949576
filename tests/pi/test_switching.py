"""What the user has switched stays so, and a reply is treated as its own request was."""

import os
import signal

import pytest

from harness import ECHO, PATIENCE, Hold, Thinking, bash
from harness.invented import CODENAME, GITHUB_TOKEN, PIXEL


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
    home.model("anthropic", "claude-sonnet-4-5")
    placeholder = pi.say(f"«{CODENAME}»", [Thinking(f"It is {ECHO}."), "Noted."]).seen
    pi.say("/masking off")
    assert placeholder in pi.say("Save it.", bash(f"echo {placeholder} > out")).request
    assert home.read("out") == f"{CODENAME}\n"


@pytest.mark.usefixtures("neighbour")
def test_switching_on_outlives_the_engine_a_reload_a_new_session_and_a_resume(pi, home, provider):
    home.protect(CODENAME, enabled=False)
    pi.say("/masking on")
    for interruption in (
        lambda: os.kill(pi.engines[0], signal.SIGKILL),
        lambda: pi.say("/neighbour-reload"),
        lambda: pi.call("new_session"),
        lambda: pi.start("--continue"),
    ):
        interruption()
        assert pi.say(CODENAME).requests and not provider.leaks(CODENAME)
    pi.say("/masking off")
    pi.start("--continue")
    assert CODENAME in pi.say("Go on.").request


def test_the_users_answers_and_switching_off_outlive_the_engine(pi, home):
    scoped = {"real": CODENAME, "restoreScope": {"destinations": ["orchard.invalid"]}}
    home.protect(scoped, options={"attachments": "ask"})
    home.protect(in_project=True, enabled=False)
    home.program("curl", "echo sent")
    send = bash(f"curl -d {ECHO} https://other.invalid")
    pi.answers = ["No, only add", "Leave out", "for this session"]
    first = pi.say(f"«{CODENAME}»", send, images=[{"type": "image", "mimeType": "image/png", "data": PIXEL}])
    os.kill(pi.engines[0], signal.SIGKILL)
    second = pi.say("Again.", send)
    assert (len(first.dialogs), second.dialogs, second.failed_tools) == (3, [], [False])
    assert PIXEL not in second.request

    pi.say("/masking off")
    os.kill(pi.engines[0], signal.SIGKILL)
    assert CODENAME in pi.say("Go on.").request


@pytest.mark.parametrize("blank", ["", "\ufeff\r\n"])
def test_a_config_that_was_emptied_blocks_until_it_is_written_removed_or_reloaded(pi, home, provider, blank):
    def empty():
        home.protect(CODENAME)
        assert pi.say(CODENAME).requests
        home.write(config, blank)
        blocked = pi.say(CODENAME)
        assert not blocked.requests and "CONFIG_EMPTIED" in blocked.shown

    config = home.write(home.agent / "pi-data-masking/masking.config.json", blank)
    assert pi.say("It was empty from the start.").requests
    empty()
    os.kill(pi.engines[0], signal.SIGKILL)
    assert not pi.say(CODENAME).requests
    empty()
    config.unlink()
    assert pi.say("It is gone.").requests
    empty()
    pi.say("/masking-reload")
    assert pi.say("It is meant to be empty.").requests and not provider.leaks(CODENAME)


def test_a_project_keeps_its_rules_when_its_git_folder_and_then_the_engine_go(pi, home, provider):
    home.protect(CODENAME, in_project=True)
    marker = home.write(".git", "")
    home.project = home.write("service/readme", "").parent
    pi.say("Hello.")
    marker.unlink()
    os.kill(pi.engines[0], signal.SIGKILL)
    assert pi.say(CODENAME).requests and not provider.leaks(CODENAME)
