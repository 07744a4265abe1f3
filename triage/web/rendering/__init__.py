"""Hostile text to HTML in which every character can be read and none can act."""
