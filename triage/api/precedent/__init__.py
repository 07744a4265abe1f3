"""Precedent, and the undecided findings that are like a rejected one."""
