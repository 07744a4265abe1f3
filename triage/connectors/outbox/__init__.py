"""Everything that leaves, written in the transaction that caused it."""
