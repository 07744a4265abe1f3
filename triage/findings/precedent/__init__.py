"""How the program decided the same kind of claim before, and which undecided reports make it too."""
