"""Turns placeholders back into values, in whatever form the model wrote them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from pimask.core.edits import Edit, Pair, apply
from pimask.core.forms import Layer, unfold
from pimask.core.forms.blocks import BlockView
from pimask.core.ledger import Ledger, alias
from pimask.core.lexicon import Lexicon
from pimask.core.policy import Rule
from pimask.core.values import ADDRESS, IPV4, caseless, followable, recase

_PHRASE = 16


def stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 1) : start], text[end : end + 1]
    if text[end - 1].isdigit() and IPV4.fullmatch(text, start, end):
        return (match := ADDRESS.match(text, start)) is not None and match.end() == end
    return not (before.isascii() and before.isalnum()) and not (after.isascii() and after.isalnum())


class Restorer:
    def __init__(self, ledger: Ledger, rules: Iterable[Rule] = ()) -> None:
        self.ledger = ledger
        # A chosen placeholder stands for its value even before it is sent.
        self.aliases = {
            rule.placeholder: alias(rule.literal, rule.placeholder, rule)
            for rule in reversed(tuple(rules))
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

    def restore(self, text: str) -> str:
        return apply(text, self.edits(text))

    def edits(self, text: str) -> list[Edit]:
        if self.idle:
            return []
        for pair in self.ledger.issued[self._read :]:
            self._watch(pair)
        self._read = len(self.ledger.issued)
        return self._edits(unfold(text), decode=True)

    def commit(self, edits: Iterable[Edit]) -> None:
        """Follow what these edits emit."""
        for edit in edits:
            for pair in edit.pairs:
                self.ledger.follow(pair)

    def commit_phrases(self, text: str, edits: Sequence[Edit]) -> None:
        """A summary comes back as plain text, perhaps without what made a rule match. So follow the phrase."""
        for index, edit in enumerate(edits):
            if not edit.encoded and not edit.pairs[0].follow:
                low = edits[index - 1].end if index else 0
                high = edits[index + 1].start if index + 1 < len(edits) else len(text)
                before = text[max(low, edit.start - _PHRASE) : edit.start].rpartition("\n")[2].lstrip()
                after = text[edit.end : min(high, edit.end + _PHRASE)].partition("\n")[0].rstrip()
                if followable(value := before + edit.text + after):
                    written = before + text[edit.start : edit.end] + after
                    self.ledger.enter(Pair(value, written, edit.pairs[0].rules, follow=True, phrase=True))

    def _watch(self, pair: Pair) -> None:
        if pair.alone and IPV4.fullmatch(pair.placeholder):
            self._addresses = True
            return
        rule = self.ledger.rules.get(pair.rule)
        ignore_case = caseless(pair.value) or bool(rule and rule.ignore_case and not pair.fixed)
        self._lexicon.add(pair.placeholder, pair.placeholder, ignore_case=ignore_case)

    def _pair(self, placeholder: str) -> Pair | None:
        return self.ledger.by_placeholder.get(placeholder) or self.aliases.get(placeholder)

    def _edits(self, layer: Layer, decode: bool) -> list[Edit]:
        text, edits = layer.text, []
        found = self._lexicon.find(layer, decode=decode)
        for start, end, placeholder in found.whole:
            written = text[start:end]
            pair = self._pair(written)
            if pair is None and (issued := self._pair(placeholder)):
                pair = replace(
                    issued, value=recase(issued.value, placeholder, written), placeholder=written, follow=False
                )
            if pair and (not pair.alone or stands_alone(text, start, end)):
                edits.append(Edit(start, end, pair.value, (pair,)))
        if self._addresses or self.ledger.subnets.reals:
            for address, end in layer.addresses:
                if pair := self._pair(address) or self._inferred(address):
                    edits.append(Edit(end - len(address), end, pair.value, (pair,)))
        exact = _leftmost_longest(edits)
        for inner, again in (*((inner, decode) for inner in layer.inner), *((rare, False) for rare in found.layers)):
            if inner.view and (within := self._edits(inner, again)):
                encoded = inner.view.encode(within)
                edits += (edit for edit in encoded if not isinstance(inner.view, BlockView) or _agrees(edit, exact))
        return _leftmost_longest(edits)

    def _inferred(self, address: str) -> Pair | None:
        real = self.ledger.subnets.restore(address)
        if real is None:
            return None
        network = real[: real.rindex(".") + 1]
        neighbour = next(filter(None, (self.ledger.by_value.get(f"{network}{host}") for host in range(256))), None)
        return Pair(real, address, neighbour.rules if neighbour else (), alone=True)


def _agrees(block: Edit, exact: list[Edit]) -> bool:
    """Where a run ends is a guess, so it gives way to a placeholder that was sent as it stands."""
    first = bisect_right(exact, block.start, key=attrgetter("end"))
    last = bisect_left(exact, block.end, key=attrgetter("start"))
    return all(edit.text in block.text for edit in exact[first:last])


def _leftmost_longest(edits: list[Edit]) -> list[Edit]:
    chosen: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end, edit.encoded)):
        if not chosen or edit.start >= chosen[-1].end:
            chosen.append(edit)
    return chosen
