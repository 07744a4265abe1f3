"""Named reasons for rejecting, of which a program's exclusions are some."""
