"""Reports, the findings they are grouped into, and their history."""
