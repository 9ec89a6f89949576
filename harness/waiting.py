"""Waiting for what sends no event."""

from __future__ import annotations

import time
from collections.abc import Callable

PATIENCE = 120.0  # seconds after which a wait counts as a hang


def eventually(holds: Callable[[], object]) -> bool:
    give_up = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > give_up:
            return False
        time.sleep(0.05)
    return True
