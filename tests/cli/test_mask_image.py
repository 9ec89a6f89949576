import json

from harness.invented import GITHUB_TOKEN
from harness.screenshots import Screenshot


def test_mask_takes_an_image(pimask, home):
    screen = Screenshot([f"pushing with {GITHUB_TOKEN}"])

    result = json.loads(pimask("mask", "--json", "-o", "copy.png", stdin=screen.encoded()).stdout)

    copy = (home.project / "copy.png").read_bytes()
    assert (screen.left_of(GITHUB_TOKEN, copy), screen.left_of("pushing with", copy)) == (0, 1)
    assert (result["mimeType"], len(result["masked"])) == ("image/png", 1)
    assert "exists" in pimask("mask", "-o", "copy.png", stdin=screen.encoded(), code=1).stderr
    assert "IMAGE_UNREADABLE" in pimask("mask", stdin=screen.encoded()[:200], code=1).stderr
