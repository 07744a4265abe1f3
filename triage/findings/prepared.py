"""Reads that run for every report of a flood, whose SQL takes Django longer to build than to run.

Only the SQL is kept, never a row, so nothing can go stale.
"""

from collections.abc import Callable, Collection, Hashable
from copy import copy
from functools import lru_cache, wraps
from typing import Any, Protocol, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

MAX_IDS = 32
_STEP = 8
_STAND_IN = 2**62

_Rows_co = TypeVar("_Rows_co", bound=QuerySet[Any, Any], covariant=True)
_Rows = TypeVar("_Rows", bound=QuerySet[Any, Any])


class Read(Protocol[_Rows_co]):
    def __call__(self, ids: Collection[int], /, *constants: Hashable) -> _Rows_co: ...


def prepared(build: Callable[..., _Rows]) -> Read[_Rows]:
    """Compile `build(ids, *constants)` once for each number of ids. Iterate the result; never refine it.

    Longer lists are padded with repeats to a few lengths, so that the database keeps few plans.
    """

    @lru_cache(maxsize=256)
    def template(count: int, *constants: Hashable) -> tuple[Any, Any, str, tuple[Any, ...]]:
        rows = build([_STAND_IN + place for place in range(count)], *constants)
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        return rows, compiler, sql, tuple(params)

    @wraps(build)
    def read(ids: Collection[int], /, *constants: Hashable) -> _Rows:
        if not 0 < len(ids) <= MAX_IDS:
            return build(list(ids), *constants)
        padded = list(ids)
        if len(padded) > _STEP // 2:
            padded += padded[-1:] * (-len(padded) % _STEP)
        rows, compiler, sql, params = template(len(padded), *constants)
        real = dict(enumerate(padded, _STAND_IN))
        values = tuple(real.get(value, value) if isinstance(value, int) else value for value in params)
        rows, compiler = rows.all(), copy(compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]  # Each thread has its own.
        compiler.as_sql = lambda *_, **__: (sql, values)
        rows.query.get_compiler = lambda *_, **__: compiler
        return rows

    return read
