"""Measures the preset `personal` on invented databases, as real clients print them."""
