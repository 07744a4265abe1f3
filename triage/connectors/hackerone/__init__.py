"""HackerOne."""
