"""Precedent beside what is being decided, and “Others like this” after a rejection."""
