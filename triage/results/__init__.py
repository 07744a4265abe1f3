"""The figures that a program can publish. They count every finding, and describe only the disclosed ones."""
