"""The three steps of masking, and which of the finds count."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pimask.core.edits import Edit, Pair, apply
from pimask.core.finding.scan import Checkpoint, Scanner
from pimask.core.masking.allowlist import Allowlist, Ranges
from pimask.core.masking.followed import PHRASE, FollowedValues
from pimask.core.masking.ranking import Ranking
from pimask.core.masking.rewriter import Rewriter
from pimask.core.masking.truncation import Stumps
from pimask.core.placeholders.ledger import Ledger
from pimask.core.placeholders.references import MENTION
from pimask.core.policy import Policy, Rule
from pimask.core.restoring.restorer import Restorer, leftmost_longest, stands_alone
from pimask.core.text.automaton import occurrences
from pimask.core.text.forms import Layer, unfold
from pimask.core.values import followable


@dataclass(frozen=True)
class Reply:
    """The model's words without the placeholders, and the rules that were in force."""

    words: str = field(repr=False)
    rules: frozenset[str]


class Masker:
    """Masks by one policy. A request is scanned, then learned, then rewritten."""

    def __init__(self, policy: Policy, ledger: Ledger, *, fast: bool = True) -> None:
        self.ledger = ledger
        self.ranking = ranking = Ranking(policy.rules, ledger)
        self.restorer = Restorer(ledger, ranking.active.values())
        self._cut = Stumps(self.restorer.placeholders)
        self._scanner = Scanner([*ranking.active.values(), *ranking.retired()], fast=fast)
        self._allowlist = Allowlist(policy.allowlist)
        self.followed = FollowedValues(ranking, ledger, self._allowlist)
        self._rewriter = Rewriter(self.followed, ranking, self.restorer, self._allowlist)
        self._in_force = frozenset(
            key for key, rule in ranking.active.items() if rule.origin != "built-in" and not rule.literal
        ) | {""}  # never empty, so that it says that the built-in detectors were in force

    def rule(self, key: str) -> Rule:
        return self.ranking.rule(key)

    def mask(self, text: str) -> str:
        return apply(text, self.edits(text))

    def edits(self, text: str, checkpoint: Checkpoint = lambda: None) -> list[Edit]:
        """All three steps, for a text that is a request by itself."""
        layer = self.scan(text, checkpoint=checkpoint)
        self.learn([layer])
        self.followed.catch_up()
        edits = self.rewrite(layer)
        return self.rewrite(layer) if self.followed.catch_up() else edits

    # Scanning

    def scan(self, text: str, masked: bool = False, checkpoint: Checkpoint = lambda: None) -> Layer:
        """`masked` text may hold placeholders: it is the model's own, or has been through here before."""
        root = self._scanner.scan(text, checkpoint)
        for layer in root.walk():
            if masked:
                layer.kept = [(edit.start, edit.end) for edit in self.restorer.edits(layer.text)]
                layer.kept += ((start, end) for start, end, placeholder in self._cut.find(layer.text) if placeholder)
            if layer.spans:
                layer.spans = self._counting(layer, masked)
        return root

    def _counting(self, layer: Layer, masked: bool) -> list[tuple[int, int, str]]:
        text, spans = layer.text, layer.spans
        references = Ranges(match.span() for match in MENTION.finditer(text)) if "psm_mask_" in text else None
        for exempt in (self._allowlist.ranges(text), Ranges(layer.kept), references):
            if exempt:
                spans = [span for span in spans if not exempt.cover(span[0], span[1])]
        if self.ledger.made_up:
            spans = [span for span in spans if not self._made_up(text[span[0] : span[1]], span[2], masked)]
        return [
            span for span in spans if span[2] in self.ranking.active or text[span[0] : span[1]] in self.ledger.by_value
        ]

    def _made_up(self, value: str, key: str, masked: bool) -> bool:
        rules = self.ledger.made_up.get(value)
        if rules is None or not (key in rules or self.rule(key).origin == "built-in"):
            return False
        # A model can hit on a real value by chance, which excuses that value in its own words only.
        return masked or value not in self.ledger.by_value

    def note_reply(self, text: str) -> Reply:
        """What the rules find in a reply, the model made up: it never saw a protected value."""
        root = self.scan(text, masked=True)
        found = (layer.text[start:end] for layer in root.walk() for start, end, _ in layer.spans)
        self.ledger.note_made_up((value for value in found if value not in self.followed.lexicon), self._in_force)
        return Reply(apply(text, (Edit(start, end, "\0", ()) for start, end in sorted(root.kept))), self._in_force)

    def excuse(self, roots: Sequence[Layer], made_up: Mapping[str, frozenset[str]]) -> None:
        """Take back the finds of values that have turned out to be the model's."""
        for value, rules in made_up.items():
            self.ledger.note_made_up([value], rules)
        for layer in (layer for root in roots for layer in root.walk()):
            layer.spans = [s for s in layer.spans if not self._made_up(layer.text[s[0] : s[1]], s[2], bool(layer.kept))]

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
        for key in sorted(found, key=self.ranking.rank):
            rule = self.rule(key)
            for value in self.ledger.issue_neighbours(dict.fromkeys(found[key]), rule):
                # An earlier literal rule decides the placeholder, though literals are looked for only later.
                if (
                    (known := self.followed.lexicon.entry(value))
                    and value not in by_value
                    and self.ranking.rank(known[0]) < self.ranking.rank(key)
                ):
                    self.followed.issue(value, *known)
                issue(value, rule, follow=followable(value))

    def follow(self, values: Mapping[str, Sequence[Rule]]) -> None:
        """Follow values that were found elsewhere, each under the rules that matched it there."""
        self.ledger.reserve(values)
        for value, rules in values.items():
            if value in self.ledger.made_up and not any(rule.literal for rule in rules):
                continue
            known = self.followed.lexicon.entry(value)
            for rule in rules:
                if known and known[0] == rule.key:
                    continue
                if known and known[0] != PHRASE and value not in self.ledger.by_value:
                    self.followed.issue(value, *known)  # a literal rule here decides the placeholder
                self.ledger.issue(value, self._own(rule), follow=True)

    def follow_phrase(self, text: str, values: Mapping[str, Sequence[Rule]]) -> None:
        """Mask these values wherever this text turns up, although they are too short or too plain to be followed."""
        edits = [
            Edit(start, start + len(value), pair.placeholder, (pair,))
            for value, rules in values.items()
            for start in occurrences(value, text)
            if stands_alone(text, start, start + len(value))
            for pair in [self.ledger.issue(value, self._own(rule), follow=False) for rule in rules][-1:]
        ]
        if edits and followable(text):
            said = apply(text, leftmost_longest(edits))
            self.ledger.enter(Pair(text, said, edits[0].pairs[0].rules, follow=True, phrase=True))

    def _own(self, rule: Rule) -> Rule:
        """The rule here that matches the same, if there is one."""
        return self.ranking.active.get(rule.key) or self.ledger.rules.get(rule.key) or rule

    # Rewriting

    def rewrite(self, root: Layer) -> list[Edit]:
        return self._rewriter.rewrite(root)

    # For the guards

    def protected_in(self, text: str) -> dict[str, set[str]]:
        """The known values in a text, in any form, each with the keys of all rules that match it."""
        self.followed.catch_up()
        values: dict[str, set[str]] = {}
        pending = list(unfold(text).walk())
        while pending:
            layer = pending.pop()
            found = self.followed.lexicon.find(layer)
            pending += (inner for rare in found.layers for inner in rare.walk())
            for start, end, (key, _) in found.whole:
                values.setdefault(layer.text[start:end], set()).add(key)
            for fragment in found.fragments:
                if self._rewriter.fragment(layer.text, fragment):
                    values.setdefault(fragment.whole, set()).add(fragment.entry[0])
        for value, keys in values.items():
            keys.update(self.ledger.by_value[value].rules if value in self.ledger.by_value else ())
            keys.update(key for _, _, key in self._scanner.scan(value).spans)
        return {value: keys for value, keys in values.items() if not self._allowlist.holds(value)}
