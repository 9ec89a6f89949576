"""A reply is restored while it arrives."""

import json

import pytest

from harness import ECHO, Hold, Thinking, ToolCall, Turn
from harness.invented import CODENAME


@pytest.mark.usefixtures("each_api")
def test_deltas_of_any_size_add_up_to_the_restored_reply(pi, home, provider):
    home.protect(CODENAME)
    write = {"path": "out.txt", "content": f'"{ECHO}"\n'}

    for provider.delta_size in (1, 4, 1000):
        reply = [Thinking(f"About {ECHO}"), f"{ECHO}, 🙂 {ECHO}", ToolCall("write", write)]
        turn = pi.say(f"«{CODENAME}»", reply, f" and {ECHO}")

        assert "".join(turn.deltas("thinking")) == f"About {CODENAME}"
        assert "".join(turn.deltas("text")) == f"{CODENAME}, 🙂 {CODENAME} and {CODENAME}"
        assert json.loads("".join(turn.deltas("toolcall")))["content"] == f'"{CODENAME}"\n'
        assert home.read("out.txt") == f'"{CODENAME}"\n'
        assert turn.reply == f" and {CODENAME}"
    assert not provider.leaks(CODENAME)


def test_only_a_possible_start_of_a_placeholder_is_held_back(pi, home):
    home.protect(CODENAME)
    placeholder = pi.say(f"«{CODENAME}»").seen
    since, hold = len(pi.events), Hold()

    def streamed():
        return "".join(Turn(pi.events[since:], []).deltas())

    finish = pi.begin("Say it.", [f"It is: {placeholder[:9]}", hold, f"{placeholder[9:]}, not {placeholder[:3]}"])
    pi.wait_for(lambda _: streamed().startswith("It is: "), since)
    assert streamed() == "It is: "

    hold.release.set()
    assert finish().reply == streamed() == f"It is: {CODENAME}, not {placeholder[:3]}"


def test_an_aborted_reply_is_kept_restored_and_the_conversation_goes_on(pi, home, provider):
    home.protect(CODENAME)
    hold = Hold()

    finish = pi.begin(f"«{CODENAME}»", [f"So {ECHO} is, ", hold, "never sent"])
    pi.wait_for(lambda _: CODENAME in "".join(pi.so_far.deltas()))
    pi.call("abort")
    aborted = finish()
    hold.release.set()

    assert aborted.messages("assistant")[-1]["stopReason"] == "aborted"
    assert aborted.reply.startswith(f"So {CODENAME} is")
    assert pi.say("Again.", ECHO).reply == CODENAME
    assert not provider.leaks(CODENAME)
