"""Actions that span the packages above, one transaction each, and the Celery tasks."""
