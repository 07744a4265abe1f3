"""The stacking engine alone, from stored features: the time and memory for a flood and for a huge backlog."""

import resource
import tempfile
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import varied
from benchmarks.figures import show
from triage.dedup import stacking
from triage.dedup.engine import Engine, Features
from triage.dedup.types import Document

TARGETS = {1_285: ("5 s", ""), 20_000: ("120 s", "1 GB")}
FIELDS = ("id", "title", "body", "reporter", "weakness", "asset")


class Cost(NamedTuple):
    """In seconds of CPU time, and gigabytes."""

    stacking: float
    restacking: float
    memory: float


def _store(corpus: Path, size: int, folder: Path) -> list[Path]:
    engine, paths = Engine(), [folder / str(number) for number in range(size)]
    for path, row in zip(paths, varied(corpus, size), strict=True):
        path.write_bytes(engine.extract(Document(*map(row.get, FIELDS))).to_bytes())
    return paths


def measure(paths: list[Path]) -> Cost:
    """A worker imports and loads the models once, so a backlog of two does that before the clock starts."""
    stacking.Backlog([Features.from_bytes(path.read_bytes()) for path in paths[:2]])
    started = time.process_time()
    backlog = stacking.Backlog([Features.from_bytes(path.read_bytes()) for path in paths])
    groups = {str(number): stacking.Group(str(number), (str(number),)) for number in range(1, len(paths) + 1)}
    largest = backlog.stacks(list(groups.values()))[0]
    stacked = time.process_time()
    verdict = replace(groups[largest.groups[0]], reports=tuple(largest.reports), decided=True)
    backlog.stacks([verdict, *(group for name, group in groups.items() if name not in largest.fit)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return Cost(stacked - started, time.process_time() - stacked, peak)


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = _store(options.corpus, max(TARGETS), Path(folder))
        for size, (seconds, memory) in TARGETS.items():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                cost = fresh.submit(measure, paths[:size]).result()
            show(f"Stacking {size:,} reports from stored features", f"{cost.stacking:.1f} s", seconds)
            show("Again after a verdict", f"{cost.restacking:.1f} s")
            show("Peak memory of the process", f"{cost.memory:.2f} GB", memory)
