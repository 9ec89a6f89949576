"""Walks JSON-like data. Its keys and its numbers are text too, since either can hold a value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*[1-9])?|-?[1-8][0-9]{15}")


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield key
            yield from texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A number stays a number for as long as JavaScript can hold it exactly."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {change(key): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if value is None or isinstance(value, bool) or (text := change(str(value))) == str(value):
        return value
    if not _EXACT_NUMBER.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)
