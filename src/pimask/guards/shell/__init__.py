"""Reads shell commands without running them, and writes values into them as data."""

from pimask.guards.shell.placing import place
from pimask.guards.shell.quoting import Unquotable

__all__ = ["Unquotable", "place"]
