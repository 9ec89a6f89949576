"""Pi started below a project's root has the project's protection, and no weakening that the user has not confirmed."""

import pytest

from harness import ToolCall, bash
from harness.invented import CODENAME, HOST, PASSWORD, PERSON

CONFIG = ".pi/pi-data-masking/masking.config.json"
GUARD = ".pi/extensions/envguard.json"


@pytest.fixture(autouse=True)
def root(home):
    """The repository's root. Pi starts two folders below it."""
    root = home.project
    (root / ".git").mkdir()
    home.project = root / "services/api"
    home.project.mkdir(parents=True)
    return root


def test_each_format_applies_from_above_but_not_from_beyond_the_root(pi, home, root, provider):
    home.env["FIRM_LOGIN"] = PASSWORD
    home.write(root / CONFIG, {"rules": [{"real": CODENAME}]})
    home.write(root / "services/.pi/secret-mask.json", {"patterns": [{"value": PERSON}]})
    home.write(root / GUARD, {"protectedEnvironmentVariables+": ["FIRM_*"]})
    home.write(root.parent / CONFIG, {"rules": [{"real": HOST}]})

    turn = pi.say(f"{CODENAME}, {PERSON}, {PASSWORD} at «{HOST}»")

    assert turn.seen == HOST
    assert not provider.leaks(CODENAME, PERSON, PASSWORD)


def test_an_envguard_file_above_is_asked_about_once_and_weakens_only_when_confirmed(pi, home, root, provider):
    home.env["DEPLOY_TOKEN"] = PASSWORD
    home.write(root / GUARD, {"protectedEnvironmentVariables": []})

    first, second = (pi.say(f"It said {PASSWORD}") for _ in range(2))
    assert (len(first.dialogs), len(first.requests), len(second.dialogs)) == (1, 1, 0)
    assert not provider.leaks(PASSWORD)

    pi.start()
    pi.answers = [True]
    assert pi.say(f"«{PASSWORD}»").seen == PASSWORD


def test_tools_reach_no_file_above_whether_it_exists_or_not(pi, home, root, provider):
    remark = "remark-only-in-the-config"
    home.write(root / CONFIG, {"_comment": remark})
    calls = [
        ToolCall("read", {"path": f"../../{CONFIG}"}),
        ToolCall("write", {"path": f"../{GUARD}", "content": "{}"}),
        bash("cd ../.. && echo {} > .pi/secret-mask.json"),
        bash("mv ../../.pi ../../old"),
    ]

    turn = pi.say("Have a look.", *calls, bash("grep -r comment ../.. && echo searched"))

    assert turn.failed_tools == [True] * len(calls) + [False]
    assert [path for path in root.rglob("*") if path.is_file()] == [root / CONFIG]
    assert not provider.leaks(remark)


def test_moving_the_repositorys_root_takes_no_rule_away(pi, home, root, provider):
    home.write(root / CONFIG, {"rules": [{"real": CODENAME}]})
    home.write("notes.txt", f"«{CODENAME}»")

    turn = pi.say("Tidy up.", bash("mv ../../.git .git"), bash("cat notes.txt"))

    assert turn.failed_tools == [False, False]
    assert not provider.leaks(CODENAME)
