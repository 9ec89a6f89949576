"""The texts and rules that the speed benchmark uses."""

from __future__ import annotations

import sysconfig
from functools import cache
from hashlib import blake2s
from pathlib import Path
from typing import Any, NamedTuple

VALUE = "wren-H4tB8nQ2vK6mX9cR3sL7"
RULES: list[dict[str, Any]] = [
    {"real": VALUE},
    {"real": "heronworks.net"},
    {"type": "regex", "pattern": r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?![\d.])"},
    {"type": "regex", "pattern": r"gatecode=(\S+)"},
]
EMAIL_RULES: list[dict[str, Any]] = [{"real": VALUE}, {"preset": "email"}]


class Row(NamedTuple):
    work: str
    figures: str
    target: str
    met: bool


@cache
def _library() -> str:
    root = Path(sysconfig.get_path("stdlib"))
    files = [path for path in sorted(root.rglob("*.py")) if not {"test", "site-packages"} & set(path.parts)]
    return "".join(path.read_text("utf-8", "replace") for path in files)


def source(size: int, page: int = 10_000) -> list[str]:
    """Pages of Python's standard library, without its tests."""
    text = _library() * (1 + size // len(_library()))
    return [text[start : start + page] for start in range(0, size, page)]


def secret(number: int) -> str:
    return "Zq" + blake2s(str(number).encode(), digest_size=10).hexdigest()


def customers(count: int) -> list[dict[str, Any]]:
    return [{"real": f"Client {number * 104729 % 10**8:08} Ltd"} for number in range(count)]


def access_log(count: int, second_octet: int) -> str:
    return "".join(f"10.{second_octet}.{n // 254}.{n % 254 + 1} - GET /status 200\n" for n in range(count))


def mail_addresses(first: int, count: int) -> str:
    """A column of distinct email addresses, of about 20 bytes a row."""
    return "".join(f"k{n * 7919 % 10**7:07}@co{n % 89}.test\n" for n in range(first, first + count))
