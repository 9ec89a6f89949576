"""Puts off compiling a module's patterns until they are used, since the first request needs few of them."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Fetch a method of the compiled pattern, and keep it, so that later calls go straight to it."""
        if name.startswith("_"):
            raise AttributeError(name)
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. The result has a pattern's methods, but cannot be passed to the functions of `re`."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))
