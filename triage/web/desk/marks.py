"""What a row of the queue says under its title. A mark earns its place by telling the page's rows apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.utils import timezone

from triage.findings.queue.listing import Row
from triage.findings.states import UNDECIDED, Severity, State, severity_rank
from triage.web.templatetags.ui import CLAIM_TONES, SEVERITY_TONES, STATE_TONES, ago, counted, due
from triage.workflows.filters import DUE_SOON

COMMON_SHARE = 0.25
FEWEST_COMMON = 4
# Deadlines by how far off they are, the nearest first. A near one then stands out in an old backlog.
LATE = {"just missed": timedelta(days=1), "overdue": timedelta(days=7), "long overdue": timedelta.max}
COMING = {"imminent": timedelta(hours=4), "due soon": DUE_SOON}
# The row has other marks for these.
_SHOWN_OTHERWISE = {"severity", "deadline", "critical", "reporters"}


@dataclass(frozen=True)
class Mark:
    kind: str
    """Marks of one kind count as the same, whatever their text."""
    text: str = ""
    tone: str = ""
    icon: str = ""
    label: str = ""
    """What it means, where the icon or the text alone would not say."""
    shape: str = ""
    """Its CSS classes. A `reason` is left out when it is common, and a `time` ends the line."""
    scale: str = ""
    step: int = 0
    """Its place on that scale, the most pressing being 0."""


@dataclass(frozen=True)
class Marked:
    rows: list[tuple[Row, list[Mark]]]
    shared: list[Mark]
    """Those that every row would have, said once above them instead."""
    shows_owners: bool


def marked(rows: Sequence[Row]) -> Marked:
    now = timezone.now()
    marks = [[*_severity(row), *_facts(row), *_reasons(row), _time(row, now)] for row in rows]
    common = _common([mark for own in marks for mark in own], len(rows))
    shared = [
        mark
        for mark in (marks[0] if marks else ())
        if mark.kind in common and all(mark in own for own in marks)
    ]
    telling = [_telling([mark for mark in own if mark not in shared], common) for own in marks]
    owners = {row.head.owner_id for row in rows}
    return Marked(list(zip(rows, telling, strict=True)), shared, len(rows) < FEWEST_COMMON or len(owners) > 1)


def _common(marks: Sequence[Mark], rows: int) -> set[str]:
    """More pressing marks count towards a lesser one, which so never has colour where they have none."""
    counts = Counter(mark.kind for mark in marks)
    scaled = {mark.kind: mark for mark in marks if mark.scale}.values()
    above = {
        mark.kind: sum(
            counts[each.kind] for each in scaled if each.scale == mark.scale and each.step < mark.step
        )
        for mark in scaled
    }
    counts.update(above)
    return {kind for kind, count in counts.items() if count >= FEWEST_COMMON and count > COMMON_SHARE * rows}


def _telling(marks: list[Mark], common: set[str]) -> list[Mark]:
    """A common mark loses its colour, but for our own rating of critical. There is room for one reason."""
    reason = next((mark for mark in marks if mark.shape == "reason" and mark.kind not in common), None)
    return [
        replace(mark, tone="") if mark.kind in common - {Severity.CRITICAL} else mark
        for mark in marks
        if mark.shape != "reason" or mark is reason
    ]


def _severity(row: Row) -> Iterator[Mark]:
    rated, claimed, urgent = row.head.severity, row.claimed_severity, row.most_urgent
    alarms = [each["text"] for each in urgent.priority_reasons if each["key"] == "critical"]
    if rated:
        yield Mark(rated, rated.capitalize(), SEVERITY_TONES.get(rated, ""), shape="badge")
    if alarms and urgent.needs_attention and rated != Severity.CRITICAL:
        yield Mark(alarms[0], alarms[0], "red", shape="claim truncate", scale="claim")
    elif claimed and not rated and row.head.state in UNDECIDED:
        text, label = f"{claimed.capitalize()}?", "Claimed by the reporter"
        step = len(Severity) - severity_rank(claimed)
        yield Mark(
            text, text, CLAIM_TONES.get(claimed, ""), label=label, shape="claim", scale="claim", step=step
        )


def _facts(row: Row) -> Iterator[Mark]:
    head = row.head
    if head.state != State.NEW:
        yield Mark(head.state, head.get_state_display(), STATE_TONES.get(head.state, ""), shape="badge dot")
    if counted_already := row.is_stack and row.waiting_count > 1:
        yield Mark("stack", f"about {counted(row.waiting_count, 'report')}")
    elif not row.target:
        yield Mark("reference", head.reference)
    if row.target:
        yield Mark("repeat", f"like {row.target.reference}")
    if head.embargoed:
        yield Mark("embargo", "", "purple", "lock", "Under embargo")
    if row.regression_of:
        yield Mark("regression", "", "orange", "rotate-ccw", "Possible regression")
    if head.report_count > 1 and not row.is_stack:
        yield Mark("reports", f"{head.report_count:,}", "", "copy", "Reports")
    if head.unconfirmed_count and not counted_already:
        yield Mark("links", f"{head.unconfirmed_count:,}", "amber", "link", "Links to check")
    if row.flag_count:
        yield Mark("flags", f"{row.flag_count:,}", "orange", "flag", "Flags")


def _reasons(row: Row) -> list[Mark]:
    """What moved its priority, strongest first."""
    urgent = row.most_urgent
    reasons = urgent.priority_reasons if urgent.needs_attention else []
    moved = [each for each in reasons if each["factor"] != 1 and each["key"] not in _SHOWN_OTHERWISE]
    moved.sort(key=lambda each: min(each["factor"], 1 / (each["factor"] or 1)))
    texts = [f"{'↑' if each['factor'] > 1 else '↓'} {each['text']}" for each in moved]
    return [Mark(text, text, shape="reason") for text in texts]


def _time(row: Row, now: datetime) -> Mark:
    due_at = row.due_at
    if due_at is None:
        return Mark("age", ago(row.head.submitted_at), shape="time")
    steps, tone = (LATE, "red") if due_at < now else (COMING, "amber")
    for step, (kind, most) in enumerate(steps.items()):
        if abs(due_at - now) < most:
            return Mark(kind, due(due_at), tone, shape="time", scale=tone, step=step)
    return Mark("due", due(due_at), shape="time")
