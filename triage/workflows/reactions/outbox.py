from triage.connectors.outbox.news import news_queue
from triage.connectors.outbox.write_back import write_back_queue
from triage.findings.change import Change


def react(change: Change) -> None:
    if not change.quiet:
        write_back_queue(change)
    news_queue(change)
