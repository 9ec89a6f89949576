"""Other forms that a value takes. A view is the decoded text, with the way back for edits made in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pimask.core.edits import Edit, apply
from pimask.core.text.forms.blocks import block_views
from pimask.core.text.forms.dumps import DumpView, dump_views
from pimask.core.text.forms.escapes import ESCAPES, escape_view
from pimask.core.text.forms.lists import list_view
from pimask.core.values import addresses

MAX_DEPTH = 4
_MAX_MIXED = 2  # deeper than this, only the same escape again or a block: the views would multiply


class View(Protocol):
    kind: str
    text: str

    def encode(self, edits: Sequence[Edit]) -> list[Edit]:
        """The same edits, made in the text that this view decodes."""


@dataclass(slots=True)
class Layer:
    """A text, what rules found in it, and its decoded forms."""

    text: str = field(repr=False)
    view: View | None = field(default=None, repr=False)
    depth: int = 0
    inner: list[Layer] = field(default_factory=list)
    spans: list[tuple[int, int, str]] = field(default_factory=list)  # start, end, the rule's key
    kept: list[tuple[int, int]] = field(default_factory=list)  # placeholders, in text that is masked already
    _addresses: list[tuple[str, int]] | None = field(default=None, repr=False)

    @property
    def takes_any_escape(self) -> bool:
        return self.depth < _MAX_MIXED or not (self.view and self.view.kind.startswith("escape"))

    @property
    def addresses(self) -> list[tuple[str, int]]:
        """Those that may not be in `spans`. In a log, a rule has usually found them all."""
        if self._addresses is None:
            text = self.text
            spans = [span for span in self.spans if span[1] - span[0] < 16 and text.count(".", span[0], span[1]) == 3]
            gaps = zip([0, *(span[1] for span in spans)], [*(span[0] for span in spans), len(text)], strict=True)
            rest = " ".join([text[start:end] for start, end in gaps])
            self._addresses = addresses(text) if not spans or addresses(rest) else []
        return self._addresses

    @property
    def without_echoes(self) -> str:
        """The text to search with patterns. Beside a dump's numbers they would take a row's piece for a whole value."""
        lines = (line for inner in self.inner if isinstance(inner.view, DumpView) for line in inner.view.lines)
        return _blanked(self.text, ((start + row.echo, end) for start, end, row in lines if row.echo))

    def walk(self) -> Iterator[Layer]:
        yield self
        for layer in self.inner:
            yield from layer.walk()


def unfold(text: str, view: View | None = None, depth: int = 0) -> Layer:
    """The text with every form in it decoded, nested ones too."""
    root = Layer(text, view, depth)
    seen = {text}
    level = [root]
    while level and level[0].depth < MAX_DEPTH:
        parents, level = level, []
        for parent in parents:
            for found in _views(parent):
                if found.text not in seen or not found.kind.startswith("escape"):
                    seen.add(found.text)
                    parent.inner.append(Layer(found.text, found, parent.depth + 1))
            level += parent.inner
    return root


def _views(layer: Layer) -> Iterator[View]:
    kind, text = layer.view.kind if layer.view else "", layer.text
    if dumps := dump_views(text):
        yield from dumps
        text = _blanked(text, ((start, end) for dump in dumps for start, end, row in dump.lines if row.certain))
    for escape in ESCAPES:
        if (layer.takes_any_escape or kind == escape.kind) and (view := escape_view(text, escape)):
            yield view
    if listed := list_view(text):
        yield listed
    yield from block_views(text)


def _blanked(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    return apply(text, (Edit(start, end, " " * (end - start), ()) for start, end in sorted(ranges)))
