"""protecter.json: its words, its audit log, and its policies for attachments and compaction."""

import pytest

from harness import ECHO
from harness.invented import CODENAME, PERSON, PIXEL

WORDS = [PERSON, {"type": "literal", "value": CODENAME, "replacement": "Project Bluebell"}]


@pytest.fixture
def configure(home):
    return lambda **more: home.write(home.agent / "protecter.json", {"version": 1, "sensitiveWords": WORDS, **more})


def test_words_are_masked_and_logged_in_private(pi, home, provider, configure):
    configure()

    turn = pi.say(f"{PERSON} leads «{CODENAME}».", ECHO)

    assert (turn.seen, turn.reply) == ("Project Bluebell", CODENAME)
    assert not provider.leaks(PERSON, CODENAME)
    log = home.agent / "protecter.jsonl"
    assert log.stat().st_mode & 0o777 == 0o600
    assert log.read_text()
    assert PERSON not in log.read_text()
    assert PERSON not in pi.say("/protecter logs").shown, "only the TUI shows the log"

    pi.answers = [True]
    pi.say("/protecter logs clear")
    assert not log.exists() or not log.read_text()


def test_a_match_that_cannot_be_logged_is_not_sent(pi, home, configure):
    configure()
    (home.agent / "protecter.jsonl").mkdir()
    assert pi.say("No match here.").requests

    blocked = pi.say(PERSON)
    assert not blocked.requests
    assert "code=AUDIT_IO" in blocked.shown
    assert not pi.say("It is still in the history.").requests
    assert "AUDIT_IO" in pi.say("/protecter status").shown

    (home.agent / "protecter.jsonl").rmdir()
    assert PERSON not in pi.say("Go on.").request


def test_images_are_dropped_with_a_notice_unless_allowed(pi, configure):
    configure()
    dropped = pi.say("Look.", images=[{"type": "image", "mimeType": "image/png", "data": PIXEL}])
    assert PIXEL not in dropped.request
    assert dropped.ui("notify")

    configure(attachments="allow")
    assert PIXEL in pi.say("Look again.").request


def test_compaction_follows_the_setting(pi, provider, configure):
    configure(compaction="off")
    pi.say(PERSON)
    pi.say("More.")
    assert not pi.do("compact").requests

    configure(compaction="ask")
    declined = pi.do("compact")
    assert (len(declined.dialogs), declined.requests) == (1, [])

    pi.answers = [0]
    assert pi.do("compact").requests
    assert not provider.leaks(PERSON)


def test_diagnostics_follow_the_language(pi, home, configure):
    configure(sensitiveWords=[{"type": "regex", "pattern": "x*"}])
    home.env["PI_PROTECTER_LANG"] = "zh-CN"

    shown = pi.say("你好").shown

    assert "code=CONFIG_EMPTY_MATCH stage=configuration rule=1" in shown
    assert any("\u4e00" <= character <= "\u9fff" for character in shown)
