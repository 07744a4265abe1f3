"""The screen on which a stack gets its one verdict."""
