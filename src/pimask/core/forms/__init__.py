"""Other forms that a value takes. A view is the decoded text, with the way back for edits made in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pimask.core.edits import Edit
from pimask.core.forms.blocks import block_views
from pimask.core.forms.escapes import ESCAPES, escape_view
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
    inner: list[Layer] = field(default_factory=list)
    spans: list[tuple[int, int, str]] = field(default_factory=list)  # start, end, the rule's key
    kept: list[tuple[int, int]] = field(default_factory=list)  # placeholders, in text that is masked already
    _addresses: list[tuple[str, int]] | None = field(default=None, repr=False)

    @property
    def addresses(self) -> list[tuple[str, int]]:
        if self._addresses is None:
            self._addresses = addresses(self.text)
        return self._addresses

    def walk(self) -> Iterator[Layer]:
        yield self
        for layer in self.inner:
            yield from layer.walk()


def unfold(text: str, view: View | None = None) -> Layer:
    """The text with every form in it decoded, nested ones too."""
    root = Layer(text, view)
    seen = {text}
    level = [root]
    for depth in range(MAX_DEPTH):
        parents, level = level, []
        for parent in parents:
            for found in _views(parent, depth):
                if found.text not in seen or not found.kind.startswith("escape"):
                    seen.add(found.text)
                    parent.inner.append(Layer(found.text, found))
            level += parent.inner
        if not level:
            break
    return root


def _views(layer: Layer, depth: int) -> Iterator[View]:
    kind = layer.view.kind if layer.view else ""
    for escape in ESCAPES:
        allowed = depth < _MAX_MIXED or kind == escape.kind or not kind.startswith("escape")
        if allowed and (view := escape_view(layer.text, escape)):
            yield view
    yield from block_views(layer.text)
