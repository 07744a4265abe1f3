"""When each piece of work is due."""
