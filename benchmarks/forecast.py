"""How often the likely final cost holds the outcome, in contests that are replayed by their labels."""

import json
import os
import tempfile
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import django

from benchmarks.corpus import Row, judged, stream, streams
from benchmarks.figures import show
from triage.findings.states import severity_rank
from triage.payouts.estimate import SEVERITIES, OpenStack, Range, Repeats, Verdict, estimate, typical_claim

if TYPE_CHECKING:
    from benchmarks.replay import Moment

TABLE = {"critical": 50_000_00, "high": 10_000_00, "medium": 2_500_00, "low": 500_00}
"""In cents, under a policy that pays each bug once."""
POINTS = (0.1, 0.25, 0.5, 0.75)
Rows = Mapping[str, Row]


def _replay(path: Path, output: Path, home: str) -> None:
    """In a process of its own: the queue's order needs Django's models, though never a database."""
    os.environ.update(DJANGO_SETTINGS_MODULE="bounty.settings", BOUNTY_HOME=home)
    django.setup()
    from benchmarks.replay import ORDERS, Contest, Review

    contest = Contest(stream(path))
    output.write_text(json.dumps({order: list(Review(contest, order).moments()) for order in ORDERS}))


def _profile(rows: Rows, reports: Iterable[str]) -> tuple[set[str], str]:
    own = [rows[name] for name in reports]
    return {row["reporter"] for row in own}, typical_claim(row["severity"] or "" for row in own)


def _so_far(rows: Rows, moment: "Moment") -> tuple[int, int]:
    """The cost and the number of the bugs that are accepted."""
    severities = [severity for name in moment["decided"] if (severity := judged(rows[name]))]
    return sum(TABLE[severity] for severity in severities), len(severities)


def forecast_at(rows: Rows, moment: "Moment") -> tuple[Range, Range] | None:
    """The final cost and the number of bugs, from what the product would know at that moment."""
    verdicts = [Verdict(*_profile(rows, own), judged(rows[name])) for name, own in moment["decided"].items()]
    bounties, stacks = [TABLE.get(severity, 0) for severity in SEVERITIES], []
    for stack in moment["stacks"]:
        target, reports = stack["target"], [name for own in stack["findings"] for name in own]
        repeats = Repeats.NOTHING if not target else Repeats.PAID if judged(rows[target]) else Repeats.UNPAID
        stacks.append(OpenStack(*_profile(rows, reports), bounties, repeats))
    added, (cost, bugs) = estimate(verdicts, stacks, {}), _so_far(rows, moment)
    return (added.cost.plus(cost), added.bugs.plus(bugs)) if added.cost and added.bugs else None


def by_claims(rows: Rows, moment: "Moment") -> int:
    """What `open_costs` gives: each undecided finding at the average cost of its highest claim so far."""

    def claim(reports: Sequence[str]) -> str:
        return max((rows[name]["severity"] or "" for name in reports), key=severity_rank)

    costs = defaultdict(list)
    for name, own in moment["decided"].items():
        costs[claim(own)].append(TABLE.get(judged(rows[name]), 0))
    waiting = Counter(claim(own) for stack in moment["stacks"] for own in stack["findings"])
    return _so_far(rows, moment)[0] + sum(
        count * (TABLE[claimed or "medium"] + sum(costs[claimed])) // (len(costs[claimed]) + 1)
        for claimed, count in waiting.items()
    )


class Trial(NamedTuple):
    cost: Range
    bugs: Range
    by_claims: int
    final_cost: int
    final_bugs: int


def _trial(rows: Rows, moments: Sequence["Moment"], point: float) -> Trial | None:
    moment = min(moments, key=lambda each: abs(each["decisions"] - point * moments[-1]["decisions"]))
    ranges = forecast_at(rows, moment)
    return ranges and Trial(*ranges, by_claims(rows, moment), *_so_far(rows, moments[-1]))


def _held(cases: Sequence[tuple[Range, int]]) -> str:
    held = sum(each.low <= final <= each.high for each, final in cases)
    above = sum(final > each.high for each, final in cases)
    width = median((each.high - each.low) / final for each, final in cases)
    error = median(abs(each.middle - final) / final for each, final in cases)
    return f"held {held} of {len(cases)} ({above} above), width {width:.0%}, middle off by {error:.0%}"


def _show(label: str, trials: Sequence[Trial | None]) -> None:
    """Widths and errors are medians, as shares of the outcome."""
    made = [trial for trial in trials if trial]
    show(label, f"too little decided in {len(trials) - len(made)} of {len(trials)}")
    if made:
        show("  Final cost", _held([(each.cost, each.final_cost) for each in made]))
        show("  Distinct valid bugs", _held([(each.bugs, each.final_bugs) for each in made]))
        error = median(abs(each.by_claims - each.final_cost) / each.final_cost for each in made)
        show("  Pricing each finding by its claim", f"off by {error:.0%}")


def run(options: Namespace) -> None:
    trials: dict[str, list[Trial | None]] = defaultdict(list)
    by_contest: dict[str, list[Trial | None]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory(prefix="bounty-bench-") as scratch,
        ProcessPoolExecutor(1, get_context("spawn")) as worker,
    ):
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for path in streams(options.corpus):
            rows, name = {row["id"]: row for row in stream(path)}, path.name.split(".")[0]
            if not any(map(judged, rows.values())):
                continue
            if not (kept := folder / f"{name}.json").exists():
                worker.submit(_replay, path, kept, scratch).result()
            for order, moments in json.loads(kept.read_text()).items():
                for point in POINTS:
                    trial = _trial(rows, moments, point)
                    trials[f"By {order}, after {point:.0%} of the decisions"].append(trial)
                    by_contest[name].append(trial)
    if not trials:
        raise SystemExit(f"No stream in {options.corpus} has a contest's verdicts.")
    for label, own in (by_contest | trials).items():
        _show(label, own)
    _show("All", [trial for own in trials.values() for trial in own])
