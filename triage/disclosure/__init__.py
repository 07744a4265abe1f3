"""Impacts, fixes, CVE ids and advisories."""
