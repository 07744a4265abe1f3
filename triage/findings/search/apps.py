from importlib import import_module

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "triage.findings.search"

    def ready(self) -> None:
        import_module(f"{self.name}.packing")  # Every connection needs its function, the first too.
