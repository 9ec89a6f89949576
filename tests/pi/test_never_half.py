"""A call runs with every value in it exactly, or it does not run and the conversation goes on."""

import json
import re

from harness import ECHO, ToolCall
from harness.invented import CODENAME, GITHUB_TOKEN

AWKWARD = 'Ann "&" \\on'


def test_every_call_of_a_reply_is_checked_however_many_there_are(pi, home):
    def calls(request):
        mistyped = request.quoted[-1][:-1]
        first = ToolCall("write", {"path": "wrong", "content": mistyped})
        return [first, *(ToolCall("read", {"path": "note"}) for _ in range(260))]

    home.write("note", "Hello.")
    pi.provider.delta_size = 1000
    turn = pi.say(f"«{GITHUB_TOKEN}»", calls)
    assert turn.failed_tools == [True] + [False] * 260 and not (home.project / "wrong").exists()


def test_a_call_with_very_deep_arguments_is_refused_and_the_conversation_goes_on(pi, home, provider):
    home.protect(CODENAME)
    provider.delta_size = 1000
    deep = json.loads("[" * 300 + f'"{ECHO}"' + "]" * 300)
    turn = pi.say(f"«{CODENAME}»", ToolCall("write", {"path": "out", "content": ECHO, "more": deep}), "Sorry.")
    assert "nested more than 100 levels" in turn.request.newest and turn.reply == "Sorry."
    assert pi.say("Go on.").requests and not (home.project / "out").exists()


def test_an_edit_escapes_a_fixed_placeholder_and_a_reference(pi, home):
    home.protect({"real": AWKWARD, "placeholder": "northstar"})
    home.write(home.agent / "pi-secret-mask/config.json", {"patterns": [{"name": "door", "pattern": 'door"\\d+'}]})
    home.write("a.json", '{"name": "first", "door": "second"}')

    def edit(request):
        reference = re.search(r"\$\{secret:\w+\}", request.newest)[0]
        changes = [{"oldText": "first", "newText": "northstar"}, {"oldText": "second", "newText": reference}]
        return ToolCall("edit", {"path": "a.json", "edits": changes})

    pi.say(f'{AWKWARD} and door"48213377', edit)
    assert json.loads(home.read("a.json")) == {"name": AWKWARD, "door": 'door"48213377'}
