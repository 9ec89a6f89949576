"""Decides what stands in for each value, and keeps the pairs of one conversation."""
