"""A string waits for its triggers only while no text holds one of them."""

from hypothesis import given
from hypothesis import strategies as st

from pimask.core.text.forms.blocks import triggers
from pimask.core.text.waiting_triggers import WaitingTriggers

OTHERS = [f"other{number}" for number in range(50)]


def waiting(*strings):
    made = WaitingTriggers()
    made.add(strings)
    return made


@given(st.text("aZ09~?> é", min_size=5, max_size=10), *[st.text("aF0+_= \né", max_size=6)] * 2)
def test_a_string_is_handed_over_for_each_of_its_triggers(string, before, after):
    for trigger in triggers(string):
        assert string in waiting(*OTHERS, string).take(before + trigger + after)


def test_strings_wait_through_a_short_text_and_are_handed_over_once_for_a_long_one():
    strings = waiting(*OTHERS)
    assert strings.take("Hello there.") == []
    assert strings.take("Hello there. " * 1000) == OTHERS
    assert strings.take("Hello there. " * 1000) == []
