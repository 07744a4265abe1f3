"""Source trees and excluded classes."""

from triage.findings.change import Change
from triage.workflows.configuring.section import Section


class Keys(Section):
    """Not built yet."""


def apply(change: Change, keys: Keys) -> list[str]:
    return []
