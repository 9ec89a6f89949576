"""The rules of a conversation, by their keys: those in force, in order, and those that have left the policy."""

from __future__ import annotations

from collections.abc import Iterable

from pimask.core.placeholders.ledger import Ledger
from pimask.core.policy import Rule
from pimask.core.values import caseless

_LOOK_ALIKE = "Text that equals a chosen placeholder"


class Ranking:
    def __init__(self, rules: Iterable[Rule], ledger: Ledger) -> None:
        self._ledger = ledger
        self._twins: dict[str, list[Rule]] = {}
        for rule in rules:
            if rule.enabled and (rule.literal or rule.pattern or rule.detector):
                self._twins.setdefault(rule.key, []).append(rule)
        # Text that merely equals a chosen placeholder would be "restored", so it gets a placeholder of its own.
        chosen = [rule.placeholder for twins in self._twins.values() for rule in twins if rule.placeholder]
        look_alikes = [Rule("look-alike", _LOOK_ALIKE, literal=text, ignore_case=caseless(text)) for text in chosen]
        self.look_alikes = {rule.key for rule in look_alikes if rule.key not in self._twins}
        self._twins |= {rule.key: [rule] for rule in look_alikes if rule.key in self.look_alikes}
        self.active = {key: twins[0] for key, twins in self._twins.items()}
        self._ranks = {key: rank for rank, key in enumerate(self.active)}

    def rule(self, key: str) -> Rule:
        return self.active.get(key) or self._ledger.rules.get(key) or Rule(key, "Value of an earlier rule")

    def twins(self, key: str) -> list[Rule]:
        """Every rule that matches the same thing. Each has its say on where a value may go."""
        return self._twins.get(key) or [self.rule(key)]

    def rank(self, key: str) -> int:
        return self._ranks.get(key, len(self._ranks))

    def retired(self) -> list[Rule]:
        """A value that is not followed is masked only where its rule matches, so that rule has to outlive its file."""
        needed = {key for pair in self._ledger.by_value.values() if not pair.follow for key in pair.rules}
        return [rule for key, rule in self._ledger.rules.items() if key in needed and key not in self.active]
