import json

import pytest

from pimask.disk.machine_key import key_path, machine_key
from pimask.disk.places import Places
from tests.disk.troubles import full_at, put, refused
from tests.systems import is_private, make_link

DAMAGED = {
    "empty": b"",
    "cut short": b'{"version":1,"key":"0a1b',
    "too short": b'{"version":1,"key":"0a1b"}',
    "not hex": json.dumps({"version": 1, "key": "z" * 64}).encode(),
    "a number": b'{"version":1,"key":7}',
    "a list": b"[]",
    "newer": json.dumps({"version": 2, "key": "0" * 64}).encode(),
    "binary": bytes(range(224, 256)),
}


def test_the_key_is_made_once_for_each_home_and_is_private(places, tmp_path):
    key = machine_key(places)
    assert len(key) == 32
    assert machine_key(places) == key != machine_key(Places(tmp_path / "other", places.cwd))
    assert is_private(key_path(places)) and is_private(places.state)


def test_processes_that_start_together_get_one_key(places, at_once):
    printed = at_once("from pimask.disk.machine_key import machine_key", "print(machine_key(places).hex())")
    assert set(printed) == {machine_key(places).hex() + "\n"}


@pytest.mark.parametrize("data", DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_key_is_named_and_left_alone(places, data):
    path = put(key_path(places), data)
    with refused("KEY_DAMAGED", path):
        machine_key(places)
    assert path.read_bytes() == data


def test_a_link_to_a_key_that_is_away_does_not_get_a_new_one(places, tmp_path):
    places.state.mkdir(parents=True)
    make_link(key_path(places), tmp_path / "unmounted")
    with refused("KEY_IO", key_path(places)):
        machine_key(places)
    assert not (tmp_path / "unmounted").exists()


def test_a_full_disk_leaves_no_half_key(places):
    with pytest.raises(OSError, match="too large"), full_at(10):
        machine_key(places)
    assert not list(places.state.iterdir())
    assert len(machine_key(places)) == 32
