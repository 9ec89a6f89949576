"""Measures masking with no config on invented databases, as real clients print them."""
