import io

import pytest
from PIL import Image

from pimask.extras import pictures
from pimask.extras.model import Refusal


def encoded(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def copy_of(content, polygons=()):
    return pictures.paint(pictures.decode(content), polygons)[1]


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "at the office"
    copy = copy_of(encoded(Image.new("RGB", (40, 20)), "JPEG", exif=exif, comment="at the office") + b"at the office")
    assert b"office" not in copy
    assert Image.open(io.BytesIO(copy)).size == (20, 40)


def test_neither_paint_nor_transparency_lets_anything_through():
    copies = set()
    for hidden in (0, 200):
        image = Image.new("RGBA", (20, 20), (hidden, 0, 0, 0))
        image.putpixel((5, 5), (0, hidden // 4, 0, 255))
        copies.add(copy_of(encoded(image), [[2, 2, 8, 2, 8, 8, 2, 8]]))
    assert len(copies) == 1


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"%PDF-1.7", "IMAGE_UNREADABLE"),
        (encoded(Image.effect_noise((64, 64), 50))[:500], "IMAGE_UNREADABLE"),
        (encoded(Image.new("1", (7000, 7000))), "IMAGE_PIXELS"),
    ],
    ids=["document", "cut", "huge"],
)
def test_what_cannot_be_read_is_refused(content, code):
    with pytest.raises(Refusal, match=code):
        pictures.decode(content)
