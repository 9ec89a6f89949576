"""The checks on a tool call: what its command would do with a value, and where that value would go."""
