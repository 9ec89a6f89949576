"""This module tells the user which packages of the fast path are missing, and how to add them."""

from __future__ import annotations

from importlib.util import find_spec

_PACKAGES = {"re2": "google-re2", "ahocorasick_rs": "ahocorasick-rs"}


def advice() -> str | None:
    """Return what to do about a missing package, or None if both are there. The text holds no path."""
    missing = [package for module, package in _PACKAGES.items() if not find_spec(module)]
    if not missing:
        return None
    commands = " and ".join(f"`pip install --only-binary :all: {package}`" for package in missing)
    return f"Scans are slower without {' and '.join(missing)}. In pimask's Python, try {commands}."
