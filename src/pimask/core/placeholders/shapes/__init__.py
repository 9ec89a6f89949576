"""Invents text of the same kind as a value. Pinned vectors hold the output still."""
