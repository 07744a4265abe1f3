"""Bounty Triage. Each sub-package has one job; docs/architecture.md gives their order."""

from triage import moved

moved.install()
