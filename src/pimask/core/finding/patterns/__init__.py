"""Users' patterns, which are written for JavaScript's `new RegExp`."""

from .errors import PatternError, Runaway
from .matcher import FAST_PATH, Matcher
from .pattern import Pattern, compile_pattern

__all__ = ["FAST_PATH", "Matcher", "Pattern", "PatternError", "Runaway", "compile_pattern"]
