"""Celery: Redis if there is one, else Kombu's filesystem transport in the data folder."""

from typing import Any

from bounty.home import OWNER_ONLY
from bounty.settings.environment import HOME, address, parsed, text

CELERY_BROKER_URL = text("REDIS_URL", "filesystem://localhost")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if CELERY_BROKER_URL == "filesystem://localhost":
    _spool = HOME / "queue"
    _spool.mkdir(mode=OWNER_ONLY, exist_ok=True)
    CELERY_BROKER_TRANSPORT = "bounty.spool:Transport"
    # Its workers acknowledge only between polls, so any limit on prefetching would stall them.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_spool),
        "data_folder_out": str(_spool),
        "polling_interval": 0.1,
    }
else:
    parsed("REDIS_URL", lambda url: address(url, "redis", "rediss"), "look like redis://host:6379/0")
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 3, "socket_timeout": 10, "max_retries": 1}

CELERY_IMPORTS = ["triage.workflows.tasks"]
CELERY_TASK_DEFAULT_QUEUE = "general"
CELERY_TASK_QUEUES = {
    name: {"exchange": name, "routing_key": name} for name in ("general", "matching", "network")
}
CELERY_TASK_ROUTES = {
    "matching.*": {"queue": "matching"},
    "outbox.*": {"queue": "network"},
    "polling.*": {"queue": "network"},
}
# Celery would reconnect to the database for every task. `bounty.celery` does so only when it must.
CELERY_DB_REUSE_MAX = 10**9
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # In memory: every entry is a sweep, so no history is needed.
