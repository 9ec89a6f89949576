import json

import pytest

from harness import CHECKOUT
from harness.invented import CODENAME, HOST, PASSWORD, PERSON
from pimask.disk.machine_key import machine_key
from pimask.disk.places import Places
from tests.systems import not_on_windows


@pytest.fixture
def checks(pimask, home):
    """By subject, with no Pi on PATH unless a test puts one there."""
    home.env["PATH"] = str(home.root / "nothing")

    def run(code=0):
        result = json.loads(pimask("doctor", "--json", code=code).stdout)
        assert result["ok"] == (code == 0)
        return {check["subject"]: f"{check['status']} {check['detail']}" for check in result["checks"]}

    return run


@not_on_windows("needs Pi")
def test_a_sound_installation_passes_a_round_trip_in_pi(pimask, home, provider):
    home.env["PIMASK_HANDOVER"] = "as if the command ran inside a Pi"
    pimask("install")
    lines = pimask("doctor").stdout.splitlines()
    assert [line for line in lines if not line.startswith("ok") and "Fast path" not in line] == []
    assert "masked and restored in Pi" in lines[-1]
    assert not provider.received, "the user's own provider is not used"
    assert not list(home.agent.rglob("*.jsonl"))


def test_without_pi_the_engine_is_tried_alone(checks):
    found = checks()
    assert (found["Pi"], found["Round trip"]) == ("warn not on PATH", "ok masked and restored in the engine alone")


@pytest.mark.parametrize(("rule", "code"), [({"real": CODENAME}, 0), ({"pattern": f"({CODENAME}"}, 1)])
def test_the_output_is_safe_to_paste(pimask, home, rule, code):
    home.env |= {"PATH": "", "ORCHARD_TOKEN": PASSWORD, "PI_SECRET_MASK_CONFIG": str(home.write(f"{HOST}.json", {}))}
    home.protect(rule | {"id": "orchard", "name": PERSON}, in_project=True, options={"allowlist": [HOST]})
    home.write(home.agent / "protecter.orchard.json", {"version": 1, "sensitiveWords": [PERSON]})
    home.settings(packages=[f"git:{HOST}/pi-envguard"])
    key = machine_key(Places(home.agent, home.project))

    for flags in ([], ["--json"]):
        done = pimask("doctor", *flags, code=code)
        shown = (done.stdout + done.stderr).lower()
        private = [CODENAME, PERSON, PASSWORD, "orchard", key.hex(), home.root.name + "/", str(CHECKOUT)]
        assert "project masking" in shown
        assert [text for text in private if text.lower() in shown] == []


@not_on_windows("there are no permission bits")
def test_files_that_others_can_read_are_pointed_out(checks, home):
    home.protect(CODENAME).chmod(0o644)
    machine_key(Places(home.agent, home.project))
    (home.agent / "pimask/machine.key").chmod(0o640)
    found = checks(1)
    assert [found[subject][:4] for subject in ("File", "Machine key")] == ["warn", "fail"]


def test_a_damaged_key_gets_a_remedy_and_is_left_alone(checks, home):
    key = home.write(home.agent / "pimask/machine.key", "{")
    assert "backup" in checks(1)["Machine key"]
    assert key.read_text() == "{"


def test_a_registration_of_another_copy_is_pointed_out(checks, pimask, home):
    pimask("install")
    loader = home.agent / "extensions/pimask.ts"
    loader.write_text(loader.read_text().replace(str(CHECKOUT), "/moved"))
    assert checks()["Registered"].startswith("warn for another copy")


@not_on_windows("the stub is a shell script")
def test_a_pi_that_does_not_start_fails_and_is_not_quoted(checks, home):
    home.program("pi", f"echo {CODENAME} >&2; exit 1")
    found = checks(1)
    assert [found[subject][:4] for subject in ("Pi", "Round trip")] == ["fail", "fail"]
    assert CODENAME not in str(found)
