"""Our own JSON shape, signed as Standard Webhooks describes."""
