"""Applying a program's TOML file. Each area has its keys and one function that applies them."""
