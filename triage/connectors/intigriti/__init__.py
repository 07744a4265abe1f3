"""Intigriti."""
