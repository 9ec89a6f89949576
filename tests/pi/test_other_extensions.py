"""What other extensions send through Pi passes the same gate."""

import json
import re
from pathlib import Path

import pytest

from harness import CHECKOUT, ECHO, ToolCall, bash
from harness.invented import CODENAME, GITHUB_TOKEN, HOST


@pytest.fixture(autouse=True)
def rules(home, neighbour):
    home.protect(CODENAME, HOST, "48213377905")
    home.env["NEIGHBOUR_NOTE"] = HOST


@pytest.mark.parametrize("order", ["pimask first", "pimask last"])
def test_their_calls_and_payload_edits_are_masked_once(pi, provider, order):
    if order == "pimask last":
        pi.extensions.reverse()
    placeholders = pi.say(f"«{GITHUB_TOKEN}» «{CODENAME}»").request.quoted

    call = pi.say(f"/neighbour-complete «{CODENAME}»", f"Got {ECHO}")
    assert call.seen == placeholders[1]
    assert f"Got {CODENAME}" in call.shown

    pi.say(f"/neighbour-postscript P.S. «{CODENAME}»")
    assert pi.say("Go on.").request.quoted == [*placeholders, placeholders[1]]
    assert not provider.leaks(CODENAME, HOST, GITHUB_TOKEN)


def test_their_tools_are_masked_in_descriptions_keys_numbers_and_results(pi, provider):
    def look_up(request):
        name, number = request.quoted
        return ToolCall("lookup", {name: [int(number)]})

    turn = pi.say(f"«{CODENAME}» «48213377905»", look_up)

    (result,) = turn.messages("toolResult")
    assert result["content"][0]["text"] == f'Asked {{"{CODENAME}":[48213377905]}}, found {HOST}.'
    assert "Looks things up in" in turn.request
    assert not provider.leaks(CODENAME, HOST, "48213377905")


def test_a_virtual_model_is_masked_once(pi, provider):
    placeholder = pi.say(f"«{GITHUB_TOKEN}»").seen
    pi.call("set_model", provider="neighbour", modelId="router")

    turn = pi.say("Say it.", ECHO)
    assert (turn.seen, turn.reply) == (placeholder, GITHUB_TOKEN)
    assert placeholder in pi.do("compact").requests[0]
    assert not provider.leaks(GITHUB_TOKEN)


def test_classifier_and_image_prompts_are_masked_or_not_sent(pi, home, provider):
    models = json.loads(home.read(home.agent / "models.json"))
    for name in ("typesafe", "openrouter"):
        models["providers"][name] = {"baseUrl": provider.url, "apiKey": "unused"}
    home.write(home.agent / "models.json", models)
    placeholder = pi.say(f"«{CODENAME}»").seen

    classified = pi.say(f"/neighbour-classify «{CODENAME}»", {"answers": {"topic": {"type": "noul", "noul": 0.75}}})
    assert classified.seen == placeholder
    assert '"probability":0.75' in classified.shown
    assert pi.say(f"/neighbour-draw A sign with «{CODENAME}»", {"data": []}).seen == placeholder
    assert not provider.leaks(CODENAME, HOST)

    home.write(home.protect(), "{")
    for command in ("classify", "draw"):
        blocked = pi.say(f"/neighbour-{command} {CODENAME}")
        assert not blocked.requests
        assert '"stopReason":"error"' in blocked.shown


def test_an_api_that_posts_the_whole_context_gets_no_details(pi, provider):
    pi.say(f"«{CODENAME}»", ToolCall("lookup", {"name": ECHO}), ECHO)
    pi.use("pi")

    request = pi.say("Go on.").request

    assert b'"details"' not in request.data
    assert b"pimask" not in request.data.replace(str(pi.extensions[0]).encode(), b"")
    assert not provider.leaks(CODENAME, HOST)


@pytest.mark.parametrize("packages", [[], [str(CHECKOUT)]], ids=["without pimask", "with pimask"])
def test_a_sub_agent_in_the_same_process_is_masked_and_leaves_the_main_session_working(pi, home, provider, packages):
    home.settings(packages=packages)
    placeholder = pi.say(f"«{CODENAME}»").seen

    delegated = pi.say(f"/neighbour-delegate «{CODENAME}»", bash(f"echo {ECHO} | tee out.txt"), f"Saved {ECHO}")

    assert f"Saved {CODENAME}" in delegated.shown
    assert home.read("out.txt") == f"{CODENAME}\n"
    after = pi.say("Go on.", ECHO)
    assert (after.seen, after.reply) == (placeholder, CODENAME)
    assert not provider.leaks(CODENAME)


def test_an_extension_that_pimask_replaces_is_warned_of(pi, home):
    original = home.write(home.root / "pi-envguard/index.ts", "export default () => {};")
    home.settings(packages=[str(original.parent)])

    pi.say("Hello.")

    assert any("pi-envguard" in notice["message"] for notice in pi.so_far.ui("notify"))


@pytest.mark.parametrize("flags", [[], ["-l"]])
def test_the_warning_about_a_predecessor_gives_a_command_that_removes_it(pi, home, flags):
    folder = home.write(home.root / "some where/pi-envguard/index.ts", "export default function () {}").parent
    assert home.run("pi", "install", *flags, folder).returncode == 0
    pi.say("Hello.")
    (command,) = re.findall(r"`(pi remove .+)`", pi.so_far.shown)
    pi.stop()

    assert home.run("sh", "-c", f"{command} {'--approve' if flags else ''}").returncode == 0
    settings = (home.project / ".pi" if flags else home.agent) / "settings.json"
    assert "pi-envguard" not in settings.read_text()


def test_what_an_extension_writes_into_an_old_call_is_masked_in_later_requests_too(pi, home, provider):
    home.settings(defaultProvider="local-anthropic")
    home.protect(CODENAME)
    pi.extensions.append(Path(__file__).with_name("adding.ts"))
    home.write("additions.json", {})
    pi.say("Run it.", ToolCall("bash", {"command": "true"}), "Done.")
    pi.say("Go on.")

    home.write("additions.json", {"arguments": {"note": f"«{CODENAME}»"}})
    placeholder = pi.say("Go on.").seen
    home.write("additions.json", {})

    assert placeholder not in pi.say("Go on.").request
    assert not provider.leaks(CODENAME)
