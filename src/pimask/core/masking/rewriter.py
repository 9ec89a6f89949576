"""Decides what goes in each place of a text whose values have their placeholders."""

from __future__ import annotations

from itertools import pairwise

from pimask.core.edits import Edit, Pair
from pimask.core.finding.detectors import DETECTORS
from pimask.core.masking.allowlist import Allowlist, Ranges
from pimask.core.masking.followed import PHRASE, FollowedValues, Known
from pimask.core.masking.overlaps import KEPT, settle
from pimask.core.masking.ranking import Ranking
from pimask.core.masking.truncation import Stumps
from pimask.core.placeholders.ledger import SHORT_ALIAS, plain
from pimask.core.placeholders.references import id_in
from pimask.core.policy import Rule
from pimask.core.restoring.restorer import Restorer, stands_alone
from pimask.core.text.forms import Layer
from pimask.core.text.forms.blocks import BASE64
from pimask.core.text.lexicon import Fragment
from pimask.core.values import ADDRESS, IPV4

_PHRASE = -1  # the rank of a value inside a phrase, which goes back just as the model wrote it
_FRAGMENT = 1 << 20  # added to a fragment's rank: any whole value comes first
_TELLING = 4  # a fragment that differs from its placeholder in fewer characters is a public prefix
_LONGEST_ALIAS = 1 << 16  # a longer run that keeps its length is restored by decoding it
_APART = frozenset(["", *" \t\r\n,;:=/()[]<>\"'"])
_CUT_WORD = Rule("cut-word", "Opaque word where Pi cut the text", "built-in")


def _inside_a_number(text: str, start: int, end: int) -> bool:
    return text[max(0, start - 1) : start].isdigit() or text[end : end + 1].isdigit()


class Rewriter:
    def __init__(self, known: FollowedValues, ranking: Ranking, restorer: Restorer, allowlist: Allowlist) -> None:
        self._known, self._ranking, self._restorer, self._allowlist = known, ranking, restorer, allowlist
        self._ledger = restorer.ledger
        self._stumps = Stumps(known.lexicon.strings)
        self._guessed = {key for key, rule in ranking.active.items() if rule.origin in ("built-in", "environment")}
        self._guessed -= {name for name, detector in DETECTORS.items() if detector.personal}
        self._detects = any(rule.origin == "built-in" for rule in ranking.active.values())

    def rewrite(self, root: Layer) -> list[Edit]:
        """The edits that mask a learned text. Each is entered in the ledger, so that it restores exactly."""
        known = self._ledger.by_placeholder
        edits = [
            edit if not edit.encoded and edit.text in known else self._entered(root.text, edit)
            for edit in self._edits(root)
        ]
        self._unbind_embedded(root.text, edits)
        return edits

    def _edits(self, layer: Layer) -> list[Edit]:
        text, by_value = layer.text, self._ledger.by_value
        edits, rank = [], {key: self._ranking.rank(key) for key in {span[2] for span in layer.spans}}
        for start, end, key in layer.spans:
            # A find that overlaps a placeholder has no pair. Only its remainder gets one.
            pair = by_value.get(text[start:end]) or Pair(text[start:end], "", (key,))
            edits.append(Edit(start, end, pair.placeholder, (pair,), rank[key]))
        found = self._known.lexicon.find(layer)
        spans, allowed = set(layer.spans if found.whole else ()), self._allowlist.ranges(text)
        more: list[Edit] = []
        for start, end, (key, whole) in found.whole:
            if key == PHRASE:
                # Only its values are replaced, so that the rest is still open to rules that came later.
                undone = self._restorer.undo(by_value[text[start:end]])
                more += (Edit(start + e.start, start + e.end, e.text, e.pairs, _PHRASE) for e in undone)
                continue
            counts = (start, end, key) not in spans and not (allowed and allowed.cover(start, end))
            if counts and (edit := self._whole(text, start, end, key, whole)):
                edits.append(edit)
        more += (edit for fragment in found.fragments if (edit := self.fragment(text, fragment)))
        if layer.view is None:
            more += self._at_cuts(text, edits + more)
        for inner in (*layer.inner, *found.layers):
            if inner.view and (within := self._edits(inner)):
                encoded = inner.view.encode(within)
                if layer.view and inner.view.kind == BASE64.kind:  # a placeholder need not show which alphabet it was
                    encoded = [self._entered(text, edit) for edit in encoded]
                more += encoded
        edits += (edit for edit in more if not allowed.cover(edit.start, edit.end))
        if not edits:
            return edits
        edits += (Edit(start, end, "", (), KEPT) for start, end in layer.kept)
        return [edit for edit in settle(text, edits, self._apart) if edit.rank != KEPT]

    def _whole(self, text: str, start: int, end: int, key: str, whole: str) -> Edit | None:
        if key in self._ranking.look_alikes and end - start < SHORT_ALIAS and not stands_alone(text, start, end):
            return None
        if key in self._guessed and text[start:end].isdigit() and _inside_a_number(text, start, end):
            return None  # a password such as 12345678 is in every list of digits
        if (
            text[end : end + 1].isdigit()
            and IPV4.fullmatch(text, start, end)
            and (longer := ADDRESS.match(text, start))
        ):
            end = longer.end()  # a neighbour that begins like a literal address stays an address
        pair = self._known.issue(text[start:end], key, whole)
        return Edit(start, end, pair.placeholder, (pair,), self._ranking.rank(key))

    def fragment(self, text: str, fragment: Fragment[Known]) -> Edit | None:
        key, value = fragment.entry[0], text[fragment.start : fragment.end]
        whole = self._known.issue(fragment.whole, *fragment.entry)
        if whole.aligned:
            placeholder = whole.placeholder[fragment.offset : fragment.offset + len(value)]
            if sum(a != b for a, b in zip(value, placeholder, strict=True)) < _TELLING:
                return None
            pair = self._ledger.by_placeholder.get(placeholder) or Pair(value, placeholder, whole.rules, alone=True)
        elif whole.placeholder.startswith(whole.value[: fragment.offset + len(value)]) or value.startswith("-----"):
            return None
        else:
            pair = self._apart(value, whole)
        return Edit(fragment.start, fragment.end, pair.placeholder, (pair,), self._ranking.rank(key) + _FRAGMENT)

    def _at_cuts(self, text: str, others: list[Edit]) -> list[Edit]:
        stumps = list(self._stumps.find(text))
        covered = Ranges((edit.start, edit.end) for edit in others) if stumps else None
        edits = []
        for start, end, value in stumps:
            known = self._known.lexicon.entry(value) if value else None
            if (known or self._detects) and not (covered and covered.cover(start, end)):
                rule = plain(self._ranking.rule(known[0])) if known else _CUT_WORD
                pair = self._ledger.issue(text[start:end], rule, follow=False)
                edits.append(Edit(start, end, pair.placeholder, (pair,), 2 * _FRAGMENT))
        return edits

    def _entered(self, text: str, edit: Edit) -> Edit:
        ledger = self._ledger
        for pair in edit.pairs:
            if pair.placeholder not in ledger.by_placeholder:
                ledger.enter(pair)
        if not edit.encoded:
            return edit
        written, first = text[edit.start : edit.end], edit.pairs[0]
        if (rule := self._ranking.rule(first.rule)).reference and id_in(first.placeholder):
            # A marker is there to be read, so the encoded text gets one of its own.
            pair = ledger.issue(written, rule, follow=False)
            return Edit(edit.start, edit.end, pair.placeholder, (pair,), edit.rank)
        if len(written) > _LONGEST_ALIAS and len(written) == len(edit.text):
            return edit
        rules = tuple(dict.fromkeys(key for pair in edit.pairs for key in pair.rules))
        fixed = any(pair.fixed for pair in edit.pairs)
        if ledger.enter(Pair(written, edit.text, rules, alone=first.alone and not fixed, fixed=fixed)).value == written:
            return edit
        # The form does not show in this placeholder, which would restore to the plain value.
        pair = self._apart(written, first)
        return Edit(edit.start, edit.end, pair.placeholder, (pair,), edit.rank)

    def _unbind_embedded(self, text: str, edits: list[Edit]) -> None:
        """Where two edits touch, the neighbour is another placeholder, whose edge may be anything."""
        joints = {first.end for first, second in pairwise(edits) if first.end == second.start}
        for edit in edits:
            start, end = edit.start, edit.end
            touches = start in joints or end in joints
            if not touches and text[start - 1 : start] in _APART and text[end : end + 1] in _APART:
                continue
            if (pair := self._ledger.by_placeholder.get(edit.text)) and pair.alone:
                before = text[max(0, start - 2) : start]
                around = before + edit.text + text[end : end + 2]
                if touches or not stands_alone(around, len(before), len(before) + len(edit.text)):
                    self._ledger.unbind(pair)

    def _apart(self, text: str, of: Pair) -> Pair:
        """A pair of its own, for a piece or a form of a value that the value's placeholder cannot stand for."""
        return self._ledger.issue(text, plain(self._ranking.rule(of.rule)), follow=False)
