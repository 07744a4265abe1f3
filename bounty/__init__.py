"""The Django project: settings, URLs and the Celery app."""

import gc

from bounty.celery import app as celery_app

__all__ = ["celery_app"]

# Starting up and building queries make many objects and little garbage. At the default of 700, the
# collector spends a large share of that time looking at them.
gc.set_threshold(50_000)
