"""`pimask audit`, on logs that real Pi wrote and on ones with awkward content."""

import csv
import io
import json

import pytest

from harness import bash
from harness.invented import CODENAME, GITHUB_TOKEN
from pimask.core.edits import Pair
from pimask.disk.audit import AuditLog
from pimask.disk.machine_key import machine_key
from pimask.disk.places import Places


@pytest.fixture
def log(home):
    places = Places(home.agent, home.project)
    return AuditLog(places, "protecter.jsonl", machine_key(places))


def rows(pimask, *options):
    return [json.loads(line) for line in pimask("audit", "--format", "jsonl", *options).stdout.splitlines()]


def test_it_tells_what_each_provider_was_spared_and_shows_no_value_unless_asked(pimask, pi, home):
    home.protect(CODENAME, options={"auditLog": True})
    pi.say(f"{CODENAME} {GITHUB_TOKEN}")
    pi.use("anthropic")
    pi.say("Go on.")

    assert sorted((row["provider"], row["rule"], row["count"]) for row in rows(pimask)) == [
        (provider, rule, 1) for provider in ("local-anthropic", "local-openai") for rule in ("github-pat", "rule-1")
    ]
    assert len(rows(pimask, "--provider", "*openai", "--rule", "github-*", "--since", "1h")) == 1
    assert rows(pimask, "--until", "2020-01-01") == []
    for form in ("table", "jsonl", "csv"):
        assert CODENAME not in pimask("audit", "--format", form).stdout
        assert CODENAME in pimask("audit", "--format", form, "--show-values").stdout


def test_a_tool_may_read_the_log_but_not_its_values(pi, home):
    home.program("pimask", "echo ran")
    commands = ["pimask audit --since 7d", "pimask audit --show-values", "pimask audit $(cat options)"]
    assert pi.say("Go.", list(map(bash, commands))).failed_tools == [False, True, True]


def test_rotated_files_and_the_predecessors_lines_are_read_in_order(pimask, log):
    old = {"timestamp": "2024-05-03T10:00:00.000Z", "provider": "oldest", "original": CODENAME}
    log.path.with_name("protecter.jsonl.2").write_text(json.dumps(old) + "\nnot JSON\n")
    log.append("older", [Pair("a", "b", ("pin",))])
    log.path.rename(log.path.with_name("protecter.jsonl.1"))
    log.append("newest", [Pair("a", "b", ("pin",))])
    assert [row["provider"] for row in rows(pimask)] == ["oldest", "older", "newest"]
    assert [row["provider"] for row in rows(pimask, "--since", "2024-05-02", "--until", "2024-05-04")] == ["oldest"]
    assert "1 line could not be read" in pimask("audit").stderr


def test_text_stays_text_in_a_spreadsheet_and_on_a_terminal(pimask, log):
    values = ["=1+1", "@SUM(A1)", "\t-2", "004821", 'two\nlines, "quoted"', "Zoë\x1b[2J"]
    log.append("+provider", [Pair(value, f"p{number}", ("pin",)) for number, value in enumerate(values)])
    text = pimask("audit", "--format", "csv", "--show-values").stdout.removeprefix("\ufeff")
    cells = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [row["value"] for row in cells] == [f"'{value}" for value in values[:4]] + values[4:]
    assert cells[0]["provider"] == "'+provider" and "\x1b" not in pimask("audit", "--show-values").stdout


def test_no_log_and_a_bad_time_are_explained(pimask):
    assert "auditLog" in pimask("audit", code=1).stderr
    assert "an age (7d)" in pimask("audit", "--since", "yesterday", code=2).stderr
