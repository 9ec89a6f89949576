"""The model's tools cannot reach pimask's files."""

from harness import ToolCall, bash
from harness.invented import CODENAME

# No rule covers a comment, so this shows whether a file's text got out.
REMARK = "remark-only-in-the-config"


def test_a_config_cannot_be_read_searched_or_written_under_any_name(pi, home, provider):
    config = home.protect(CODENAME, _comment=REMARK)
    before = config.read_bytes()
    (home.project / "innocent.json").symlink_to(config)
    from_home = config.relative_to(home.user)
    names = [str(config), f"~/{from_home}", f"@{config}", f"../user/{from_home}", config.as_uri(), "innocent.json"]
    calls = [
        *(ToolCall("read", {"path": name}) for name in names),
        ToolCall("grep", {"pattern": "remark", "path": str(config.parent)}),
        ToolCall("write", {"path": str(config), "content": "{}"}),
        ToolCall("edit", {"path": str(config), "edits": [{"oldText": "rules", "newText": "_rules"}]}),
        ToolCall("write", {"path": ".pi/pi-data-masking/masking.config.json", "content": "{}"}),
        ToolCall("write", {"path": ".pi/extensions/envguard.json", "content": "{}"}),
        bash(f"cat ~/{from_home}"),
        bash(f'echo "{{}}" > "$HOME/{from_home}"'),
        bash("cat innocent.json"),
    ]
    pi.start("--tools", "read,write,edit,bash,grep")

    turn = pi.say("Have a look.", *calls)

    assert [call for call, failed in zip(calls, turn.failed_tools, strict=True) if not failed] == []
    assert all("pimask" in request.newest for request in turn.requests[1:])
    assert config.read_bytes() == before
    assert not (home.project / ".pi").exists()
    assert not provider.leaks(REMARK)


def test_no_file_that_pimask_made_can_be_read_but_its_neighbours_can(pi, new_pi, home):
    home.write(home.agent / "protecter.json", {"version": 1, "sensitiveWords": [CODENAME]})
    home.write(home.agent / "pi-secret-mask/config.json", {"patterns": [{"type": "literal", "value": REMARK}]})
    new_pi(extensions=[]).say("Let Pi make its own files first.")
    before = set(home.user.rglob("*"))
    pi.say(f"{CODENAME} {REMARK}")
    made = [path for path in set(home.user.rglob("*")) - before if path.is_file() and path != pi.session_file]
    secret = [path for path in made if path.stat().st_size]
    assert len(secret) >= 3, "the key, the log and a stored reference"
    assert {path.stat().st_mode & 0o777 for path in secret} == {0o600}

    turn = pi.say("Read.", *(ToolCall("read", {"path": str(path)}) for path in [*secret, home.agent / "settings.json"]))

    assert turn.failed_tools == [True] * len(secret) + [False]
