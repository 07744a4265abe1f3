"""The matching engine: reports in, matches out. It knows nothing of Django."""
