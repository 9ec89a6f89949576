import json

import pytest

from harness.invented import CODENAME, GITHUB_TOKEN, PASSWORD


def test_with_no_config_tokens_and_variables_are_masked_and_nothing_is_written(pimask, home):
    home.env["SHOP_PASSWORD"] = PASSWORD
    words = pimask("mask", stdin=f"use {GITHUB_TOKEN} or {PASSWORD}").stdout.split()
    assert (words[0], words[1][:4], words[2]) == ("use", "ghp_", "or")
    assert not {GITHUB_TOKEN, PASSWORD} & set(words)
    assert not (home.agent / "pimask").exists()


def test_every_other_byte_stays(pimask, home):
    home.protect({"real": CODENAME, "placeholder": "Project-Bluebell"})
    text = f"\ufeff第一行\t{CODENAME}\r\n\x1b[1m\0\rno final newline"
    assert pimask("mask", home.write("笔记.txt", text)).stdout == text.replace(CODENAME, "Project-Bluebell")
    assert pimask("mask").stdout == ""


def test_json_gives_positions_and_rules_but_no_value(pimask, home):
    home.protect(CODENAME)
    printed = pimask("mask", "--json", stdin=f"😀 {CODENAME}").stdout
    result = json.loads(printed)
    assert result["masked"] == [{"start": 2, "end": 19, "rule": "rule-1", "placeholder": result["text"][2:]}]
    assert CODENAME not in printed


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_in_another_encoding_is_refused(pimask, home, encoding):
    home.protect(CODENAME)
    done = pimask("mask", stdin=f"{CODENAME} café".encode(encoding), code=1)
    assert (done.stdout, "UTF-8" in done.stderr) == ("", True)


def test_utf_16_that_passes_for_utf_8_is_masked(pimask, home):
    home.protect(CODENAME)
    masked = pimask("mask", stdin=f"Use {CODENAME}.".encode("utf-16-le")).stdout.encode().decode("utf-16-le")
    assert (masked[:4], CODENAME in masked) == ("Use ", False)


def test_input_past_the_limit_is_refused(pimask):
    assert "64 MiB" in pimask("mask", stdin=b"a" * ((64 << 20) + 1), code=1).stderr


def test_an_invalid_config_lets_nothing_through(pimask, home):
    home.protect({"pattern": f"({CODENAME}"})
    done = pimask("mask", stdin=CODENAME, code=1)
    assert (done.stdout, "code=CONFIG_REGEX" in done.stderr, CODENAME in done.stderr) == ("", True, False)


def test_masking_that_is_off_is_said_to_be(pimask, home):
    home.protect(CODENAME, enabled=False)
    done = pimask("mask", stdin=CODENAME)
    assert (done.stdout, "nothing is masked" in done.stderr) == (CODENAME, True)


def test_a_terminal_gets_control_codes_as_text(on_terminal, home):
    assert on_terminal("mask", home.write("log", "a\t\x1b]0;title\x07")) == "a\t\\x1b]0;title\\x07"


def test_a_terminal_sees_progress_on_a_large_file(on_terminal, home):
    assert "Masking 1 MiB" in on_terminal("mask", home.write("log", "plain words\n" * 100_000))[:80]
