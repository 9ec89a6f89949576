"""How a user comes to mask personal data and fields: the notice, the commands and the config."""

import json

import pytest

from pimask.config import build_policy
from pimask.core.fault import Fault
from pimask.core.finding.detectors import GROUPS
from pimask.core.policy import Source
from pimask.saved.journal import rule_as_data, rule_from_data
from pimask.session import Session

TABLE = "id,first_name,last_name,salary\n1,Tamsin,Vrabec,73410\n2,Laura,Okonedo,58920\n"


def policy(level="global", **config):
    return build_policy([Source("masking", level, "config", json.dumps(config).encode())], {}, lambda _: False)


def test_the_notice_comes_once_and_its_command_masks_the_table(engine):
    engine.start()
    assert not engine.request("class Customer:\n    first_name: str\n    last_name: str\n").told
    assert "/masking-add personal" in str(engine.request(TABLE).told)
    assert not engine.request(TABLE + "3,Ida,Berg,1\n").told

    assert engine.command("masking-add", arguments="personal").ask is None

    masked = engine.mask(TABLE)
    assert "Vrabec" not in masked and ",73410\n" in masked


@pytest.mark.parametrize(("choices", "gone"), [(("Personal data",), "Vrabec"), (("Fields", "bonus, salary"), "73410")])
def test_the_dialog_offers_personal_data_and_fields(engine, choices, gone):
    engine.start()
    engine.command("masking-add", *choices, "all projects")
    assert gone not in engine.mask(TABLE)


def test_the_dialog_offers_files(engine):
    engine.start()
    engine.command("masking-add", "Files", "vault/*.txt", "all projects")
    assert json.loads(engine.places.global_config.read_bytes())["rules"] == [{"id": "files", "files": ["vault/*.txt"]}]


def test_the_group_is_also_a_switch_and_a_named_detector_wins():
    rules = policy(options={"detectors": {"phone": False, "personal": True}}).rules
    on = {rule.detector for rule in rules if rule.enabled}
    assert set(GROUPS["personal"]) - on == {"phone"}
    assert "public-ipv4" not in on


@pytest.mark.parametrize(
    "text",
    [
        "Salary\tid\n«73410»\t7\n",
        '{"id": 7, "caseNotes": "«works nights»", "footnotes": "none given"}',
        "id: 7\nsalary: «950»\nHR-Notes: «on leave until May»\n",
        '{"salary": {"base": «61200», "unit": "«euro»"}, "id": 7}',
        "<row><SALARY>«73410»</SALARY></row>",
        "class Job:\n    salary: int\n    salary = compute(grade)\n",
    ],
)
def test_a_fields_rule_masks_what_stands_under_its_names(text):
    fields = policy(rules=[{"fields": ["salary", "*_notes"]}])
    expected = {piece.partition("»")[0] for piece in text.split("«")[1:]}
    plain = text.replace("«", "").replace("»", "")
    assert set(Session(fields).matches({fields.rules[0].key}, plain)) == expected


def test_an_unconfirmed_project_may_add_both_since_they_only_mask_more():
    project = policy("project", rules=[{"fields": ["salary"]}, {"preset": "personal"}])
    masked = Session(project).mask(TABLE)
    assert not project.unconfirmed
    assert "73410" not in masked and "Vrabec" not in masked


def test_a_field_needs_a_name():
    with pytest.raises(Fault):
        policy(rules=[{"fields": ["*"]}])


def test_a_fields_rule_is_stored_and_other_rules_are_stored_as_before():
    fields, literal, *_ = policy(rules=[{"fields": ["salary"]}, {"real": "heronworks.net"}]).rules
    stored = rule_from_data(json.loads(json.dumps(rule_as_data(fields))))
    assert (stored.fields, stored.key) == (("salary",), fields.key)
    assert "fields" not in rule_as_data(literal)
