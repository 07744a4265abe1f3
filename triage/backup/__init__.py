"""Copying a whole installation to one file and back, between any two databases."""
