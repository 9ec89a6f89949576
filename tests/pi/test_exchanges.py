"""A request is masked the same whether or not the shim reuses exchanges of earlier ones."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import ToolCall
from harness.invented import CODENAME

WORDS = st.sampled_from(["alder", "birch", "cedar"])
DATA = st.recursive(
    WORDS | st.integers(0, 2), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner), max_leaves=3
)
TEXT = st.builds(dict, type=st.just("text"), text=WORDS)
IMAGE = st.builds(dict, type=st.just("image"), data=WORDS)
ARGUMENTS = st.builds(dict, command=WORDS, more=DATA)
CALL = st.builds(dict, type=st.just("toolCall"), id=st.just("1"), arguments=ARGUMENTS)
MESSAGES = st.one_of(
    st.builds(dict, role=st.just("user"), content=WORDS | st.lists(TEXT | IMAGE, max_size=2)),
    st.builds(
        dict, role=st.just("toolResult"), toolCallId=st.just("1"), content=st.lists(TEXT, max_size=2), details=DATA
    ),
    st.builds(
        dict,
        role=st.just("assistant"),
        content=st.lists(TEXT | CALL, max_size=2),
        stopReason=st.sampled_from(["stop", "error"]),
    ),
)
APPEND = st.tuples(st.just("append"), MESSAGES)
CHANGES = st.one_of(
    APPEND,
    st.tuples(
        st.just("edit"), st.sampled_from(["history", "copy"]), st.integers(0, 20), st.integers(0, 4), st.none() | DATA
    ),
    st.tuples(st.just("protect"), WORDS),
    st.just(("clone",)),
    st.tuples(st.just("cut"), st.integers(0, 4), st.integers(1, 3)),
    st.just(("request", False)),
)
TURN = ("request", True)


@pytest.fixture(scope="module")
def play():
    command = ["node", str(Path(__file__).with_name("exchanges.ts"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def ask(steps):
            print(json.dumps(steps), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield ask


@settings(max_examples=400, deadline=None)
@given(st.lists(APPEND, min_size=2, max_size=6), st.lists(st.lists(CHANGES, max_size=2), min_size=1, max_size=6))
def test_reuse_changes_nothing_whatever_is_edited_between_requests(play, history, rounds):
    # An exchange can be reused from its third request on.
    steps = [*history, TURN, TURN, *(step for changes in rounds for step in (*changes, TURN))]
    is_edited = any(step[:2] == ("edit", "history") for step in steps)

    for reusing, anew in play(steps):
        assert set(anew.pop("printed")) <= set(reusing.pop("printed"))
        # Each call to the engine names the texts to count. Only an edit costs a second call, which counts none.
        counted, expected = reusing.pop("fresh"), anew.pop("fresh")
        assert counted == expected or (is_edited and counted[1:] == [[]])
        assert reusing == anew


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
