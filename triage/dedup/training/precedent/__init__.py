"""Training and replaying precedent."""
