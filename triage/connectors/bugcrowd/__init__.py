"""Bugcrowd."""
