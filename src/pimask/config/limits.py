"""This module holds the limits on a config's size, which keep a huge file from stalling the engine."""

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 32
MAX_RULES = 10_000
MAX_PROTECTER_CHARACTERS = 8192
# A file reports at most this many problems, since one mistake may be repeated in every rule.
MAX_PROBLEMS = 100
MAX_GLOBS = 100  # in one rule's `files` or `fields`
