"""Tables, splits, awards and the ledger."""
