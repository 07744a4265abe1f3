"""Reads reports with their outcomes, and asks for precedent on each as it arrives."""

import csv
import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from triage.common.errors import BadInput
from triage.dedup.precedent import Case, Exclusion, Precedent, Verdict, precedent_for

LATE = 25
_STATES = {
    "resolved": Verdict(True),
    "informative": Verdict(False, "informative"),
    "not-applicable": Verdict(False, "not_applicable"),
    "spam": Verdict(False, "spam"),
}
_RATINGS = {"-H": Verdict(True, severity="high"), "-M": Verdict(True, severity="medium")}


class Outcome(NamedTuple):
    title: str
    body: str
    verdict: Verdict | None
    """None for a duplicate, which may repeat a valid or an invalid report, and if it is not known."""


def read_outcomes(folder: Path) -> dict[str, list[Outcome]]:
    """By program. Web streams have outcomes.csv beside their folder, and others are taken for contests."""
    paths = sorted(folder.glob("*.jsonl.gz"))
    if not paths:
        raise BadInput(f"{folder} holds no .jsonl.gz streams.")
    states = {}
    if (table := folder.parent / "outcomes.csv").exists():
        with table.open(encoding="utf-8", newline="") as lines:
            states = {(row["program"], row["id"]): row["state"] for row in csv.DictReader(lines)}
    return {path.name.split(".")[0]: list(_stream(path, states)) for path in paths}


def _stream(path: Path, states: dict[tuple[str, str], str]) -> Iterator[Outcome]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if not states:
                verdict = _RATINGS.get((row["family"] or "")[-2:], Verdict(False, "not_applicable"))
                yield Outcome(row["title"], row["body"] or "", verdict)
            # The others are advisories, which maintainers wrote after their verdict.
            elif row["id"].isdigit():
                state = states.get((row["program"], row["id"]), "")
                yield Outcome(row["title"], row["body"] or "", _STATES.get(state))


def replay(
    claims: Sequence[bytes],
    verdicts: Sequence[Verdict | None],
    exclusions: Sequence[Exclusion] = (),
    *,
    late: int = LATE,
    bar: float | None = None,
) -> Iterator[tuple[Precedent, Verdict]]:
    """For each report that has a verdict, what was offered and that verdict. A case's id is its place."""
    cases: list[Case] = []
    for at, (claim, verdict) in enumerate(zip(claims, verdicts, strict=True)):
        if (past := at - late - 1) >= 0 and (known := verdicts[past]):
            cases.insert(0, Case(past, claims[past], known))
        if verdict:
            yield precedent_for([claim], cases, exclusions, bar=bar), verdict
