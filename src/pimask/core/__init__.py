"""Masking and restoring, with no files, no clock, no randomness and no Pi.

Each part may import those after it: `masking`, `restoring`, `placeholders`, `finding` and `text`. The modules beside
them hold the types that all parts share.
"""
