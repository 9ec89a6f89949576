"""Which hosts a tool call names, and whether a value may go there."""

from pimask.core.destinations.entries import valid_destination
from pimask.core.destinations.reach import Reach
from pimask.core.destinations.tools import reach_of
from pimask.core.destinations.verdict import Verdict, judge

__all__ = ["Reach", "Verdict", "judge", "reach_of", "valid_destination"]
