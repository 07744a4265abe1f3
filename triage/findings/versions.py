"""Refusing a write that rests on something which has moved since its author saw it."""

from collections.abc import Iterable, Mapping

from triage.common.errors import BadInput, Stale
from triage.findings.models import Finding, Report
from triage.programs.ids import MAX_ID
from triage.programs.models import Program, User

MOST_NAMED = 5
Seen = Mapping[str, str]
"""By reference, such as F-3 or R-12, the version that a person was shown."""


def version_of(row: Finding | Report) -> str:
    """A report's version covers its text and its finding, so load that with it."""
    if isinstance(row, Finding):
        return str(row.version)
    return f"{row.revision}.{row.finding_id}.{row.finding.version if row.finding else 0}"


def versions_of(rows: Iterable[Finding | Report]) -> dict[str, str]:
    return {row.reference: version_of(row) for row in rows}


def require_unchanged(*, user: User, program: Program, seen: Seen) -> None:
    """Call under the program's lock. The refusal says what became of each row that has moved."""
    ids: dict[str, list[int]] = {"F": [], "R": []}
    for reference in seen:
        kind, _, number = reference.partition("-")
        if kind not in ids or not (number.isascii() and number.isdigit() and len(number) < len(str(MAX_ID))):
            raise BadInput("A version is named by a reference such as F-3 or R-12.")
        ids[kind].append(int(number))
    findings = Finding.objects.visible_to(user).within(program).filter(pk__in=ids["F"])
    reports = Report.objects.visible_to(user).within(program).filter(pk__in=ids["R"])
    rows: list[Finding | Report] = [*findings, *reports.select_related("finding").defer("body")]
    now = {row.reference: row for row in rows}
    moved = [name for name, version in seen.items() if name not in now or version_of(now[name]) != version]
    if moved:
        told = list(dict.fromkeys(_difference(name, now.get(name), seen[name]) for name in moved))
        more = f" And {len(told) - MOST_NAMED} more." if len(told) > MOST_NAMED else ""
        raise Stale(f"{' '.join(told[:MOST_NAMED])}{more} Check what is new, then try again.")


def _difference(reference: str, row: Finding | Report | None, seen: str) -> str:
    if row is None:
        return f"{reference} is no longer there."
    if isinstance(row, Report):
        revision, _, place = seen.partition(".")
        if revision != str(row.revision) or row.finding is None:
            return f"{row} was edited while you had it open."
        if place.partition(".")[0] != str(row.finding_id):
            return f"Reports have moved to {row.finding}, which is {_verdict(row.finding)}."
        row = row.finding
    return f"Someone changed {row} while you had it open: it is now {_verdict(row)}."


def _verdict(finding: Finding) -> str:
    if finding.merged_into_id:
        return f"merged into F-{finding.merged_into_id}"
    return f"“{finding.get_state_display().lower()}”" + (f", {finding.severity}" if finding.severity else "")
