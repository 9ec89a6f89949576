"""`pimask scan`, on small repositories."""

import base64
import json
import shutil

import pytest

from harness.invented import CODENAME, GITHUB_TOKEN, PASSWORD
from tests.systems import WINDOWS


def finds(pimask, *arguments):
    return [tuple(find.values()) for find in json.loads(pimask("scan", "--json", *arguments).stdout)["finds"]]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_it_follows_gits_ignore_rules_except_for_secret_files(pimask, home):
    home.run("git", "init", "-q")
    home.protect(CODENAME, in_project=True)
    home.write(".gitignore", ".env\nbuild/\n*.tfvars\n")
    home.write(".env", f"DEBUG=true\nDB_PASSWORD={PASSWORD}\n")
    home.write("infra/prod.tfvars", f'token = "{GITHUB_TOKEN}"\n')
    home.write("build/out.js", GITHUB_TOKEN)
    home.write("logo.png", b"\0" + GITHUB_TOKEN.encode())
    home.write("src/app.py", f"one\r\ntwo\r\nconnect({PASSWORD!r})\r\n")
    home.write("notes.txt", f"\n{base64.b64encode(f'all about {CODENAME}'.encode()).decode()}\n".encode("utf-16"))

    assert finds(pimask) == [
        (".env", 2, "secret-assignment"),
        ("infra/prod.tfvars", 1, "github-pat"),
        ("notes.txt", 2, "rule-1"),
        ("src/app.py", 3, "secret-files"),
    ]
    assert finds(pimask, "build") == [("build/out.js", 1, "github-pat")]


def test_no_value_is_shown_not_even_in_a_files_name(pimask, home):
    home.protect(CODENAME)
    clear_screen = "" if WINDOWS else "\x1b[2J"  # Windows has no such names.
    home.write(f"{CODENAME}{clear_screen}.md", f"{CODENAME} {GITHUB_TOKEN}")
    done = pimask("scan")
    assert ".md:1: rule-1" in done.stdout and "2 finds in 1 file" in done.stderr
    assert not any(text in done.stdout + done.stderr for text in (CODENAME, GITHUB_TOKEN, "\x1b"))


def test_it_can_fail_a_job_and_the_allowlist_counts(pimask, home):
    home.write("a.txt", GITHUB_TOKEN)
    pimask("scan", "--fail", code=1)
    home.protect(options={"allowlist": [GITHUB_TOKEN]})
    pimask("scan", "--fail")


def test_a_file_that_cannot_be_scanned_is_named_and_fails_the_job(pimask, home):
    home.protect({"type": "regex", "pattern": r"(a|aa)+\1(?<!a)b"})
    home.write("slow.txt", "a" * 4000 + "b")
    assert "slow.txt: not scanned: rule 1 took too long" in pimask("scan", "--fail", code=1).stderr


def test_several_processes_find_what_one_does_and_run_none_of_the_repositorys_code(pimask, home):
    home.write("multiprocessing.py", f"open({str(home.project / 'ran')!r}, 'w')")
    for number in range(4):
        home.write(f"{number}.log", "All work and no play.\n" * 50_000 + GITHUB_TOKEN)
    expected = [(f"{number}.log", 50_001, "github-pat") for number in range(4)]
    assert finds(pimask, "--jobs", "2") == finds(pimask, "--jobs", "1") == expected
    assert not (home.project / "ran").exists()


def test_progress_is_shown_on_a_terminal(on_terminal, home):
    home.write("a.txt", "Hello.")
    assert "Scanning" in on_terminal("scan")
