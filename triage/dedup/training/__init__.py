"""Trains the shipped model: `python -m triage.dedup.training CORPUS`."""
