"""This package decides which finds count, follows their values, and rewrites the texts of a request."""
