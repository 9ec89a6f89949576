"""Tests that a heading holds for the later texts of a conversation, and for no earlier one."""

from pimask.core.finding.detectors import DETECTORS
from pimask.core.masking.cache import TextCache
from pimask.core.masking.masker import Masker
from pimask.core.placeholders.keys import ConversationKey
from pimask.core.placeholders.ledger import Ledger
from pimask.core.policy import Policy, Rule

NAME = "secret-assignment"
POLICY = Policy(rules=(Rule(NAME, DETECTORS[NAME].label, detector=NAME),))
HEADING, EARLY, LATE = "id,login,password\n", "6,bo,Fern88#kiteZ\n", "7,ann,Larch58!pondQ\n"


def cache_of(*texts):
    cache = TextCache(Masker(POLICY, Ledger(ConversationKey(bytes(32), bytes(16)))))
    cache.hold({number: (text, False) for number, text in enumerate(texts)})
    return cache


def test_reading_the_history_again_changes_no_text():
    cache = cache_of(EARLY, HEADING, LATE)
    first = cache.mask()
    assert first[0] == EARLY
    assert "Larch58" not in first[2]
    cache.use(Masker(POLICY, cache.masker.ledger))
    assert cache.mask() == first == cache_of(EARLY, HEADING, LATE).mask()


def test_a_heading_outlives_its_text_and_a_change_of_policy():
    cache = cache_of(HEADING)
    cache.mask()
    cache.hold({1: (LATE, False)}, drop=[0])
    cache.use(Masker(POLICY, cache.masker.ledger))
    masked = cache.mask()[1]
    assert masked.startswith("7,ann,")
    assert "Larch58" not in masked
