"""A finding's events, notes and conversations as one story, in a fixed number of queries."""

import pkgutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.db.models import QuerySet

import triage.web
from triage.findings.merging import merged_ids
from triage.findings.models import Event, Finding, Flag, Message, Report
from triage.findings.states import State
from triage.findings.wording import fill
from triage.programs.models import User

DEPTH = 12
MOST_CHANGES = 5
# Replies this close together were written by one decision.
ONE_DECISION = timedelta(seconds=5)
_LABELS = {
    "state": dict(State.choices),
    "kind": dict(Flag.Kind.choices),
    "disposition": dict(Report.Disposition.choices),
}
_SAID = {"note.added": "Added a note", "reply.added": "Replied", "message.received": "A message arrived"}


@dataclass
class Entry:
    """One event or message, or a run of like ones."""

    items: list[Any]
    sentence: str = ""

    @property
    def first(self) -> Any:
        return self.items[0]

    @property
    def at(self) -> datetime:
        return self.items[-1].created_at


@cache
def _sentences() -> dict[str, str]:
    """Each area words its own events, in its `history` module."""
    areas = (module.name for module in pkgutil.iter_modules(triage.web.__path__) if module.ispkg)
    names = (name for area in areas if find_spec(name := f"triage.web.{area}.history"))
    return {action: text for name in names for action, text in import_module(name).SENTENCES.items()}


def _word(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(map(str, value))
    label = _LABELS.get(key, {}).get(str(value))
    return label.lower() if label else str(value)


def _told(events: QuerySet[Event], sentences: dict[str, str], most: int) -> tuple[list[Entry], bool]:
    """The latest events as entries, and whether there are more."""
    latest = list(events.filter(action__in=sentences).select_related("actor").order_by("-pk")[: most + 1])
    entries = [
        Entry([event], fill(sentences[event.action], {k: _word(k, v) for k, v in event.data.items()}))
        for event in reversed(latest[:most])
    ]
    return entries, len(latest) > most


def changes_since(user: User, finding: Finding, event_id: int) -> list[Entry]:
    events = Event.objects.visible_to(user).filter(finding=finding, pk__gt=event_id)
    return _told(events, _sentences() | _SAID, MOST_CHANGES)[0]


def timeline(user: User, finding: Finding, report: Report, depth: int) -> tuple[list[Entry], bool]:
    """The latest `depth` of each kind, so that no flood hides a note, and whether there are earlier ones."""
    entries, more = _told(Event.objects.visible_to(user).filter(finding=finding), _sentences(), depth)
    messages = Message.objects.visible_to(user).order_by("-created_at", "-pk").values_list("pk", flat=True)
    others = messages.filter(report__finding=finding).exclude(report=report)
    ids: list[int] = []
    for kind in (
        messages.filter(finding__in=merged_ids(finding)),
        messages.filter(report=report),
        others.filter(kind=Message.Kind.REPLY),
        others.exclude(kind=Message.Kind.REPLY),
    ):
        latest = list(kind[: depth + 1])
        ids += reversed(latest[:depth])
        more = more or len(latest) > depth
    loaded = Message.objects.select_related("author", "report__reporter").defer("report__body").in_bulk(ids)
    entries += [Entry([loaded[pk]]) for pk in ids]
    runs: list[Entry] = []
    for entry in sorted(entries, key=lambda entry: entry.at):
        if run := next((run for run in runs[-3:] if _alike(run, entry, report)), None):
            run.items += entry.items
        else:
            runs.append(entry)
    return runs, more


def _alike(run: Entry, entry: Entry, report: Report) -> bool:
    a, b = run.items[-1], entry.first
    if run.sentence != entry.sentence or None in (a.report_id, b.report_id) or a.report_id == b.report_id:
        return False
    if entry.sentence:
        return a.actor_id == b.actor_id and a.reason == b.reason
    replies = a.kind == b.kind == Message.Kind.REPLY and report.pk not in (a.report_id, b.report_id)
    return replies and a.author_id == b.author_id and entry.at - run.at < ONE_DECISION
