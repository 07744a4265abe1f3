"""One folder per platform or service; deliveries and the outbox."""
