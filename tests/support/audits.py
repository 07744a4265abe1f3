"""Audits, and what resembles them, set up by hand so that no test rests on the engine's judgement."""

from datetime import timedelta

from tests.support.cast import START
from triage.findings.models import Finding, Match, Stack
from triage.workflows import duplicates
from triage.workflows.audits import set_predating

AUDIT = "spring-audit"
EARLIER = START - timedelta(days=30)


def item(cast, **fields):
    """A known issue that is dated before the reports, but recorded now."""
    defaults = {"known_issue": True, "platform": AUDIT, "reporter": None, "submitted_at": EARLIER}
    return cast.submit(**defaults | fields)


def join(cast, report, finding):
    duplicates.merge(actor=cast.lead, finding_id=report.finding_id, into_id=finding.pk)
    for row in (report, finding):
        row.refresh_from_db()
    return report


def resembles(report, other, probability=0.7):
    Match.objects.update_or_create(report=report, other=other, defaults={"probability": probability})
    return report


def stacked(target, *reports):
    stack = Stack.objects.create(program=target.program, target=target.pk)
    Finding.objects.filter(pk__in=[target.pk, *(each.finding_id for each in reports)]).update(stack=stack)


def predate(cast, **given):
    defaults = {"actor": cast.lead, "name": AUDIT, "reason": "Delivered before the launch."}
    return set_predating(program_id=cast.program.pk, **defaults | given)
