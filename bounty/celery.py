"""The Celery app. `serve` starts its workers; `celery -A bounty worker` does too."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bounty.settings")

app = Celery("bounty")
app.config_from_object("django.conf:settings", namespace="CELERY")
