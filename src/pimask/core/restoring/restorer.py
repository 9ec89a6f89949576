"""Turns placeholders back into values, in whatever form the model wrote them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from pimask.core.edits import Edit, Pair, apply
from pimask.core.placeholders.ledger import SHORT_ALIAS, Ledger, alias
from pimask.core.policy import Rule
from pimask.core.text.forms import Layer, View, unfold
from pimask.core.text.forms.blocks import BlockView
from pimask.core.text.lexicon import Lexicon
from pimask.core.values import ADDRESS, IPV4, caseless, followable, recase

_NAME = re.compile(r"(?:[^\W\d_]|[ .,'&-]){1,80}")
_NETWORK = re.compile(r"(1(?<![0-9.]1)[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3})(\.?)(?![0-9.])")


def stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 1) : start], text[end : end + 1]
    if text[end - 1].isdigit() and IPV4.fullmatch(text, start, end):
        return (match := ADDRESS.match(text, start)) is not None and match.end() == end
    return not (before.isascii() and before.isalnum()) and not (after.isascii() and after.isalnum())


class Restorer:
    def __init__(self, ledger: Ledger, rules: Iterable[Rule] = ()) -> None:
        self.ledger = ledger
        rules = tuple(rules)
        self._caseless_rules = {rule.key for rule in (*rules, *ledger.rules.values()) if rule.ignore_case}
        # A chosen placeholder stands for its value even before it is sent.
        self.aliases = {
            rule.placeholder: alias(rule.literal, rule.placeholder, rule)
            for rule in reversed(rules)
            if rule.enabled and rule.literal and rule.placeholder
        }
        self._lexicon: Lexicon[str] = Lexicon()
        self._read = 0
        self._addresses = False
        for pair in self.aliases.values():
            self._watch(pair)

    @property
    def idle(self) -> bool:
        return not self.ledger.issued and not self.aliases

    @property
    def placeholders(self) -> Collection[str]:
        return self._lexicon.strings

    def restore(self, text: str) -> str:
        return apply(text, self.edits(text))

    def edits(self, text: str) -> list[Edit]:
        if self.idle:
            return []
        for pair in self.ledger.issued[self._read :]:
            self._watch(pair)
        self._read = len(self.ledger.issued)
        return self._edits(unfold(text))

    def commit(self, edits: Iterable[Edit]) -> None:
        """Follow what these edits emit."""
        for edit in edits:
            for pair in edit.pairs:
                self.ledger.follow(pair)

    def commit_phrase(self, text: str, edits: Sequence[Edit]) -> None:
        """A summary or a file comes back as plain text, where nothing finds a short value. So the whole is followed."""
        known = self.ledger.by_value
        if any(not known.get(pair.value, pair).follow for edit in edits for pair in edit.pairs):
            restored = apply(text, edits).strip()
            if followable(restored):
                self.ledger.enter(Pair(restored, text.strip(), edits[0].pairs[0].rules, follow=True, phrase=True))

    def commit_lines(self, text: str, edits: Sequence[Edit]) -> None:
        """Each line is a phrase."""
        for start, group in groupby(edits, key=lambda edit: text.rfind("\n", 0, edit.start) + 1):
            inside = [replace(edit, start=edit.start - start, end=edit.end - start) for edit in group]
            end = text.find("\n", start + inside[-1].end)
            self.commit_phrase(text[start : len(text) if end < 0 else end], inside)

    def undo(self, phrase: Pair) -> list[Edit]:
        """The edits that turn a phrase back into what the model wrote."""
        undone, shift = [], 0
        for edit in self.edits(phrase.placeholder):
            written, start = phrase.placeholder[edit.start : edit.end], edit.start + shift
            # A placeholder that was issued after the phrase was restored has left no value in it.
            if phrase.value.startswith(edit.text, start):
                undone.append(Edit(start, start + len(edit.text), written, edit.pairs))
                shift += len(edit.text) - len(written)
        return undone

    def _watch(self, pair: Pair) -> None:
        if pair.alone and IPV4.fullmatch(pair.placeholder):
            self._addresses = True
            return
        # The case of a name is the writer's choice. That of a key is not, so there it is a slip.
        is_name = not pair.fixed and _NAME.fullmatch(pair.value)
        ignore_case = caseless(pair.value) or bool(is_name) or not self._caseless_rules.isdisjoint(pair.rules)
        self._lexicon.add(pair.placeholder, pair.placeholder, ignore_case=ignore_case)

    def _pair(self, placeholder: str) -> Pair | None:
        return self.ledger.by_placeholder.get(placeholder) or self.aliases.get(placeholder)

    def _edits(self, layer: Layer) -> list[Edit]:
        text, edits = layer.text, []
        found = self._lexicon.find(layer)
        for start, end, placeholder in found.whole:
            written = text[start:end]
            pair = self._pair(written)
            if pair is None and (issued := self._pair(placeholder)):
                value, alone = recase(issued.value, placeholder, written), issued.alone or len(written) < SHORT_ALIAS
                pair = replace(issued, value=value, placeholder=written, follow=False, alone=alone)
            if pair and (not pair.alone or stands_alone(text, start, end)):
                edits.append(Edit(start, end, pair.value, (pair,)))
        if self._addresses or self.ledger.subnets.reals:
            for address, end in layer.addresses:
                if pair := self._pair(address) or self._inferred(address):
                    edits.append(Edit(end - len(address), end, pair.value, (pair,)))
            if self.ledger.subnets.reals:
                edits += self._networks(text)
        exact = leftmost_longest(edits)
        for inner in (*layer.inner, *found.layers):
            if inner.view and (within := self._edits(inner)):
                encoded = inner.view.encode(within)
                edits += (edit for edit in encoded if self._agrees(text, edit, exact, inner.view))
        return leftmost_longest(edits)

    def _agrees(self, text: str, encoded: Edit, exact: list[Edit], view: View) -> bool:
        """Where a form begins and ends is a guess, so it gives way to a placeholder that was sent as it stands."""
        first = bisect_right(exact, encoded.start, key=attrgetter("end"))
        met = exact[first : bisect_left(exact, encoded.end, key=attrgetter("start"))]
        if not met:
            return True
        if not isinstance(view, BlockView):
            return encoded.start <= met[0].start and met[-1].end <= encoded.end
        if not all(edit.text in encoded.text and edit.text != encoded.text for edit in met):
            return False
        if not any(len(e.text) != e.end - e.start and stands_alone(text, e.start, e.end) for e in met):
            return True
        # Whole runs, as they were sent. The lines beside them are laid out anew only if they hold a placeholder too.
        gaps = zip([encoded.start, *(e.end for e in met)], [*(e.start for e in met), encoded.end], strict=True)
        return any(self._edits(unfold(text[start:end])) for start, end in gaps)

    def _networks(self, text: str) -> Iterator[Edit]:
        """Three octets, as in `10.1.2.*` or `10.1.2.$i`."""
        for match in _NETWORK.finditer(text) if "." in text else ():
            if real := self.ledger.subnets.reals.get(match[1]):
                pair = self._pair(match[0]) or Pair(real + match[2], match[0], self._rules_near(real), alone=True)
                yield Edit(*match.span(), pair.value, (pair,))

    def _inferred(self, address: str) -> Pair | None:
        if real := self.ledger.subnets.restore(address):
            return Pair(real, address, self._rules_near(real.rpartition(".")[0]), alone=True)
        # Of a public /24, only the two ends can be inferred.
        network, _, host = address.rpartition(".")
        issued = (self.ledger.by_placeholder.get(f"{network}.{other}") for other in range(256))
        if host in ("0", "255") and (near := next(filter(None, issued), None)) and IPV4.fullmatch(near.value):
            return Pair(f"{near.value.rpartition('.')[0]}.{host}", address, near.rules, alone=True)
        return None

    def _rules_near(self, network: str) -> tuple[str, ...]:
        neighbours = (self.ledger.by_value.get(f"{network}.{host}") for host in range(256))
        return next((neighbour.rules for neighbour in neighbours if neighbour), ())


def leftmost_longest(edits: list[Edit]) -> list[Edit]:
    chosen: list[Edit] = []
    by_span: dict[tuple[int, int], Edit] = {}
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end, edit.encoded)):
        if not chosen or edit.start >= chosen[-1].end:
            chosen.append(edit)
        elif edit.end > chosen[-1].end and not edit.encoded:
            # Its first characters may have happened to complete a fragment before it.
            by_span = by_span or {(other.start, other.end): other for other in edits}
            if shorter := by_span.get((chosen[-1].start, edit.start)):
                chosen[-1:] = shorter, edit
    return chosen
