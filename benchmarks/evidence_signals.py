"""How well each signal tells valid reports from invalid ones, and how often valid ones cite missing code.

    python -m benchmarks.evidence_signals CORPUS/web [--clone CURL]

Exits with 1 if the signals that have a weight are not exactly those that separate the two.
"""

import argparse
import csv
import gzip
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path

from triage.evidence.citing import citations_in
from triage.evidence.signals import BURST_HOURS, WEIGHTS, Claims, Kind, Policy, code_signals, signals_of
from triage.evidence.trees.index import index_build
from triage.evidence.trees.lookup import open_tree
from triage.evidence.verifying import verify

# The corpus has no program's policy. These are classes that programs commonly exclude.
EXCLUDED = [
    "self-XSS",
    "clickjacking",
    "SPF",
    "DMARC",
    "rate limit",
    "rate limiting",
    "missing header",
    "security headers",
    "HSTS",
    "version disclosure",
    "logout CSRF",
    "login CSRF",
    "content spoofing",
    "text injection",
    "tabnabbing",
    "autocomplete",
    "user enumeration",
    "username enumeration",
    "password policy",
    "secure flag",
    "HttpOnly",
    "best practice",
]
CONTRADICTED = (Kind.PROOF, Kind.NO_EVIDENCE)
"""They separate web reports, but `benchmarks.priority` finds that they say nothing in the contests."""
NEAR_DAYS = 120
CODE = (Kind.CODE_FOUND, Kind.CODE_OLDER, Kind.CODE_MISSING)
MOST_ACCUSED = 0.05


@dataclass
class Case:
    program: str
    split: str
    day: date
    claims: Claims
    valid: bool
    slop: bool
    kinds: set[str] = field(default_factory=set)


def cases_in(corpus: Path) -> list[Case]:
    with (corpus / "outcomes.csv").open() as file:
        outcomes = {(row["program"], row["id"]): row for row in csv.DictReader(file)}
    cases = []
    for path in sorted(corpus.glob("*/*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        # For its scope, a program gets every asset that its reports were filed under.
        policy = Policy({row["asset"] for row in rows if row.get("asset")}, EXCLUDED)
        filed = defaultdict(list)
        for row in rows:
            at = datetime.fromisoformat(row["created_at"])
            filed[row["reporter"] or row["id"]].append(at)
            recent = sum(
                at - other < timedelta(hours=BURST_HOURS) for other in filed[row["reporter"] or row["id"]]
            )
            outcome = outcomes.get((row["program"], row["id"]), {"state": "", "slop": "0"})
            valid, slop = outcome["state"] == "resolved", outcome["slop"] == "1"
            if valid or slop or outcome["state"] in {"not-applicable", "spam"}:
                severity, weakness = (row.get("severity") or "").lower(), row.get("weakness") or ""
                claims = Claims(row["title"], row["body"] or "", severity, weakness=weakness, recent=recent)
                kinds = {str(found.kind) for found in signals_of(claims, policy)}
                cases.append(Case(row["program"], path.parent.name, at.date(), claims, valid, slop, kinds))
    return cases


def odds(cases: list[Case], kind: str) -> tuple[float, float, float]:
    """The Mantel-Haenszel odds ratio of being valid, within programs, and its 95% interval."""
    tables: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for case in cases:
        tables[case.program][2 * (kind not in case.kinds) + (not case.valid)] += 1
    terms = [
        (a * d / n, b * c / n, (a + d) / n, (b + c) / n)
        for a, b, c, d in tables.values()
        if (n := a + b + c + d)
    ]
    for_, against = sum(term[0] for term in terms), sum(term[1] for term in terms)
    if not (for_ and against):
        return math.nan, 0, math.inf
    variance = sum(
        p * r / (2 * for_**2) + (p * s + q * r) / (2 * for_ * against) + q * s / (2 * against**2)
        for r, s, p, q in terms
    )
    ratio, spread = for_ / against, math.exp(1.96 * math.sqrt(variance))
    return ratio, ratio / spread, ratio * spread


def rates(cases: list[Case], kind: str) -> str:
    groups = (
        [case for case in cases if case.valid],
        [case for case in cases if not case.valid],
        [case for case in cases if case.slop],
    )
    counts = [(sum(kind in case.kinds for case in group), len(group)) for group in groups]
    return " | ".join(f"{hits}/{total} ({hits / max(total, 1):.1%})" for hits, total in counts)


def judge(kind: str, *samples: list[Case]) -> bool:
    """Print a signal's row. It separates if the first sample is sure and no other one disagrees."""
    ratios = [odds(sample, kind) for sample in samples]
    _, low, high = ratios[0]
    direction = (low > 1) - (high < 1)
    if kind in CONTRADICTED or any(not (ratio - 1) * direction > 0 for ratio, _, _ in ratios):
        direction = 0
    weight = WEIGHTS.get(kind, 1.0)
    shown = " | ".join("{:.2f} ({:.2f}-{:.2f})".format(*ratio) for ratio in ratios)
    right = (weight > 1) - (weight < 1) == direction
    everything = [case for sample in samples for case in sample]
    print(f"| {kind} | {rates(everything, kind)} | {shown} | {weight}{'' if right else ' WRONG'} |")
    return right


def checked(cases: list[Case], index: Path, root: Path, ref: str = "") -> list[Case]:
    index_build(index, root, ref, seconds=math.inf)
    with open_tree(index) as tree:
        assert tree is not None
        verdicts = [verify(citations_in(case.claims.title, case.claims.body), tree) for case in cases]
    return [
        replace(case, kinds={found.kind for found in code_signals(marks)})
        for case, marks in zip(cases, verdicts, strict=True)
    ]


def git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True, text=True).stdout


def measure_code(cases: list[Case], clone: Path, folder: Path) -> bool:
    """`clone` has a tag for each release."""
    tags = git(clone, "tag", "--sort=creatordate", "--format=%(creatordate:short) %(refname:short)")
    releases = {tag[11:]: date.fromisoformat(tag[:10]) for tag in tags.splitlines()}
    latest = defaultdict(list)
    for case in cases:
        ages = [
            (age, tag) for tag, day in releases.items() if 0 <= (age := (case.day - day).days) <= NEAR_DAYS
        ]
        if ages:
            latest[min(ages)[1]].append(case)
    then, alone = [], []
    for tag, group in latest.items():
        then += checked(group, folder / "history", clone, tag)
        git(
            clone,
            "clone",
            "--quiet",
            "--depth=1",
            "--branch",
            tag,
            clone.resolve().as_uri(),
            str(folder / tag),
        )
        alone += checked(group, folder / "alone", folder / tag)
    print(f"\ncurl reports up to {NEAR_DAYS} days after a release, against the history until then")
    print("| Signal | Valid | Invalid | Slop | Odds ratio | Weight |")
    right = [judge(kind, then) for kind in CODE]
    print("The same, against that release alone")
    right.append(judge(Kind.CODE_ABSENT, alone))

    # This sets no weight: a later tree knows which reports led to a fix.
    print(f"\nAll curl reports, against the whole history: {', '.join(releases)}")
    everything = checked(cases, folder / "history", clone)
    for kind in CODE:
        print(f"| {kind} | {rates(everything, kind)} |")
    accused = [Kind.CODE_MISSING in case.kinds for case in everything if case.valid]
    print(f"Valid reports with a “not found”: {sum(accused) / len(accused):.1%} (limit: {MOST_ACCUSED:.0%})")
    return all(right) and sum(accused) < MOST_ACCUSED * len(accused)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder with outcomes.csv, train/ and dev/")
    parser.add_argument("--clone", type=Path, help="a git clone of curl, with a tag for each release")
    options = parser.parse_args()
    cases = cases_in(options.corpus)
    splits = [[case for case in cases if case.split == split] for split in ("train", "dev")]
    print("| Signal | Valid | Invalid | Slop | Odds ratio, train | Odds ratio, dev | Weight |")
    right = [judge(kind, *splits) for kind in Kind.values if not kind.startswith("code_")]
    if options.clone:
        with tempfile.TemporaryDirectory() as folder:
            curl = [case for case in cases if case.program == "curl"]
            right.append(measure_code(curl, options.clone, Path(folder)))
    return 0 if all(right) else 1


if __name__ == "__main__":
    raise SystemExit(main())
