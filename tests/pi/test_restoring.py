"""What reaches a file or a command is the exact value, or the call does not run."""

import json
import shlex
from urllib.parse import quote

from harness import ECHO, ToolCall, bash
from harness.invented import GITHUB_TOKEN, HOST

AWKWARD = "pa$s 'w\"rd; touch ran #9"


def test_a_fixed_placeholder_for_an_awkward_value_stays_one_literal(pi, home, provider):
    home.protect({"real": AWKWARD, "placeholder": "stand-in-phrase"})

    pi.say(f"«{AWKWARD}»", bash(f"printf '%s\\n' {ECHO} '{ECHO}' \"{ECHO}\" | tee got.txt"))

    assert home.read("got.txt") == f"{AWKWARD}\n" * 3
    assert not (home.project / "ran").exists()
    assert not provider.leaks("touch ran")


def test_an_edit_under_a_folder_with_an_at_sign_leaves_valid_json(pi, home):
    home.protect({"real": AWKWARD, "placeholder": "stand-in-phrase"})
    home.write("@shop/db.json", {"password": "old"})

    pi.say(f"«{AWKWARD}»", ToolCall("edit", {"path": "@shop/db.json", "edits": [{"oldText": "old", "newText": ECHO}]}))

    assert json.loads(home.read("@shop/db.json")) == {"password": AWKWARD}


def test_what_the_model_does_to_a_placeholder_is_undone_and_stays_masked(pi, home, provider):
    home.protect(HOST, AWKWARD)
    host, phrase = pi.say(f"«{HOST}» «{AWKWARD}»").request.quoted
    words = [shlex.quote(phrase), quote(phrase, safe=""), host.upper()]
    restored = [AWKWARD, quote(AWKWARD, safe=""), HOST.upper()]

    pi.say("Write them.", bash(f"printf '%s\\n' {' '.join(words)} > got.txt"), bash("cat got.txt"))

    assert home.read("got.txt").splitlines() == restored
    assert not provider.leaks(*restored)


def test_a_mistyped_placeholder_is_refused_and_the_model_can_try_again(pi, home, provider):
    placeholder = pi.say(f"«{GITHUB_TOKEN}»").seen
    slips = [placeholder[:20] + placeholder[21:], placeholder[:-6]]

    turn = pi.say("Save it.", *(ToolCall("write", {"path": f"{len(text)}.txt", "content": text}) for text in slips))
    assert turn.failed_tools == [True, True]
    assert not list(home.project.iterdir())

    pi.say("Once more.", ToolCall("write", {"path": "token.txt", "content": placeholder}))
    assert home.read("token.txt") == GITHUB_TOKEN
    assert not provider.leaks(GITHUB_TOKEN[4:20])
