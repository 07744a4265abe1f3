"""The leads' figures. Each is the count of a set of rows that can be listed too."""
