"""Each config format, compiled to the one Policy."""
