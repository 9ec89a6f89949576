"""Decides what a scanned text becomes: which finds count, who owns an overlap, and what goes in each place."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter

from pimask.core.allowlist import Allowlist, Ranges
from pimask.core.detectors import DETECTORS
from pimask.core.edits import Edit, Pair, apply
from pimask.core.forms import Layer, unfold
from pimask.core.ledger import Ledger, pieces, plain
from pimask.core.lexicon import Fragment, Lexicon
from pimask.core.policy import Policy, Rule
from pimask.core.restore import Restorer, stands_alone
from pimask.core.scan import Checkpoint, Scanner
from pimask.core.truncation import Stumps
from pimask.core.values import IPV4, followable, random_looking

Known = tuple[str, str]  # a rule's key, and the value that this one is a piece of, if any

_KEPT = -1  # the rank of a placeholder in text that is masked already
_FRAGMENT = 1 << 20  # added to a fragment's rank: any whole value comes first
_TELLING = 4  # a fragment that differs from its placeholder in fewer characters is a public prefix
_LONGEST_ALIAS = 4096
_CUT_WORD = Rule("cut-word", "Opaque word where Pi cut the text", "built-in")


class Masker:
    """Masks by one policy. A request is scanned, then learned, then rewritten."""

    def __init__(self, policy: Policy, ledger: Ledger, *, fast: bool = True) -> None:
        self.ledger = ledger
        active = [rule for rule in policy.rules if rule.enabled and (rule.literal or rule.pattern or rule.detector)]
        self._active: dict[str, Rule] = {}
        self._twins: dict[str, list[Rule]] = {}
        for rule in active:
            self._active.setdefault(rule.key, rule)
            self._twins.setdefault(rule.key, []).append(rule)
        self._ranks = {key: rank for rank, key in enumerate(self._active)}
        # A value that is not followed is masked only where its rule matches, so that rule has to outlive its file.
        needed = {key for pair in ledger.by_value.values() if not pair.follow for key in pair.rules}
        retired = [ledger.rules[key] for key in needed - self._active.keys() if key in ledger.rules]
        self._scanner = Scanner([*self._active.values(), *retired], fast=fast)
        self._in_force = frozenset(
            key for key, rule in self._active.items() if rule.origin != "built-in" and not rule.literal
        )
        self._allowlist = Allowlist(policy.allowlist)
        self.restorer = Restorer(ledger, active)
        self._known: Lexicon[Known] = Lexicon()
        self._news: Lexicon[Known] = Lexicon()
        self._stumps = Stumps(self._known.strings)
        self._detects = any(rule.origin == "built-in" for rule in active)
        self._read = 0
        ledger.chosen = {rule.literal: rule for rule in reversed(active) if rule.literal and plain(rule) is not rule}
        ledger.reserve(rule.literal for rule in active if rule.literal)
        for rule in self._active.values():
            if rule.literal:
                self._watch([self._known], rule.literal, rule.key, rule.ignore_case)
        self.news()

    def rule(self, key: str) -> Rule:
        return self._active.get(key) or self.ledger.rules.get(key) or Rule(key, "Value of an earlier rule")

    def rules(self, key: str) -> list[Rule]:
        """Every rule that matches the same thing. Each has its say on where a value may go."""
        return self._twins.get(key) or [self.rule(key)]

    def mask(self, text: str) -> str:
        return apply(text, self.edits(text))

    def edits(self, text: str, checkpoint: Checkpoint = lambda: None) -> list[Edit]:
        """All three steps, for a text that is a request by itself."""
        layer = self.scan(text, checkpoint=checkpoint)
        self.learn([layer])
        self.catch_up()
        edits = self.rewrite(layer)
        return self.rewrite(layer) if self.catch_up() else edits

    # Scanning

    def scan(self, text: str, masked: bool = False, checkpoint: Checkpoint = lambda: None) -> Layer:
        """`masked` text may hold placeholders: it is the model's own, or has been through here before."""
        root = self._scanner.scan(text, checkpoint)
        for layer in root.walk():
            if masked:
                layer.kept = [(edit.start, edit.end) for edit in self.restorer.edits(layer.text)]
            if layer.spans:
                layer.spans = self._counting(layer, masked)
        return root

    def _counting(self, layer: Layer, masked: bool) -> list[tuple[int, int, str]]:
        text, spans = layer.text, layer.spans
        for exempt in (self._allowlist.ranges(text), Ranges(layer.kept)):
            if exempt:
                spans = [span for span in spans if not exempt.cover(span[0], span[1])]
        if self.ledger.made_up:
            spans = [span for span in spans if not self._made_up(text[span[0] : span[1]], span[2], masked)]
        return [span for span in spans if span[2] in self._active or text[span[0] : span[1]] in self.ledger.by_value]

    def _made_up(self, value: str, key: str, masked: bool) -> bool:
        rules = self.ledger.made_up.get(value)
        if rules is None or not (key in rules or self.rule(key).origin == "built-in"):
            return False
        # A model can hit on a short value by chance, so that excuses it in the model's own words only.
        return masked or followable(value)

    def note_reply(self, text: str) -> None:
        """What the rules find in a reply, the model made up: it never saw a protected value."""
        found = (
            layer.text[start:end] for layer in self.scan(text, masked=True).walk() for start, end, _ in layer.spans
        )
        self.ledger.note_made_up((value for value in found if value not in self._known), self._in_force | {""})

    # Learning

    def learn(self, roots: Iterable[Layer]) -> None:
        """Give each found value its placeholder."""
        found: dict[str, list[str]] = {}
        for layer in (layer for root in roots for layer in root.walk() if layer.spans):
            text, kept = layer.text, Ranges(layer.kept)
            spans = [span for span in layer.spans if not kept.overlap(span[0], span[1])] if kept else layer.spans
            for start, end, key in spans:
                found.setdefault(key, []).append(text[start:end])
        self.ledger.reserve(value for values in found.values() for value in values)
        issue, by_value = self.ledger.issue, self.ledger.by_value
        for key in sorted(found, key=self._rank):
            rule = self.rule(key)
            for value in dict.fromkeys(found[key]):
                # An earlier literal rule decides the placeholder, though literals are looked for only later.
                if (
                    (known := self._known.entry(value))
                    and value not in by_value
                    and self._rank(known[0]) < self._rank(key)
                ):
                    self._issue(value, *known)
                issue(value, rule, follow=followable(value))

    def news(self) -> Lexicon[Known]:
        """The values that have come to be followed since this was last asked."""
        self.catch_up()
        news, self._news = self._news, Lexicon()
        return news

    def catch_up(self) -> bool:
        """Follow what the ledger has gained, and say whether there was any."""
        followed, self._read = self.ledger.followed[self._read :], len(self.ledger.followed)
        gained = [pair for pair in followed if pair.value not in self._known]
        addresses: dict[str, Known] = {}
        for pair in gained:
            key = pair.rules[0] if len(pair.rules) == 1 else min(pair.rules, key=self._rank, default="")
            if pair.alone and not pair.fixed and IPV4.fullmatch(pair.value):
                addresses[pair.value] = key, ""
            else:
                self._watch((self._known, self._news), pair.value, key)
        self._known.add_addresses(addresses)
        self._news.add_addresses(addresses)
        return bool(gained)

    def _watch(self, lexicons: Iterable[Lexicon[Known]], value: str, key: str, ignore_case: bool = False) -> None:
        personal = key in DETECTORS and DETECTORS[key].personal
        fragments = not personal and random_looking(value) and not self._allowlist.holds(value)
        for lexicon in lexicons:
            lexicon.add(value, (key, ""), ignore_case=ignore_case, fragments=fragments)
            if not value.isascii():
                lexicon.add(unicodedata.normalize("NFKC", value), (key, ""), ignore_case=ignore_case)
            for piece in pieces(value):
                lexicon.add(piece, (key, value), fragments=not fragments and random_looking(piece))

    def _rank(self, key: str) -> int:
        return self._ranks.get(key, len(self._ranks))

    def _issue(self, value: str, key: str, whole: str = "") -> Pair:
        rule = self.rule(key)
        if whole and value not in self.ledger.by_value:
            self.ledger.issue(whole, rule, follow=True)
            rule = plain(rule) if not rule.reference else rule
        return self.ledger.issue(value, rule, follow=True)

    # Rewriting

    def rewrite(self, root: Layer) -> list[Edit]:
        """The edits that mask a learned text. Each is entered in the ledger, so that it restores exactly."""
        known = self.ledger.by_placeholder
        edits = [
            edit if not edit.encoded and edit.text in known else self._entered(root.text, edit)
            for edit in self._edits(root, decode=True)
        ]
        self._unbind_embedded(root.text, edits)
        return edits

    def _edits(self, layer: Layer, decode: bool) -> list[Edit]:
        text, by_value = layer.text, self.ledger.by_value
        edits, ranks, last = [], self._ranks, len(self._ranks)
        for start, end, key in layer.spans:
            # A find that overlaps a placeholder has no pair. Only its remainder gets one.
            pair = by_value.get(text[start:end]) or Pair(text[start:end], "", (key,))
            edits.append(Edit(start, end, pair.placeholder, (pair,), ranks.get(key, last)))
        found = self._known.find(layer, decode=decode)
        spans, allowed = set(layer.spans), self._allowlist.ranges(text)
        for start, end, (key, whole) in found.whole:
            if (start, end, key) not in spans and not (allowed and allowed.cover(start, end)):
                pair = self._issue(text[start:end], key, whole)
                edits.append(Edit(start, end, pair.placeholder, (pair,), self._rank(key)))
        more = [edit for fragment in found.fragments if (edit := self._fragment(text, fragment))]
        if layer.view is None:
            more += self._at_cuts(text, edits + more)
        for inner, again in (*((inner, decode) for inner in layer.inner), *((rare, False) for rare in found.layers)):
            if inner.view and (within := self._edits(inner, again)):
                more += inner.view.encode(within)
        edits += (edit for edit in more if not allowed.cover(edit.start, edit.end))
        if not edits:
            return edits
        edits += (Edit(start, end, "", (), _KEPT) for start, end in layer.kept)
        return [edit for edit in self._settle(text, edits) if edit.rank != _KEPT]

    def _fragment(self, text: str, fragment: Fragment[Known]) -> Edit | None:
        key, value = fragment.entry[0], text[fragment.start : fragment.end]
        whole = self._issue(fragment.whole, *fragment.entry)
        if whole.aligned:
            placeholder = whole.placeholder[fragment.offset : fragment.offset + len(value)]
            if sum(a != b for a, b in zip(value, placeholder, strict=True)) < _TELLING:
                return None
            pair = self.ledger.by_placeholder.get(placeholder) or Pair(value, placeholder, whole.rules, alone=True)
        elif whole.placeholder.startswith(whole.value[: fragment.offset + len(value)]) or value.startswith("-----"):
            return None
        else:
            pair = self.ledger.issue(value, plain(self.rule(key)), follow=False)
        return Edit(fragment.start, fragment.end, pair.placeholder, (pair,), self._rank(key) + _FRAGMENT)

    def _at_cuts(self, text: str, others: list[Edit]) -> list[Edit]:
        stumps = list(self._stumps.find(text))
        covered = Ranges((edit.start, edit.end) for edit in others) if stumps else None
        edits = []
        for start, end, value in stumps:
            known = self._known.entry(value) if value else None
            if (known or self._detects) and not (covered and covered.cover(start, end)):
                rule = plain(self.rule(known[0])) if known else _CUT_WORD
                pair = self.ledger.issue(text[start:end], rule, follow=False)
                edits.append(Edit(start, end, pair.placeholder, (pair,), 2 * _FRAGMENT))
        return edits

    def _settle(self, text: str, edits: list[Edit]) -> list[Edit]:
        """The earlier rule owns an overlap, and what is left of the later match is masked on its own."""
        edits.sort(key=attrgetter("start"))
        if all(first.end <= second.start for first, second in pairwise(edits)):
            return edits
        settled: list[Edit] = []
        taken = bytearray(len(text))
        buried: list[Edit] = []
        for edit in sorted(edits, key=lambda edit: (edit.rank, edit.start - edit.end, not edit.encoded)):
            if taken.find(1, edit.start, edit.end) < 0:
                settled.append(edit)
            else:
                settled += self._remainders(text, edit, taken)
                buried.append(edit)
            taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
        settled.sort(key=attrgetter("start"))
        _cover_kept_frames(text, settled, buried)
        return settled

    def _remainders(self, text: str, edit: Edit, taken: bytearray) -> Iterator[Edit]:
        end = edit.start
        while edit.rank != _KEPT and (start := taken.find(0, end, edit.end)) >= 0:
            end = taken.find(1, start, edit.end)
            end = edit.end if end < 0 else end
            value = text[start:end].strip()
            if any(map(str.isalnum, value)):
                pair = self.ledger.issue(value, plain(self.rule(next(iter(edit.pairs[0].rules), ""))), follow=False)
                start = text.index(value, start)
                yield Edit(start, start + len(value), pair.placeholder, (pair,), edit.rank)

    def _entered(self, text: str, edit: Edit) -> Edit:
        ledger = self.ledger
        for pair in edit.pairs:
            if pair.placeholder not in ledger.by_placeholder:
                ledger.enter(pair)
        if not edit.encoded:
            return edit
        written, first = text[edit.start : edit.end], edit.pairs[0]
        if len(written) > _LONGEST_ALIAS and len(written) == len(edit.text):
            return edit
        rules = tuple(dict.fromkeys(key for pair in edit.pairs for key in pair.rules))
        fixed = any(pair.fixed for pair in edit.pairs)
        if ledger.enter(Pair(written, edit.text, rules, alone=first.alone and not fixed, fixed=fixed)).value == written:
            return edit
        # The form does not show in this placeholder, which would restore to the plain value.
        pair = ledger.issue(written, plain(self.rule(next(iter(rules), ""))), follow=False)
        return Edit(edit.start, edit.end, pair.placeholder, (pair,), edit.rank)

    def _unbind_embedded(self, text: str, edits: list[Edit]) -> None:
        by_placeholder, previous_end = self.ledger.by_placeholder, -1
        for index, edit in enumerate(edits):
            start, end = edit.start, edit.end
            pair = by_placeholder.get(edit.text)
            if pair and pair.alone and not (text[start - 1 : start] == " " == text[end : end + 1]):
                touches = start == previous_end or (index + 1 < len(edits) and edits[index + 1].start == end)
                before = text[max(0, start - 2) : start]
                around = before + edit.text + text[end : end + 2]
                if touches or not stands_alone(around, len(before), len(before) + len(edit.text)):
                    self.ledger.unbind(pair)
            previous_end = end

    # For the guards

    def protected_in(self, text: str) -> dict[str, set[str]]:
        """The known values in a text, in any form, each with the keys of all rules that match it."""
        self.catch_up()
        values: dict[str, set[str]] = {}
        pending = [(layer, True) for layer in unfold(text).walk()]
        while pending:
            layer, decode = pending.pop()
            found = self._known.find(layer, decode=decode)
            pending += ((inner, False) for rare in found.layers for inner in rare.walk())
            for start, end, (key, _) in found.whole:
                values.setdefault(layer.text[start:end], set()).add(key)
            for fragment in found.fragments:
                if self._fragment(layer.text, fragment):
                    values.setdefault(fragment.whole, set()).add(fragment.entry[0])
        for value, keys in values.items():
            keys.update(self.ledger.by_value[value].rules if value in self.ledger.by_value else ())
            keys.update(key for _, _, key in self._scanner.scan(value).spans)
        return {value: keys for value, keys in values.items() if not self._allowlist.holds(value)}


def _cover_kept_frames(text: str, settled: list[Edit], buried: list[Edit]) -> None:
    """A placeholder may keep a part of its value, such as a URL's path. Another rule may protect just that part."""
    owners = iter(settled)
    owner = next(owners)
    for edit in sorted(buried, key=attrgetter("start")):
        while owner.end <= edit.start:
            owner = next(owners, None) or Edit(len(text), len(text) + 1, "", ())
        value = text[edit.start : edit.end]
        inside = owner.start <= edit.start and edit.end <= owner.end and owner.pairs and not owner.pairs[0].fixed
        if inside and edit.text and len(value) >= _TELLING and value in owner.text:
            owner.text, owner.encoded = owner.text.replace(value, edit.text), True
