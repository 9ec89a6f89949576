"""Masking, restoring and the guards, with no files and no Pi."""
