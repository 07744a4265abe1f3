"""Each labelled stream as a backlog, from `ingest` to an empty queue: how many screens a bug costs."""

from argparse import Namespace
from collections import Counter

from benchmarks.corpus import Row, stream, streams
from benchmarks.figures import show
from benchmarks.freshness import first_stack
from benchmarks.reviewer import Reviewer
from benchmarks.sites import ingest, installed, ready, ways
from tests.support.installation import Installation


def _clear(site: Installation, rows: list[Row]) -> Counter[str]:
    site.configure()
    ready(site)
    ingest(site, rows)
    labels = {row["id"]: row["family"] for row in rows}
    with site.api("lead") as api:
        reviewer = Reviewer(api, {line["report_id"]: labels[line["external_id"]] for line in site.export()})
        while stack := first_stack(site, api):
            reviewer.settle(stack)
        left = api.get("queue/").raise_for_status().json()["counts"]
    if left["team"] or left["held"]:
        raise SystemExit(f"No stack is left, but the queue is not empty: {left}")
    _check_findings(site, labels, reviewer.findings)
    return reviewer.counts + Counter(reports=len(rows), bugs=len(reviewer.findings))


def _check_findings(site: Installation, labels: dict[str, str | None], findings: dict[str, int]) -> None:
    """Few screens are worth nothing unless each bug has ended as one finding, with no stranger in it."""
    bugs = {finding: bug for bug, finding in findings.items()}
    for line in site.export():
        bug = labels[line["external_id"]]
        if bugs.get(line["finding"]) != bug or line["state"] != ("accepted" if bug else "informative"):
            raise SystemExit(f"Report {line['external_id']} ended in F-{line['finding']}, {line['state']}.")


def _show(label: str, n: Counter[str], target: str = "") -> None:
    per_bug = f"{n['screens'] / n['bugs']:.2f} a bug" if n["bugs"] else "no labels"
    show(f"{label}: {n['reports']:,} reports, {n['bugs']} bugs, {n['screens']} screens", per_bug, target)
    show("  Rows on those screens, nearby ones included", f"{n['rows']:,}")
    show("  Screens for a bug already accepted; those not offering it", f"{n['repeats']}; {n['searches']}")
    show("  Screens of unjudged reports only; their rows", f"{n['unjudged_screens']}; {n['unjudged_rows']:,}")


def run(options: Namespace) -> None:
    for name in ways(options):
        total: Counter[str] = Counter()
        for path in reversed(streams(options.corpus)):
            with installed(name) as way:
                counts = _clear(way.site, stream(path))
            _show(path.name.split(".")[0], counts)
            total += counts
        _show(f"All, {way.name}", total, "1.5")
