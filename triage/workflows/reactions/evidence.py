from triage.findings.change import Change


def react(change: Change) -> None:
    """Not built yet."""
