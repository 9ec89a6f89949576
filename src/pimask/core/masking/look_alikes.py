"""This module owns the rule that a copy is exact: whatever the model is sent restores to what it came from.

A look-alike is real text that restoring would change, such as a word that equals a placeholder, or an address in a
network that has one. The restorer itself is asked where they are, so nothing that it learns to restore is missed. Each
is sent under a placeholder of its own.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from pimask.core.edits import Edit
from pimask.core.masking.allowlist import Ranges
from pimask.core.placeholders.ledger import LOOK_ALIKE, Ledger
from pimask.core.policy import Rule
from pimask.core.restoring.restorer import Restorer, leftmost_longest
from pimask.core.text.forms import Layer

_LAST = 1 << 30  # A look-alike's rank comes after that of anything secret.


class LookAlikes:
    def __init__(self, restorer: Restorer, rules: Iterable[Rule]) -> None:
        self._ledger = ledger = restorer.ledger
        fixed = [rule for rule in rules if rule.placeholder]
        ledger.reserve(rule.placeholder or "" for rule in fixed)
        # A pattern's fixed placeholder restores only once the pattern has matched. It counts from the start here, so
        # that the texts before that match need not change.
        promised = [replace(rule, literal=rule.placeholder) for rule in fixed if not rule.literal]
        self._restorers = (restorer, Restorer(Ledger(ledger.key), promised))

    def find(self, layer: Layer) -> tuple[list[Edit], list[Layer]]:
        """Return the edits that restoring would make in this layer, and the further forms in which it would look."""
        found = [restorer.sightings(layer) for restorer in self._restorers if not restorer.idle]
        return [edit for edits, _ in found for edit in edits], [inner for _, layers in found for inner in layers]

    def cover(self, text: str, found: list[Edit], edits: list[Edit]) -> list[Edit]:
        """Add to the settled `edits` one for each look-alike that they leave standing."""
        changed = Ranges((edit.start, edit.end) for edit in edits)
        added = []
        for edit in leftmost_longest([edit for edit in found if not changed.overlap(edit.start, edit.end)]):
            pair = self._ledger.issue(text[edit.start : edit.end], LOOK_ALIKE, follow=False)
            added.append(Edit(edit.start, edit.end, pair.placeholder, (pair,), _LAST))
        return sorted(edits + added, key=attrgetter("start"))
