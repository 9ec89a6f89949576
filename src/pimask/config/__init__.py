"""Four config formats, compiled to one Policy. Nothing here reads or writes a file."""

from pimask.config.merge import build_policy

__all__ = ["build_policy"]
