"""Tasks, leases and locks: how processes share work without racing. It knows nothing of what the work is."""
