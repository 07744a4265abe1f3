"""Decisions that were made on a platform, recorded here as quiet changes."""
