"""An audit is the known issues that one source brought. It has that source's name, and no row of its own."""
