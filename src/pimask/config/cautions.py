"""This module warns of valid rules that may cause trouble, such as a very short value.

These checks are cheap enough to run at each start. The slower ones are in `advice`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from pimask.config.limits import MAX_PROBLEMS
from pimask.core.fault import Problem
from pimask.core.policy import Rule

_SHORT_BYTES = 5  # Length is counted in UTF-8 bytes, so that a name of two Chinese characters is not short.
_COMMON = frozenset(
    """
    0.0.0.0 127.0.0.1 12345 123456 12345678 admin administrator changeme company config customer database default
    development dummy email error example example.com example.net example.org false foobar guest hello hidden
    internal local localhost login masked master mysql number password placeholder postgres private production
    project public qwerty redacted redis sample secret server service staging string system testing token username
    value xxxxx xxxxxx xxxxxxxx
    """.split()  # noqa: SIM905
)


def cautions(rules: Sequence[Rule]) -> list[Problem]:
    """Return the warnings for masking.config.json alone, since no other format has a field that silences them."""
    own = [rule for rule in rules if rule.enabled and rule.origin in ("project", "global")]
    return list(islice(weaknesses(own), MAX_PROBLEMS))


def weaknesses(rules: Sequence[Rule]) -> Iterator[Problem]:
    """Warn of unset variables, and of values and fixed placeholders that also occur in ordinary text."""
    for rule in rules:
        if rule.literal is None:
            if rule.variable:
                yield warning("config-variable-unset", rule, "realFromEnv")
        elif not rule.low_entropy and _is_ordinary(rule.literal):
            yield warning("config-ordinary-value", rule)
        if rule.placeholder and not rule.allow_common_placeholder and _is_ordinary(rule.placeholder):
            yield warning("config-ordinary-placeholder", rule)


def _is_ordinary(text: str) -> bool:
    return len(text.encode(errors="surrogatepass")) < _SHORT_BYTES or text.lower() in _COMMON


def warning(cause: str, rule: Rule, field: str = "", hint: str = "") -> Problem:
    return Problem("CONFIG_WARNING", "configuration", cause, rule.file, rule.number, field=field, hint=hint)
