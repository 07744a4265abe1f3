"""A report's signals and citations. The page has checked that the report is visible."""

from collections import Counter
from typing import Any

from django import template
from django.utils.text import Truncator

from triage.evidence.checks import WEIGHTS
from triage.evidence.models import Check, Signal
from triage.evidence.signals import Kind
from triage.evidence.verifying import Status
from triage.findings.models import Report

register = template.Library()

GOOD = frozenset({Kind.STEPS, Kind.EXCHANGE, Kind.PROOF, Kind.CODE_FOUND})
MARKS = {
    Status.MISSING: ("Not found", "red"),
    Status.ABSENT: ("Not in this revision", "amber"),
    Status.OLDER: ("Only in an older revision", "amber"),
    Status.FOUND: ("Found", "green"),
}


def _title(citation: dict[str, Any]) -> str:
    line = " ".join(citation["cited"].split())
    return f"“{Truncator(line).chars(70)}”" if citation["kind"] == "snippet" else line


@register.inclusion_tag("evidence/report.html", takes_context=True)
def evidence_report(context: template.Context, report: Report) -> dict[str, Any]:
    check = Check.objects.filter(report=report).first()
    citations = [
        citation | {"label": label, "tone": tone, "title": _title(citation)}
        for status, (label, tone) in MARKS.items()
        for citation in (check.citations if check else ())
        if citation["status"] == status
    ]
    signals = [
        {"signal": signal, "good": signal.kind in GOOD, "weight": WEIGHTS.get(signal.kind)}
        for signal in Signal.objects.filter(report=report).exclude(kind__startswith="code_")
    ]
    counts = Counter((citation["label"], citation["tone"]) for citation in citations)
    shared = {name: context.get(name) for name in ("program", "can")}
    return shared | {
        "report": report,
        "check": check,
        "signals": signals,
        "citations": citations,
        "counts": counts.items(),
    }
