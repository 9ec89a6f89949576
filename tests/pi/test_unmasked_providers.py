"""A provider that the user has named gets real values, and no other gets any because of it."""

import pytest

from harness import ECHO, bash
from harness.invented import CODENAME, PASSWORD

PIN = {"type": "regex", "pattern": r"pin=(\d+)"}
LOCAL = {"unmaskedProviders": ["local-openai"]}


def status_bar(pi):
    return [event["statusText"] for event in pi.so_far.ui("setStatus") if event["statusKey"] == "pimask"][-1]


def test_nothing_that_the_local_model_saw_or_said_reaches_another(pi, home):
    home.protect(CODENAME, PIN, options=LOCAL)
    home.write("note", f"DB_PASSWORD={PASSWORD}\npin=48213\n")
    values = (CODENAME, PASSWORD, "48213")
    local = pi.say(CODENAME, bash("cat note"), f"For {CODENAME}, use {PASSWORD}.\nThe door opens with 48213.")
    assert all(value in local.request for value in values) and "sees real values" in status_bar(pi)

    pi.use("anthropic")
    hosted = pi.say("Go on.").requests
    assert "pimask on" in status_bar(pi)
    pi.use("openai")
    pi.do("compact", *[f"They log in with {PASSWORD} and then 48213."] * 2)
    pi.start("--continue")
    pi.use("anthropic")
    hosted += pi.say(f"And «{CODENAME}»?", bash(f"echo {ECHO} > out")).requests
    assert len(hosted) == 3 and not any(value in request for value in values for request in hosted)
    assert "They log in with" in hosted[-1] and home.read("out") == f"{CODENAME}\n"


@pytest.mark.usefixtures("neighbour")
@pytest.mark.parametrize(("named", "sees"), [("neighbour", False), ("local-openai", True)])
def test_a_virtual_model_goes_by_the_provider_that_it_routes_to(pi, home, named, sees):
    home.protect(CODENAME, options={"unmaskedProviders": [named]})
    pi.call("set_model", provider="neighbour", modelId="router")
    assert (CODENAME in pi.say(CODENAME).request) == sees == ("sees real values" in status_bar(pi))


def test_a_project_cannot_name_one_even_when_it_is_confirmed(pi, home, provider):
    home.protect(CODENAME)
    home.protect(in_project=True, options={**LOCAL, "allowlist": ["sample"]})
    pi.answers = ["Yes"]
    assert pi.say(CODENAME).requests and not provider.leaks(CODENAME)
    assert "unmaskedProviders has no effect here" in pi.so_far.shown
