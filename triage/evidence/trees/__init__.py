"""Source trees: reading a folder or a git clone into an index, and looking things up in it. No Django."""
