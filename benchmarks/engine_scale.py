"""The engine alone in one large program: the cost of a match, recall, memory and reloading."""

import resource
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

from benchmarks.corpus import Row, varied
from benchmarks.figures import milliseconds, percentile, show
from triage.dedup.engine import Engine, Features, Search
from triage.dedup.features import extract
from triage.dedup.types import Document

PROBES = 400
AWKWARD = (
    "word ",
    "a",
    "/a",
    "a.",
    "(",
    "`a",
    "query ",
    "at a.b ",
    "#1 a\n",
    "x.c:1 ",
    "https://a",
    "?a=",
    "aB",
    " ",
)


def _document(row: Row) -> Document:
    return Document(
        row["id"], row["title"], row["body"], row["reporter"], row.get("weakness"), row.get("asset")
    )


def _store(rows: Iterator[Row], path: Path, size: int) -> list[Row]:
    """Writes the features of all but some duplicates, spread through the stream, which are returned."""
    seen, probes, due = set(), [], 0
    with path.open("wb") as file:
        for number, row in enumerate(rows):
            due += number % max(1, size // PROBES) == 0 and due < 3
            if due and row["family"] and row["family"] in seen:
                due -= 1
                probes.append(row)
                continue
            seen.add(row["family"])
            for field in (extract(_document(row)).to_bytes(), (row["family"] or row["id"]).encode()):
                file.write(len(field).to_bytes(4) + field)
    return probes


def _stored(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while length := file.read(4):
            yield file.read(int.from_bytes(length))


def _measure(path: Path, probes: list[Row]) -> dict[str, float]:
    """In a fresh process, as after a restart. Times are CPU time."""
    started, engine, fields = time.process_time(), Engine(), _stored(path)
    for data, group in zip(fields, fields, strict=True):
        engine.add(Features.from_bytes(data), group=group.decode(), confirmed=True)
    engine.match(engine.extract(_document(probes[0])))
    loading, costs, found, found_exhaustively = time.process_time() - started, [], [], []
    for row in probes:
        started = time.process_time()
        features = engine.extract(_document(row))
        found.append(
            row["family"] in [candidate.group for candidate in engine.match(features).candidates[:5]]
        )
        costs.append(time.process_time() - started)
        candidates = engine.match(features, search=Search(exhaustive=True)).candidates[:5]
        found_exhaustively.append(row["family"] in [candidate.group for candidate in candidates])
    return {
        "loading": loading,
        "p95": percentile(costs, 0.95),
        "recall": mean(found),
        "exhaustive": mean(found_exhaustively),
        "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def _program(corpus: Path, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        path = Path(folder, "features")
        return fresh.submit(_measure, path, _store(varied(corpus, size), path, size)).result()


def _slowest_extraction(length: int) -> float:
    costs = []
    for unit in AWKWARD:
        started = time.process_time()
        extract(Document("1", "", unit * (length // len(unit))))
        costs.append(time.process_time() - started)
    return max(costs)


def run(options: Namespace) -> None:
    for length in (10_000, 40_000, 1_000_000):
        show(
            f"Slowest of {len(AWKWARD)} awkward texts of {length:,} characters",
            milliseconds(_slowest_extraction(length)),
        )
    size = options.size
    small, large = _program(options.corpus, size // 10), _program(options.corpus, size)
    show(f"Matching one report among {size // 10:,}, p95", milliseconds(small["p95"]))
    show(f"Matching one report among {size:,}, p95", milliseconds(large["p95"]), "under 250 ms")
    show("The second over the first", f"{large['p95'] / small['p95']:.1f}", "at most 3")
    show(
        "recall@5; with exhaustive search", f"{large['recall']:.3f}; {large['exhaustive']:.3f}", "within 0.02"
    )
    show("Peak memory", f"{large['gigabytes']:.2f} GB", "under 2 GB")
    show("From stored features to the first match", f"{large['loading']:.1f} s", "within 30 s")
