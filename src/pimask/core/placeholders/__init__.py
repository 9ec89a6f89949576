"""This package decides which placeholder each value gets, and keeps the pairs of one conversation."""
