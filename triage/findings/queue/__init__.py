"""Which findings a reviewer sees, and in what order."""
