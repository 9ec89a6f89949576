"""This module owns the followed values, which are masked wherever they appear, with or without their context.

They are the literals of rules, the values of variables and files, and what patterns have found. Without following, a
password that was found after `password=` would leak as soon as it stood by itself.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from pimask.core.edits import Pair
from pimask.core.finding.detectors import DETECTORS
from pimask.core.masking.allowlist import Allowlist
from pimask.core.masking.ranking import Ranking
from pimask.core.placeholders.believable import is_always_followed
from pimask.core.placeholders.ledger import Ledger, plain
from pimask.core.placeholders.shapes.parts import is_record, pieces
from pimask.core.text.lexicon import Lexicon
from pimask.core.text.spellings import Known
from pimask.core.text.spellings.clients import Clients
from pimask.core.text.spellings.people import People
from pimask.core.text.spellings.streets import Streets
from pimask.core.text.words import ADDRESS, NAME
from pimask.core.values import IPV4, fold, followable, random_looking

# What the lexicon keeps for a value: its rule's key, and the value that it is a piece or a spelling of, or else "".
Entry = tuple[str, str]
PHRASE = "(phrase)"  # This takes the place of the rule's key for a phrase; see `Pair.phrase`.
_NO_NEWS: Lexicon[Entry] = Lexicon()


@lru_cache(maxsize=64)
def _entry(rule_key: str) -> Entry:
    """The entry for a value as it stands, which all values of a rule share."""
    return rule_key, ""


class FollowedValues:
    """A lexicon of the followed values, which is kept up to date with the ledger."""

    def __init__(self, ranking: Ranking, ledger: Ledger, allowlist: Allowlist) -> None:
        self._ranking, self._ledger, self._allowlist = ranking, ledger, allowlist
        self.lexicon: Lexicon[Entry] = Lexicon()
        self._news: Lexicon[Entry] = Lexicon()
        self._read = 0
        self.stored: dict[str, tuple[str, ...]] = {}  # the values that files hold, each with the keys of its rules
        literals = [(rule.literal, rule) for rule in ranking.active.values() if rule.literal]
        self._literals = {rule.literal for rule in (*ranking.active.values(), *ledger.rules.values())}
        ledger.fixed = {value: rule for value, rule in reversed(literals) if plain(rule) is not rule}
        ledger.reserve(value for value, _ in literals)
        for value, rule in literals:
            self._add([self.lexicon], value, rule.key, rule.ignore_case)
        self._catch_up([self.lexicon])  # Nothing has been rewritten yet, so the values so far are not news.

    def news(self) -> Lexicon[Entry]:
        """Return the values that have come to be followed since the last call."""
        self.catch_up()
        if not self._news:
            return _NO_NEWS
        news, self._news = self._news, Lexicon()
        return news

    def catch_up(self) -> bool:
        """Add the values that the ledger has begun to follow, and return whether there were any."""
        return self._read < len(self._ledger.followed) and self._catch_up([self.lexicon, self._news])

    def _catch_up(self, lexicons: list[Lexicon[Entry]]) -> bool:
        gained = [pair for pair in self._ledger.followed[self._read :] if pair.value not in self.lexicon]
        self._read = len(self._ledger.followed)
        addresses: dict[str, Entry] = {}
        first_rule = cache(lambda rule_keys: min(rule_keys, key=self._ranking.rank, default=""))
        for pair in gained:
            rule_key = first_rule(pair.rules)
            if pair.phrase:
                for lexicon in lexicons:
                    lexicon.add_verbatim(pair.value, (PHRASE, ""))
            elif IPV4.fullmatch(pair.value) and pair.value not in self._literals:
                addresses[pair.value] = (rule_key, "")
            elif is_always_followed(pair.value, rule := self._ranking.rule(rule_key)):
                # Such a value counts only as a whole word or a whole date, which the search for its spellings sees to.
                known = Known(pair.value, pair.value, search=People if rule_key == NAME else None)
                for lexicon in lexicons:
                    lexicon.add_spellings(known, (rule_key, pair.value))
                    lexicon.add_triggers(pair.value)
            elif not (rule.spellings and pair.value.isalnum() and len(pair.rules) == 1):  # `Clients` finds such a word.
                ignore_case = rule.ignore_case and self._is_literal(rule_key, pair.value)
                self._add(lexicons, pair.value, rule_key, ignore_case or rule_key == ADDRESS)
        for lexicon in lexicons:
            lexicon.add_addresses(addresses)
        return bool(gained)

    def add_stored(self, value: str, rule_key: str) -> None:
        """Follow a value that a file holds. Like a variable's, it gets a placeholder only once it turns up."""
        rule_keys = self.stored.get(value, ())
        if rule_key not in rule_keys:
            self.stored[value] = (*rule_keys, rule_key)
            self._ledger.reserve([value])
            if followable(value) and value not in self.lexicon:
                self._add((self.lexicon, self._news), value, rule_key)

    def _is_literal(self, rule_key: str, value: str) -> bool:
        """Whether the value is the rule's literal, and not just a part of it."""
        return fold(self._ranking.rule(rule_key).literal or "") == fold(value)

    def _is_client(self, rule_key: str, value: str) -> bool:
        rule = self._ranking.active.get(rule_key)
        return rule is not None and rule.spellings and rule.literal == value

    def _add(self, lexicons: Iterable[Lexicon[Entry]], value: str, rule_key: str, ignore_case: bool = False) -> None:
        """Add the value to the lexicons, along with its normalized form and those of its pieces that are secret."""
        personal = rule_key in DETECTORS and DETECTORS[rule_key].personal
        fragments = not personal and random_looking(value) and not self._allowlist.holds(value, rule_key)
        # Some lines or fields are harmless, so only the others are searched for in fragments.
        by_line = "\n" in value.strip() or is_record(value)
        search = Streets if rule_key == ADDRESS else Clients if self._is_client(rule_key, value) else None
        entry, known, its_pieces = _entry(rule_key), Known(value, value, ignore_case), pieces(value)
        for lexicon in lexicons:
            lexicon.add(value, entry, ignore_case=ignore_case, fragments=fragments and not by_line)
            lexicon.add_spellings(known, (rule_key, value))
            if search:
                lexicon.add_spellings(Known(value, value, search=search), (rule_key, value))
            if not personal and not self._allowlist.holds(value, rule_key):
                lexicon.add_cuts(value)
            if not value.isascii():
                lexicon.add(unicodedata.normalize("NFKC", value), entry, ignore_case=ignore_case)
            for piece in its_pieces:
                in_fragments = (by_line and "\n" not in piece) if fragments else not personal and random_looking(piece)
                lexicon.add(piece, (rule_key, value), fragments=in_fragments)

    def issue(self, value: str, rule_key: str, whole: str = "") -> Pair:
        """Return the pair of a followed value. If it is a piece or a spelling of `whole`, that is issued first."""
        rule = self._ranking.rule(rule_key)
        if whole and value not in self._ledger.by_value:
            self._ledger.issue(whole, rule, follow=True)
            if not rule.reference:
                rule = plain(rule)
        pair = self._ledger.issue(value, rule, follow=True)
        for other in self.stored.get(value, ()):  # The scope of each rule has to outlive the file.
            self._ledger.issue(value, self._ranking.rule(other), follow=True)
        return pair
