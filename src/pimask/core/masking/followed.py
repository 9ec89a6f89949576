"""The values that are masked wherever they appear: literals, variables, and what has been found."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from functools import cache

from pimask.core.edits import Pair
from pimask.core.finding.detectors import DETECTORS
from pimask.core.masking.allowlist import Allowlist
from pimask.core.masking.ranking import Ranking
from pimask.core.placeholders.ledger import Ledger, plain
from pimask.core.placeholders.shapes.parts import pieces
from pimask.core.text.lexicon import Lexicon
from pimask.core.values import IPV4, fold, random_looking

Known = tuple[str, str]  # a rule's key, and the value that this one is a piece of, if any
PHRASE = "(phrase)"  # in place of a key


class FollowedValues:
    def __init__(self, ranking: Ranking, ledger: Ledger, allowlist: Allowlist) -> None:
        self._ranking, self._ledger, self._allowlist = ranking, ledger, allowlist
        self.lexicon: Lexicon[Known] = Lexicon()
        self._news: Lexicon[Known] = Lexicon()
        self._read = 0
        literals = [(rule.literal, rule) for rule in ranking.active.values() if rule.literal]
        self._literals = {rule.literal for rule in (*ranking.active.values(), *ledger.rules.values())}
        ledger.chosen = {value: rule for value, rule in reversed(literals) if plain(rule) is not rule}
        ledger.reserve(value for value, _ in literals)
        for value, rule in literals:
            self._watch([self.lexicon], value, rule.key, rule.ignore_case)
        self.news()

    def news(self) -> Lexicon[Known]:
        """The values that have come to be followed since this was last asked."""
        self.catch_up()
        news, self._news = self._news, Lexicon()
        return news

    def catch_up(self) -> bool:
        """Follow what the ledger has gained, and say whether there was any."""
        followed, self._read = self._ledger.followed[self._read :], len(self._ledger.followed)
        gained = [pair for pair in followed if pair.value not in self.lexicon]
        addresses: dict[str, Known] = {}
        entry_for = cache(lambda keys: (min(keys, key=self._ranking.rank, default=""), ""))
        literals = self._literals
        for pair in gained:
            key, _ = entry = entry_for(pair.rules)
            if pair.phrase:
                self.lexicon.add_verbatim(pair.value, (PHRASE, ""))
                self._news.add_verbatim(pair.value, (PHRASE, ""))
            elif IPV4.fullmatch(pair.value) and pair.value not in literals:
                addresses[pair.value] = entry
            else:
                self._watch(
                    (self.lexicon, self._news),
                    pair.value,
                    key,
                    self._ranking.rule(key).ignore_case and self._spells(key, pair.value),
                )
        self.lexicon.add_addresses(addresses)
        self._news.add_addresses(addresses)
        return bool(gained)

    def _spells(self, key: str, value: str) -> bool:
        """Whether the value is the rule's literal, and not just a part of it."""
        return fold(self._ranking.rule(key).literal or "") == fold(value)

    def _watch(self, lexicons: Iterable[Lexicon[Known]], value: str, key: str, ignore_case: bool = False) -> None:
        personal = key in DETECTORS and DETECTORS[key].personal
        fragments = not personal and random_looking(value) and not self._allowlist.holds(value)
        for lexicon in lexicons:
            lexicon.add(value, (key, ""), ignore_case=ignore_case, fragments=fragments)
            if not value.isascii():
                lexicon.add(unicodedata.normalize("NFKC", value), (key, ""), ignore_case=ignore_case)
            for piece in pieces(value):
                lexicon.add(piece, (key, value), fragments=not (fragments or personal) and random_looking(piece))

    def issue(self, value: str, key: str, whole: str = "") -> Pair:
        rule = self._ranking.rule(key)
        if whole and value not in self._ledger.by_value:
            self._ledger.issue(whole, rule, follow=True)
            rule = plain(rule) if not rule.reference else rule
        return self._ledger.issue(value, rule, follow=True)
