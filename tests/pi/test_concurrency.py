"""Several things at once: tool calls, model requests, Pis, and the user's Escape."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ECHO, PATIENCE, Hold, bash
from harness.invented import CODENAME, PERSON

ORDERS = [f"ORD-{number}" for number in range(20417731, 20417737)]


@pytest.fixture(autouse=True)
def rules(home):
    home.protect(CODENAME, {"type": "regex", "pattern": r"ORD-\d{8}"})


@pytest.mark.usefixtures("each_api")
def test_parallel_tool_calls_each_get_their_own_value(pi, home, provider):
    def fan_out(request):
        return [bash(f"echo {placeholder} | tee {index}.txt") for index, placeholder in enumerate(request.quoted)]

    pi.say(" ".join(f"«{order}»" for order in ORDERS), fan_out)

    assert [home.read(f"{index}.txt").strip() for index in range(len(ORDERS))] == ORDERS
    assert not provider.leaks(*ORDERS)


@pytest.mark.usefixtures("neighbour")
def test_parallel_model_requests_do_not_mix_with_each_other_or_with_a_turn(pi, provider):
    hold = Hold()
    placeholder = pi.say(f"«{CODENAME}»").seen
    finish = pi.begin("Say it.", [placeholder[:8], hold, placeholder[8:]])
    assert hold.reached.wait(PATIENCE)

    others = pi.say("/neighbour-complete-each " + " ".join(f"«{order}»" for order in ORDERS), *[ECHO] * len(ORDERS))
    hold.release.set()

    assert re.findall(r'"text":"([^"]*)"', others.shown) == ORDERS
    assert finish().reply == CODENAME
    assert not provider.leaks(CODENAME, *ORDERS)


def test_pis_that_share_a_new_home_agree_on_its_key_and_its_log(new_pi, home, provider):
    home.write(home.agent / "protecter.json", {"version": 1, "sensitiveWords": [PERSON]})
    pis = [new_pi() for _ in range(3)]

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda pi: pi.say(f"«{PERSON}» {pis.index(pi)}"), pis))

    placeholders = {request.newest[-1]: request.quoted[-1] for request in provider.received}
    assert len(set(placeholders.values())) == 3
    assert len(home.read(home.agent / "protecter.jsonl").splitlines()) >= 3
    for index, pi in enumerate(pis):
        pi.start("--session", str(pi.session_file))
        assert pi.say("Go on.").seen == placeholders[str(index)]
    assert not provider.leaks(PERSON)


@pytest.mark.usefixtures("neighbour")
def test_escape_does_not_wait_for_a_scan(pi, provider):
    placeholder = pi.say(f"«{CODENAME}»").seen
    (engine,) = pi.engines
    pi.say(f"/neighbour-suspend {engine}")
    finish = pi.begin("This scan cannot finish.")
    pi.wait_for(lambda event: event.get("message") == "suspended")

    pi.call("abort")

    assert not finish().requests
    assert pi.engines == [engine], "Pi was free again before the engine counted as hung"
    os.kill(engine, signal.SIGCONT)
    assert pi.say("And on.").seen == placeholder
    assert not provider.leaks(CODENAME)


def test_an_engine_that_is_suspended_for_long_is_woken_and_not_replaced(pi):
    placeholder = pi.say(f"«{CODENAME}»").seen
    (engine,) = pi.engines

    os.kill(engine, signal.SIGSTOP)
    turn = pi.say("Go on.", placeholder)

    assert (turn.reply, pi.engines) == (CODENAME, [engine]) and "blocked" not in turn.shown


def test_an_engine_that_hangs_is_replaced(pi, home, provider):
    # The first engine says that it is alive, and then sleeps.
    hang = """if mkdir hung 2>/dev/null; then echo '{"method": "alive"}'; exec sleep 600; fi"""
    home.env["PIMASK_PYTHON"] = str(home.program("hanging", f'{hang}; exec "{home.env["PIMASK_PYTHON"]}" "$@"'))

    pi.say(f"This one may be blocked: «{CODENAME}».")

    assert pi.say("This one is not.", ECHO).reply == CODENAME
    assert not provider.leaks(CODENAME)
