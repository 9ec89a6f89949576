"""Checks a tool call before it runs: what its command would do with a value, and where that value would go."""
