"""How the timeline words outbox events."""

SENTENCES = {
    "ticket.opened": "opened {key} in {channel}",
    "outbox.retried": "retried sending ({kind})",
    "outbox.discarded": "discarded something unsent ({kind})",
    "outbox.insisted": "sent our verdict to the platform again",
}
