"""One conversation: the hook handlers and the slash commands."""
