import json

import pytest

from pimask.config import edit
from pimask.core.fault import Fault
from tests.config.files import OTHER, VALUE, load, source, written

CONTENT = {"_note": "备注", "rules": [{"id": "a", "real": VALUE}], "options": {"allowlist": ["x"]}}
EDITS = [
    (edit.add_rule, [{"id": "a", "real": "林晓雨"}], ["rules", -1], {"id": "a-2", "real": "林晓雨"}),
    (edit.set_rule_enabled, ["a", False], ["rules", 0, "enabled"], False),
    (edit.set_detector, ["npm-token", False], ["options", "detectors"], {"npm-token": False}),
    (edit.set_variable, ["A_KEY", False], ["options", "environment"], ["!A_KEY"]),
    (edit.add_allowed, ['a "b"'], ["options", "allowlist"], ["x", 'a "b"']),
    (edit.add_trusted_destination, ["git.example"], ["options", "trustedDestinations"], ["git.example"]),
]


def saved(content, indent, newline="\n", mark=""):
    return (mark + json.dumps(content, indent=indent, ensure_ascii=False).replace("\n", newline)).encode()


@pytest.mark.parametrize(("change", "arguments", "path", "expected"), EDITS)
@pytest.mark.parametrize("layout", [(2,), (4, "\r\n", "\ufeff"), ("\t",), (None,)])
def test_an_edit_follows_the_layout(change, arguments, path, expected, layout):
    data = change(saved(CONTENT, *layout), *arguments)
    content = value = json.loads(data)
    for step in path:
        value = value[step]
    assert value == expected
    assert data == saved(content, *layout) and list(content) == list(CONTENT)


def test_an_irregular_layout_stays():
    data = b'{ "rules" : [\n   {"real":"caf\\u00e9 noir" , "enabled":true}\n ],"version":1.0}\n\n'
    assert edit.set_rule_enabled(data, "rule-1", False) == data.replace(b"true", b"false")
    added = b'true},\n   {"id": "b", "preset": "email"}'
    assert edit.add_rule(data, {"id": "b", "preset": "email"}) == data.replace(b"true}", added)


@pytest.mark.parametrize("data", [None, b"", b"{}\n", b'{\n  "rules": []\n}\n'])
def test_the_first_rule(data):
    rule = {"id": "a", "real": VALUE}
    assert edit.add_rule(data, rule) == saved({"rules": [rule]}, 2) + b"\n"


def test_rules_with_one_id_are_told_apart():
    data = saved({"rules": [{"id": "a", "real": VALUE}, {"id": "a", "real": OTHER}]}, 2)
    policy = load(source("masking", edit.set_rule_enabled(data, "a#2", False)))
    assert [rule.enabled for rule in written(policy)] == [True, False]


@pytest.mark.parametrize(
    ("change", "name", "before", "after"),
    [
        (edit.set_detector, "email", {"detectors": False}, {"detectors": {"*": False, "email": True}}),
        (edit.set_detector, "email", {"detectors": {"email": False}}, {"detectors": {"email": True}}),
        (edit.set_variable, "A", {"environment": False}, {"environment": ["!*", "A"]}),
        (edit.set_variable, "A", {"environment": ["!A", "B"]}, {"environment": ["B", "A"]}),
        (edit.set_variable, "A", {"environment": ["B"]}, {"environment": ["B", "A"]}),
    ],
)
def test_switching_one_on_leaves_the_others(change, name, before, after):
    assert json.loads(change(saved({"options": before}, 2), name, True)) == {"options": after}


def test_an_entry_is_added_once():
    assert edit.add_allowed(saved(CONTENT, 2), "x") == saved(CONTENT, 2)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: edit.add_allowed(b'{"rules": [],}', "x"), "config-trailing-comma"),
        (lambda: edit.add_rule(None, {"id": "a", "type": "regex", "pattern": "("}), "config-regex-syntax"),
        (lambda: edit.add_allowed(None, "\ud800"), "config-surrogate"),
        (lambda: edit.add_trusted_destination(None, "a b"), "config-destination"),
        (lambda: edit.set_detector(None, "nope", False), "config-unknown-detector"),
        (lambda: edit.set_rule_enabled(None, "a", False), "config-rule-gone"),
    ],
)
def test_no_edit_starts_from_or_ends_in_an_invalid_file(attempt, cause):
    with pytest.raises(Fault) as caught:
        attempt()
    assert [problem.cause for problem in caught.value.problems] == [cause]
