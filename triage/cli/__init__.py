"""Commands that run without Django."""
