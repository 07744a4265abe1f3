"""Other services, faked on loopback."""
