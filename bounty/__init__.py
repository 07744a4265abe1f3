"""The Django project: settings, URLs and the Celery app."""

from bounty.celery import app as celery_app

__all__ = ["celery_app"]
