"""Works out which hosts a tool call names, and whether a value may go there. It only reads text, and never connects."""

from pimask.guards.destinations.entries import entry_for, valid_destination
from pimask.guards.destinations.issuers import reach_for_issuer
from pimask.guards.destinations.reach import Reach
from pimask.guards.destinations.tools import reach_of
from pimask.guards.destinations.verdict import Verdict, judge

__all__ = ["Reach", "Verdict", "entry_for", "judge", "reach_for_issuer", "reach_of", "valid_destination"]
