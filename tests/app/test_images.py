"""Who may have images scanned, and what becomes of an attachment that cannot be."""

import json

import pytest

from harness.invented import PIXEL
from pimask.config import build_policy
from pimask.core.policy import Source
from tests.rpc.client import write_config

SCAN = {"attachments": "scan"}


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"global": "allow", "project": "scan"}, ("scan", "project")),
        ({"global": "scan", "project": "allow"}, ("scan", "user")),
        ({"global": "allow", "policy": "scan"}, ("scan", "user")),
        ({"project": "scan", "policy": "scan"}, ("scan", "user")),
        ({"global": "scan", "policy": "deny"}, ("deny", "user")),
    ],
)
def test_the_stricter_setting_wins(settings, outcome):
    policy = policy_of(settings)
    assert (policy.attachments, policy.attachments_set_by) == outcome


@pytest.mark.parametrize("settings", [{"global": "ask", "policy": "scan"}, {"global": "scan", "project": "ask"}])
def test_asking_is_no_way_around_a_scan(settings):
    policy = policy_of(settings)
    assert (policy.attachments, policy.still_scans) == ("ask", True)


def policy_of(settings):
    sources = [
        Source(format="masking", level=level, path=level, data=json.dumps({"options": {"attachments": value}}).encode())
        for level, value in settings.items()
    ]
    return build_policy(sources, {}, lambda _: False)


def test_a_project_starts_no_download_without_a_yes(new_engine, tmp_path):
    (tmp_path / "pimask-complete").touch()
    engine = new_engine(limits=f"import sys; sys.prefix = {str(tmp_path / 'venv')!r}")
    write_config(engine.places.project_config, options=SCAN)
    engine.start()
    assert engine.request("Look.", attachments=["a"]).value["scan"]

    declined = engine.choose(engine.call("images", names=["a"], new=[["a", PIXEL]]), None)

    assert "withheld" in declined.value["a"]["note"] and "data" not in declined.value["a"]
    assert "FINDER_UNCONFIRMED" in declined.told
    assert not list(tmp_path.glob("images-*"))


def test_an_attachment_without_an_images_bytes_is_withheld(engine):
    write_config(engine.places.global_config, options=SCAN)
    engine.start()
    answer = engine.call("images", names=["url", "large"], new=[["url", ""], ["large", None]])
    assert [list(outcome) for outcome in answer.value.values()] == [["note"], ["note"]]
    assert "IMAGE_UNREADABLE" in answer.told and "IMAGE_SIZE" in answer.told
    assert "REQUEST_UNGATED" in engine.request("Look.", attachments=["a"], ungated=[]).told
