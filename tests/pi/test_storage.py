"""A home that cannot be written, and stored files that are damaged: nothing leaks and nothing is overwritten."""

import os
import shutil
import sys

import pytest

from harness import ECHO
from harness.invented import CODENAME, PERSON


def run_engine_with(home, prefix):
    home.env["PIMASK_PYTHON"] = str(home.program("engine-python", f'{prefix} "{sys.executable}" "$@"'))


def fill_disk(home):
    # With this limit every write to a file fails, as on a full disk, and Pi itself is left alone.
    run_engine_with(home, "ulimit -f 0; exec")


def make_read_only(home):
    state = home.agent / "pimask"
    state.mkdir(exist_ok=True)
    for path in [state, *state.iterdir(), *home.agent.glob("*.jsonl")]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions, and there is no setpriv to give that up")
        run_engine_with(home, "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override")


@pytest.mark.parametrize("trouble", [fill_disk, make_read_only])
def test_with_no_place_for_a_key_masking_still_works_with_a_notice(pi, home, provider, trouble):
    home.protect(CODENAME)
    trouble(home)

    assert pi.say(f"«{CODENAME}»", ECHO).reply == CODENAME

    assert any(notice.get("notifyType") == "warning" for notice in pi.so_far.ui("notify"))
    assert not list(home.agent.glob("pimask/machine.key*"))
    assert not provider.leaks(CODENAME)


@pytest.mark.parametrize("trouble", [fill_disk, make_read_only])
def test_a_log_that_cannot_grow_blocks_and_stays_whole(pi, home, provider, trouble):
    home.write(home.agent / "protecter.json", {"version": 1, "sensitiveWords": [CODENAME, PERSON]})
    assert pi.say(CODENAME).requests
    log = home.read(home.agent / "protecter.jsonl")
    trouble(home)
    pi.start("--continue")

    blocked = pi.say(PERSON)

    assert not blocked.requests
    assert "code=AUDIT_IO" in blocked.shown
    assert home.read(home.agent / "protecter.jsonl") == log


def test_a_damaged_key_blocks_and_is_left_for_the_user_to_put_back(pi, home):
    home.protect(CODENAME)
    placeholder = pi.say(f"«{CODENAME}»").seen
    key = home.agent / "pimask/machine.key"
    whole = key.read_bytes()
    key.write_bytes(whole[:20])
    pi.start("--continue")

    assert not pi.say("Go on.").requests
    assert key.name in pi.so_far.shown
    assert key.read_bytes() == whole[:20]

    key.write_bytes(whole)
    assert pi.say("Go on.").seen == placeholder
