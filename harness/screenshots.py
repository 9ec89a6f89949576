"""Renders text as a screenshot, and says whether the ink of a value is gone from a copy of it."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

from PIL import Image, ImageChops, ImageDraw, ImageFont


class Screenshot:
    def __init__(
        self,
        lines: Sequence[str],
        font: str | None = None,
        size: int = 18,
        theme: tuple[str, str] = ("#e0e0e0", "#1e1e1e"),
        canvas: tuple[int, int] | None = None,
    ) -> None:
        """`theme` is the colour of the text and that of the ground. Without a font's path, Pillow's own is used."""
        self._font = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
        self._lines, self._step, self._theme = lines, round(size * 1.35), theme
        fitted = (round(max(map(self._font.getlength, lines))) + 24, self._step * len(lines) + 24)
        self.image = Image.new("RGB", canvas or fitted, theme[1])
        pen = ImageDraw.Draw(self.image)
        for row, line in enumerate(lines):
            pen.text((12, 12 + row * self._step), line, theme[0], self._font)

    def encoded(self, kind: str = "PNG", **options: Any) -> bytes:
        self.image.save(buffer := io.BytesIO(), kind, **options)
        return buffer.getvalue()

    def left_of(self, text: str, copy: bytes) -> float:
        """The share of a text's characters whose ink is mostly unchanged in the copy, where the text first stands."""
        row, line = next((row, line) for row, line in enumerate(self._lines) if text in line)
        change = ImageChops.difference(self.image, Image.open(io.BytesIO(copy)).convert("RGB"))
        ink = ImageChops.difference(self.image, Image.new("RGB", self.image.size, self._theme[1]))
        places = [line.index(text) + index for index, character in enumerate(text) if character != " "]
        left = 0
        for at in places:
            start, end = (12 + round(self._font.getlength(line[:index])) for index in (at, at + 1))
            box = (start, 12 + row * self._step, end, 12 + (row + 1) * self._step)
            pixels = zip(_strongest(ink.crop(box)), _strongest(change.crop(box)), strict=True)
            unchanged = [changed < 40 for inked, changed in pixels if inked > 50]
            left += 2 * sum(unchanged) > len(unchanged)
        return left / len(places)


def _strongest(image: Image.Image) -> bytes:
    red, green, blue = image.split()
    return ImageChops.lighter(red, ImageChops.lighter(green, blue)).tobytes()
