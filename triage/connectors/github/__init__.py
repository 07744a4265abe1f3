"""GitHub private vulnerability reports."""
