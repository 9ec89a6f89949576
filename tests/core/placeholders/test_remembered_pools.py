from hypothesis import given
from hypothesis import strategies as st

from pimask.core.placeholders.shapes.scramble import _choices, _pools, _pools_and_choices

PIECES = [*"abfgzAFGZ0179_-. é", "\\n", "\\u0041", "%41", "&amp;", "\x1b[1m", "-----BEGIN KEY-----"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_pools_that_are_remembered_by_classes_are_those_of_the_text(text, hexadecimal):
    pools, choices = _pools_and_choices(text, hexadecimal)
    assert list(pools) == _pools(text, hexadecimal)
    assert choices == _choices(_pools(text, hexadecimal))
