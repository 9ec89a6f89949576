"""Reads shell commands without running them, and writes values into them as data."""

from pimask.core.shell.placing import place
from pimask.core.shell.quoting import Unquotable

__all__ = ["Unquotable", "place"]
