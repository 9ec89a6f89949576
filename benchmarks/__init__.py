"""Measurements of speed, of detection and of whole jobs. The page that gives a figure also gives its command."""
