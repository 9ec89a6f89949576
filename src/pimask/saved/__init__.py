"""The formats in which a conversation is kept: its entries in Pi's session file, and what it hands to other Pis."""
