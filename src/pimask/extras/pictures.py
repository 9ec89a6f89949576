"""Opens an image as plain pixels, paints over parts of it, and writes it again. Runs in the finder's process only.

What is sent is always written from the pixels that were read. So metadata, later frames and whatever transparency hides
cannot leave.
"""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageOps, ImageStat

from pimask.extras.compressing import Original, compress
from pimask.extras.model import Refusal

MAX_MEGAPIXELS = 40
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
_PAINT = (255, 0, 255)  # This stands out in light and dark themes alike.


@dataclass(frozen=True)
class Picture:
    pixels: Image.Image
    original: Original
    is_animated: bool


def decode(content: bytes) -> Picture:
    """The first frame, upright and opaque."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:  # Only the header has been read so far.
            raise Image.DecompressionBombError
        original = Original.of(image, content)
        is_animated = original.kind != "JPEG" and getattr(image, "is_animated", False)
        return Picture(_opaque(ImageOps.exif_transpose(image)), original, is_animated)
    except Image.DecompressionBombError:
        raise Refusal("IMAGE_PIXELS", str(MAX_MEGAPIXELS)) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise Refusal("IMAGE_UNREADABLE") from None


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Converting would clip 16 bits of grey, and not scale them.
        image = image.convert("I").point(lambda level: level / 256)
    layer = image.convert("RGBA")
    alpha = layer.getchannel("A")
    # Light text on a transparent ground would vanish on white.
    is_light = alpha.getbbox() is not None and ImageStat.Stat(layer.convert("L"), alpha).mean[0] > 160
    pixels = Image.new("RGB", image.size, "black" if is_light else "white")
    pixels.paste(layer, mask=alpha)
    return pixels


def paint(picture: Picture, polygons: Iterable[Sequence[float]]) -> tuple[str, bytes]:
    """Returns the media type and the bytes of the picture, with each polygon filled."""
    pixels = picture.pixels.copy()
    pen = ImageDraw.Draw(pixels)
    for polygon in polygons:
        pen.polygon(list(polygon), fill=_PAINT)
    return compress(pixels, picture.original)
