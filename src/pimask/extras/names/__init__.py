"""Finds people's names in free text with a named-entity model that runs on this machine."""
