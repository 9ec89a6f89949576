"""This package turns placeholders back into values, in a whole text or in one that is still arriving."""
