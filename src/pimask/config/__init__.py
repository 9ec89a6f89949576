"""This package compiles config files of four formats into one Policy.

It works on bytes and touches no file itself. `formats` lists the formats, and `merge` joins what their parsers give.
"""

from pimask.config.merge import build_policy

__all__ = ["build_policy"]
