"""Panels, dialogs and messages, as plain data."""
