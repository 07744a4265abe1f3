"""Programs, their members and assets, and who may do what."""
