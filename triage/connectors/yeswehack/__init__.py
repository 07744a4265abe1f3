"""YesWeHack, for saved API replies only."""
