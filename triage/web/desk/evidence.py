"""What the checks made of a report, and which of it a reviewer should know before reading."""

from collections import Counter
from typing import Any

from django.utils.text import Truncator

from triage.evidence.models import Check, Signal
from triage.evidence.signals import SHOWN, WEIGHTS
from triage.evidence.verifying import Status
from triage.findings.models import Report

CITATION_MARKS = {
    Status.MISSING: ("Not found", "red"),
    Status.ABSENT: ("Not in this revision", "amber"),
    Status.OLDER: ("Only in an older revision", "amber"),
    Status.FOUND: ("Found", "green"),
}


def _title(citation: dict[str, Any]) -> str:
    line = " ".join(citation["cited"].split())
    return f"“{Truncator(line).chars(70)}”" if citation["kind"] == "snippet" else line


def evidence_of(report: Report) -> dict[str, Any]:
    check = Check.objects.filter(report=report).first()
    citations = [
        citation | {"label": label, "tone": tone, "title": _title(citation)}
        for status, (label, tone) in CITATION_MARKS.items()
        for citation in (check.citations if check else ())
        if citation["status"] == status
    ]
    signals: list[dict[str, Any]] = [
        {"signal": signal, "weight": WEIGHTS.get(signal.kind)}
        for signal in Signal.objects.filter(report=report, kind__in=SHOWN)
    ]
    counts = Counter((citation["label"], citation["tone"]) for citation in citations)
    unfound = [citation for citation in citations if citation["status"] != Status.FOUND]
    return {
        "check": check,
        "signals": signals,
        "citations": citations,
        "counts": counts.items(),
        "doubtful_citations": unfound,
        "doubts": [f"Cited code {citation['label'].lower()}" for citation in unfound[:1]]
        + [item["signal"].get_kind_display() for item in signals],
    }
