"""A conversation's pairs of value and placeholder. What is entered here is never changed or taken back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pimask.core.edits import Pair
from pimask.core.placeholders import references
from pimask.core.placeholders.keys import ConversationKey
from pimask.core.placeholders.shapes.addresses import Subnets
from pimask.core.placeholders.shapes.kinds import candidates
from pimask.core.placeholders.shapes.parts import Role, is_secret, parts, slices, usable_alone
from pimask.core.placeholders.shapes.scramble import distinct_enough, scramble
from pimask.core.policy import Rule
from pimask.core.text.forms.escapes import RARE_ESCAPES
from pimask.core.values import HOST, IPV4, MIN_FOLLOWED, followable, recase

SHORT_ALIAS = 10  # a chosen placeholder under this length may be part of an ordinary word
_INDENT = RARE_ESCAPES["\n"].pattern
_ALNUM = re.compile(r"[^\W_]+")


@dataclass
class Changes:
    """What was entered since the last save."""

    pairs: dict[str, Pair] = field(default_factory=dict, repr=False)  # by placeholder
    rules: list[Rule] = field(default_factory=list)
    made_up: list[tuple[list[str], frozenset[str]]] = field(default_factory=list, repr=False)
    subnets: list[tuple[str, str]] = field(default_factory=list, repr=False)

    def __bool__(self) -> bool:
        return bool(self.pairs or self.rules or self.made_up)


def plain(rule: Rule) -> Rule:
    """The rule as it applies to a piece of its value: nothing chosen and nothing left visible."""
    if rule.placeholder or rule.reference or rule.keep_prefix or rule.keep_octets:
        return replace(rule, placeholder=None, reference=False, keep_prefix=False, keep_octets=0)
    return rule


def alias(value: str, placeholder: str, rule: Rule) -> Pair:
    return Pair(value, placeholder, (rule.key,), alone=len(placeholder) < SHORT_ALIAS, fixed=True)


class Ledger:
    def __init__(self, key: ConversationKey) -> None:
        self.key = key
        self.by_value: dict[str, Pair] = {}
        self.by_placeholder: dict[str, Pair] = {}
        self.subnets = Subnets(key)
        self.rules: dict[str, Rule] = {}  # each rule that has a pair, as last seen: it may leave the policy
        self.made_up: dict[str, frozenset[str]] = {}  # the model's own values, and the rules in force at the time
        self.chosen: dict[str, Rule] = {}  # the literals whose rule says what their placeholder looks like
        # Logs that only grow. A lexicon catches up from where it last read.
        self.followed: list[Pair] = []
        self.issued: list[Pair] = []
        self._reserved: set[str] = set()
        self._changes = Changes()
        self._saved_subnets = 0

    def reserve(self, values: Iterable[str]) -> None:
        """No placeholder will equal one of these."""
        values = list(values)
        self._reserved.update(values)
        self.subnets.reserve(values)

    def issue(self, value: str, rule: Rule, *, follow: bool) -> Pair:
        """The value's pair, which is made if it has none."""
        key = rule.key
        if self.rules.get(key) is not rule:
            self._remember(rule)
        pair = self.by_value.get(value)
        if pair is None:
            pair = self._invent(value, rule)
            pair.follow = follow
            return self.enter(pair)
        if key not in pair.rules:
            pair.rules += (key,)
            self._changes.pairs[pair.placeholder] = pair
        if follow and not pair.follow:
            self._follow(pair)
        return pair

    def issue_neighbours(self, values: Iterable[str], rule: Rule) -> Iterator[str]:
        """A short cut through `issue` for addresses in networks that have a stand-in. Yields the values it leaves."""
        by_value, by_placeholder, rules = self.by_value, self.by_placeholder, (rule.key,)
        usable = rule.keep_octets < 3 and not rule.reference and not rule.placeholder
        for value in values:
            text = self.subnets.mask(value) if usable and value not in by_value and value not in self.chosen else ""
            if not text or len(value) < MIN_FOLLOWED or rule.key not in self.rules or not self._free(text, value):
                yield value
                continue
            pair = by_value[value] = by_placeholder[text] = Pair(value, text, rules, True, True)
            self._changes.pairs[text] = pair
            self.issued.append(pair)
            self.followed.append(pair)

    def enter(self, pair: Pair) -> Pair:
        """Enter a pair unless its placeholder is in use. Gives the pair that has the placeholder."""
        entered = self.by_placeholder.setdefault(pair.placeholder, pair)
        if entered is pair:
            if not pair.phrase:
                self.issued.append(pair)
            self._changes.pairs[pair.placeholder] = pair
            first = self.by_value.setdefault(pair.value, pair)
            if pair.follow:
                self._follow(first)
        return entered

    def follow(self, pair: Pair) -> None:
        """Enter a pair that restoring used, since its value is now about in the files."""
        entered = pair if self.by_placeholder.get(pair.placeholder) is pair else self.enter(pair)
        first = self.by_value[entered.value]
        if not first.follow and followable(first.value):
            self._follow(first)

    def unbind(self, pair: Pair) -> None:
        """The placeholder was sent inside a longer word, so it has to be restored there."""
        pair.alone = False
        self.issued.append(pair)
        self._changes.pairs[pair.placeholder] = pair

    def note_made_up(self, values: Iterable[str], rules: frozenset[str]) -> None:
        new = [value for value in dict.fromkeys(values) if not rules <= self.made_up.get(value, frozenset())]
        if new:
            self.made_up.update(dict.fromkeys(new, rules))
            self._changes.made_up.append((new, rules))

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        if len(self.subnets.fakes) > self._saved_subnets:
            changes.subnets = list(self.subnets.fakes.items())[self._saved_subnets :]
            self._saved_subnets = len(self.subnets.fakes)
        return changes

    def replay(self, saved: Iterable[Changes]) -> None:
        """Enter what was saved. A pair may come again, with what was learned about it since."""
        for changes in saved:
            self.rules.update((rule.key, rule) for rule in changes.rules)
            for real, fake in changes.subnets:
                self.subnets.add(real, fake)
            for values, rules in changes.made_up:
                self.made_up.update(dict.fromkeys(values, rules))
            for pair in changes.pairs.values():
                entered = self.enter(pair)
                entered.rules, entered.alone = pair.rules, pair.alone
                if pair.follow and not entered.follow:
                    self._follow(entered)
        self.reserve(self.by_value)
        self.take_changes()

    def draft(self) -> Ledger:
        """A copy to try things on."""
        pairs = {text: replace(pair) for text, pair in self.by_placeholder.items()}
        copy = Ledger(self.key)
        copy.made_up = dict(self.made_up)
        copy.replay([Changes(pairs, list(self.rules.values()), [], list(self.subnets.fakes.items()))])
        return copy

    def _remember(self, rule: Rule) -> None:
        known = self.rules.get(rule.key)
        if known is None or (known.label, known.scope) != (rule.label, rule.scope):
            self._changes.rules.append(rule)
        self.rules[rule.key] = rule

    def _follow(self, pair: Pair) -> None:
        pair.follow = True
        self.followed.append(pair)
        self._changes.pairs[pair.placeholder] = pair

    def _free(self, placeholder: str, value: str) -> bool:
        return not (
            placeholder == value
            or placeholder in self.by_placeholder
            or placeholder in self._reserved
            or placeholder in self.by_value
        )

    def _invent(self, value: str, rule: Rule) -> Pair:
        if rule.reference:
            text = references.marker(references.reference_id(self.key, value), rule.label, value)
            return Pair(value, text, (rule.key,), fixed=True)
        if rule.placeholder:
            text = (
                recase(rule.placeholder, rule.literal, value) if rule.literal and rule.ignore_case else rule.placeholder
            )
            if text != value and text not in self.by_placeholder:
                if value[-1] == text[-1] == "." and len(text) > SHORT_ALIAS:  # a writer drops the dot of "Inc."
                    self.enter(replace(alias(value[:-1], text[:-1], rule), alone=True))
                return alias(value, text, rule)
        if IPV4.fullmatch(value):
            for text in self.subnets.candidates(value, rule.keep_octets):
                if self._free(text, value):
                    return Pair(value, text, (rule.key,), alone=True)
        text = self._compose(value, rule)
        if not self._free(text, value):
            text = next(text for text in candidates(self.key, value, rule.keep_prefix) if self._free(text, value))
        pair = Pair(value, text, (rule.key,), fixed=_ALNUM.sub("", text) != _ALNUM.sub("", value))
        for part, fake in usable_alone(value, text):
            if part not in self.chosen and self._free(fake, part):
                self.enter(Pair(part, fake, pair.rules, alone=part.isalpha()))
        if pair.aligned:
            for line in slices(value):
                self.enter(Pair(line[0], text[line.start() : line.end()], pair.rules, follow=True))
            if (flush := _INDENT.sub("\n", value)) != value:
                self.enter(Pair(flush, _INDENT.sub("\n", text), pair.rules, follow=followable(flush)))
        return pair

    def _compose(self, value: str, rule: Rule) -> str:
        """A URL or an address is made of its parts' placeholders, so that each part restores on its own."""
        if rule.keep_prefix or not ("@" in value or "://" in value):
            return value
        text, position = "", 0
        for start, end, role in parts(value):
            part, lead = value[start:end], value[position:start]
            fake = self._part(part, role, rule) or scramble(self.key, part, value + part)
            text, position = text + lead + fake, end
            if role == "segment" and start and fake not in self.by_placeholder:
                # Too short to restore alone, so it goes with its parameter's name, or with the URL up to it.
                real, fake = (lead[1:] + part, lead[1:] + fake) if "=" in lead else (value[:end], text)
                if real != value and self._free(fake, real):
                    self.enter(Pair(real, fake, (rule.key,), alone=True))
        return text + value[position:]

    def _part(self, part: str, role: Role, rule: Rule) -> str | None:
        if role == "segment" and not distinct_enough(part):
            return None
        pair = self.issue(part, self.chosen.get(part) or plain(rule), follow=is_secret(part, role))
        if rule.key not in pair.rules:
            pair.rules += (rule.key,)
            self._changes.pairs[pair.placeholder] = pair
        # A marker or a chosen phrase would not fit into a URL.
        unfit = pair.fixed and not HOST.fullmatch(pair.placeholder)
        return scramble(self.key, part, part, grow=True) if unfit else pair.placeholder
