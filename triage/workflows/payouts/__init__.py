"""What people do with money. Amounts come as typed, and are read under the lock, in the program's currency."""
