"""Stacks: the backlog gathered bug by bug, so that each takes one screen and one verdict."""
