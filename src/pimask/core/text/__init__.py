"""Reads a text in its encoded forms, and searches it for many strings at once. It knows nothing of rules."""
