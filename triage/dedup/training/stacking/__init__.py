"""Trains the models that stack a backlog."""
