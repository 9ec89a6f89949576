"""Writes pixels as an image file that is no larger than the one they came from. Runs in the finder's process only.

An original has passed whatever limits Pi knows of, so a copy that is no larger passes them too. Only readability ranks
higher than that size, and only the providers' limits rank higher than readability.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageChops, JpegImagePlugin

MOST_BYTES = 3_500_000  # Pi resizes to 4.5 MiB of base64, to stay below Anthropic's 5 MB.
LONGEST_SIDE = 8000  # Anthropic takes no more. Pi resizes to 2,000 unless the user or the model's profile says so.
SMALL = 16_000  # A copy of this many bytes is not worth any loss.

_QUALITIES = (85, 70, 55, 40, 25, 10)
_MOST_COLOURS = 16_384  # With more, an image is photographic. A palette would suit it badly, and take minutes to find.
_BLOCK, _MOST_CHANGE = 8, 12  # No square of about a letter's size may change by more, of 255 levels of brightness.

Options = dict[str, Any]  # for `Image.save`


@dataclass(frozen=True)
class Original:
    """How the file that the pixels came from was written."""

    size: int
    kind: str  # Pillow's name for the format
    options: Options  # those that come nearest to its own

    @staticmethod
    def of(image: Image.Image, content: bytes) -> Original:
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            # Pixels that have been through these tables lose almost nothing by going through them again.
            tables = [table for _, table in sorted(image.quantization.items())]
            sampling = JpegImagePlugin.get_sampling(image)
            return Original(len(content), "JPEG", {"qtables": tables, "subsampling": sampling})
        if image.format == "WEBP":
            return Original(len(content), "WEBP", {"lossless": b"VP8L" in content, "quality": 95})
        return Original(len(content), "PNG", {})


def compress(pixels: Image.Image, original: Original) -> tuple[str, bytes]:
    """Returns the media type and the bytes of the best copy that is small enough, or else of the smallest good one."""
    wanted = min(max(original.size, SMALL), MOST_BYTES)
    scale = min(1.0, LONGEST_SIDE / max(pixels.size))
    while True:
        size = (max(1, round(pixels.width * scale)), max(1, round(pixels.height * scale)))
        scaled = pixels.resize(size, Image.Resampling.LANCZOS)
        smallest: tuple[str, bytes] | None = None
        for kind, content in _copies(scaled, original):
            if smallest is None or (len(content) < len(smallest[1]) and _is_readable(content, scaled)):
                smallest = f"image/{kind.lower()}", content
                if len(content) <= wanted:
                    return smallest
        assert smallest
        if len(smallest[1]) <= MOST_BYTES:
            return smallest
        scale *= 0.9 * (MOST_BYTES / len(smallest[1])) ** 0.5


def _copies(pixels: Image.Image, original: Original) -> Iterator[tuple[str, bytes]]:
    """The best comes first, and is as good as the original."""
    yield _saved(pixels, original.kind, **original.options)
    if original.kind == "PNG" and pixels.getcolors(_MOST_COLOURS):
        for colours in (256, 16, 4):
            # The palette is made from these pixels. The original's could tell what has been painted over.
            yield _saved(pixels.quantize(colours, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE), "PNG")
    for quality in _QUALITIES:
        yield _saved(pixels, "WEBP" if original.kind == "WEBP" else "JPEG", quality=quality)


def _saved(image: Image.Image, kind: str, **options: Any) -> tuple[str, bytes]:
    try:
        image.save(file := io.BytesIO(), kind, optimize=kind == "JPEG", **options)
    except OSError:  # To optimize, Pillow needs the whole file in a buffer that is too small for a very noisy image.
        image.save(file := io.BytesIO(), kind, **options)
    return kind, file.getvalue()


def _is_readable(content: bytes, pixels: Image.Image) -> bool:
    change = ImageChops.difference(Image.open(io.BytesIO(content)).convert("L"), pixels.convert("L"))
    return not any(change.reduce(_BLOCK).histogram()[_MOST_CHANGE + 1 :])
