"""Released names that have moved, or were taken out. They still import from where they were.

The product itself never uses an old name. Paths are relative to `triage`.
"""

import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, Protocol, TypeVar

MODULES: dict[str, str] = {}
"""A module that is gone, and the one that holds its names, but for those in `NAMES`."""

NAMES: dict[str, str] = {
    "workflows.configuring.section.under": "common.errors.under",
    "findings.prepared.Read": "moved.Read",
    "findings.prepared.prepared": "moved.prepared",
    "findings.routing.roster.assets_in": "moved.assets_in",
    "connectors.bugcrowd.connector.BUGCROWD": "connectors.bugcrowd.connector.CONNECTOR",
    "connectors.github.connector.GITHUB": "connectors.github.connector.CONNECTOR",
    "connectors.hackerone.connector.HACKERONE": "connectors.hackerone.connector.CONNECTOR",
    "connectors.intigriti.connector.INTIGRITI": "connectors.intigriti.connector.CONNECTOR",
    "connectors.options.OPTIONS": "connectors.registry.OPTIONS",
    "connectors.options.takes_webhooks": "connectors.registry.takes_webhooks",
    "connectors.yeswehack.connector.YESWEHACK": "connectors.yeswehack.connector.CONNECTOR",
}
"""One name of a module, and where it is now. What the product no longer needs is defined below."""


def _find(module: str, name: str) -> Any:
    if target := NAMES.get(f"{module}.{name}"):
        module, _, name = target.rpartition(".")
    elif module in MODULES and not name.startswith("__"):
        module = MODULES[module]
    else:
        raise AttributeError(f"module 'triage.{module}' has no attribute {name!r}")
    return getattr(import_module(f"triage.{module}"), name)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_find, self.name.removeprefix("triage."))


class _Finder:
    def __init__(self) -> None:
        self.old = {f"triage.{name}" for name in [*MODULES, *(name.rpartition(".")[0] for name in NAMES)]}

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in self.old:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # A folder that holds only old bytecode has no origin.
            return ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())


_Rows_co = TypeVar("_Rows_co", covariant=True)


class Read(Protocol[_Rows_co]):
    def __call__(self, ids: Collection[int], /, *constants: Any) -> _Rows_co: ...


def prepared(build: Callable[..., _Rows_co]) -> Read[_Rows_co]:
    return lambda ids, *constants: build(list(ids), *constants)


def assets_in(program_ids: Collection[int]) -> Any:
    return import_module("triage.programs.models").Asset.objects.filter(program__in=program_ids)
