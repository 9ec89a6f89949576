"""The texts that requests carry. Each is scanned once, and rewritten again only when it holds a newly found value."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pimask.core.edits import Edit, apply
from pimask.core.fault import Problem
from pimask.core.finding.scan import Checkpoint, Unscannable
from pimask.core.masking.followed import Known
from pimask.core.masking.masker import Masker, Reply
from pimask.core.restoring.restorer import stands_alone
from pimask.core.text.automaton import occurrences
from pimask.core.text.forms import Layer, unfold
from pimask.core.text.lexicon import Lexicon
from pimask.core.values import followable

_REPLIES, _REPLY_CHARACTERS = 256, 200_000
_MOST_FINDS = 500  # a text with more is a log, not an echo
_NOTICE = "[pimask withheld this text, because rule {number} ({id}) could not be checked on it in time.]"


@dataclass(slots=True)
class Text:
    source: str = field(repr=False)
    may_hold_placeholders: bool
    layer: Layer | None = None  # None until it is scanned under the current policy
    withheld: Problem | None = None
    withheld_by: str = ""  # the rule's key
    edits: list[Edit] | None = None  # None until it is rewritten
    delivered: bool = False


class TextCache:
    """Work that is cancelled is taken up by the next call."""

    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self.texts: dict[int, Text] = {}
        self._replies: deque[tuple[Reply, int]] = deque(maxlen=_REPLIES)  # each with the last text before it

    def use(self, masker: Masker) -> None:
        self.masker = masker
        for text in self.texts.values():
            text.edits = None
            if text.withheld is None or text.withheld_by not in masker.ranking.active:
                text.layer = text.withheld = None

    def hold(self, new: Mapping[int, tuple[str, bool]], drop: Iterable[int] = ()) -> None:
        for number in drop:
            self.texts.pop(number, None)
        self.texts.update((number, Text(*text)) for number, text in new.items())

    def mask(self, checkpoint: Checkpoint = lambda: None) -> dict[int, str]:
        """The masked form of each text that the caller does not have yet. `delivered` says that it got them."""
        for text in self.texts.values():
            if text.layer is None:
                self._scan(text, checkpoint)
        new = [text.layer for text in self.texts.values() if text.layer and text.edits is None]
        if made_up := self._made_up(new):
            self.masker.excuse(new, made_up)
        self.masker.learn(new)
        while stale := self._stale(self.masker.followed.news()):
            for text, layer in stale:
                checkpoint()
                text.edits = self.masker.rewrite(layer)
                text.delivered = False
        return {
            number: apply(text.layer.text, text.edits or ())
            for number, text in self.texts.items()
            if not text.delivered and text.layer
        }

    def delivered(self, masked: Mapping[int, str]) -> None:
        for number in masked:
            self.texts[number].delivered = True

    def note_reply(self, text: str) -> None:
        self._replies.append((self.masker.note_reply(text), max(self.texts, default=0)))
        while sum(len(reply.words) for reply, _ in self._replies) > _REPLY_CHARACTERS:
            self._replies.popleft()

    def _made_up(self, roots: list[Layer]) -> dict[str, frozenset[str]]:
        """New finds that a recent reply had first, at a place where no rule knew them, such as an edit's new text."""
        layers = [layer for root in roots for layer in root.walk() if layer.spans] if self._replies else []
        if sum(len(layer.spans) for layer in layers) > _MOST_FINDS:
            return {}
        values = {layer.text[start:end] for layer in layers for start, end, _ in layer.spans}
        made_up = {}
        for value in (value for value in values if value not in self.masker.ledger.by_value and followable(value)):
            for reply, horizon in self._replies:
                if any(stands_alone(reply.words, at, at + len(value)) for at in occurrences(value, reply.words)):
                    before = (text for number, text in self.texts.items() if number <= horizon)
                    if not any(value in layer.text for text in before if text.layer for layer in text.layer.walk()):
                        made_up[value] = reply.rules
                    break
        return made_up

    def _scan(self, text: Text, checkpoint: Checkpoint) -> None:
        try:
            text.layer = self.masker.scan(text.source, text.may_hold_placeholders, checkpoint)
        except Unscannable as failure:
            text.withheld, text.withheld_by, rule = failure.problem, failure.rule.key, failure.rule
            text.layer = unfold(_NOTICE.format(number=rule.number, id=rule.id[:40]))

    def _stale(self, news: Lexicon[Known]) -> list[tuple[Text, Layer]]:
        if news:
            for text in self.texts.values():
                if text.layer and text.edits is not None and any(news.find(layer) for layer in text.layer.walk()):
                    text.edits = None
        return [(text, text.layer) for text in self.texts.values() if text.layer and text.edits is None]
