"""Benchmarks: `make bench`. docs/performance.md has the figures and the method."""
