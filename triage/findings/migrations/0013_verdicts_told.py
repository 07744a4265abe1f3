import re
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef
from django.db.models.functions import JSONArray
from django.utils import timezone

VALID = {"accepted", "fix_in_progress", "retest", "resolved"}
ACCEPTED = "Thank you, {reporter}. We have confirmed your report and rated it {severity}."


def _rated(template: str, body: str) -> re.Match[str] | None:
    """Finds the severity in an acceptance that follows the template."""
    before, placeholder, after = template.partition("{severity}")
    shapes = (".*?".join(map(re.escape, re.split(r"\{\w+\}", part))) for part in (before, after))
    return re.fullmatch("(none|low|medium|high|critical)".join(shapes), body, re.S) if placeholder else None


def _describe(reply: Any, template: str) -> None:
    report, finding = reply.report, reply.report.finding
    rated = _rated(template, reply.body) if reply.verdict == "accepted" else None
    reply.severity = rated[1] if rated else ""
    unsent = not (reply.sent_at or reply.cancelled_at)
    # Typed text cannot be told from a template's, so what may yet be sent keeps its words.
    if not (rated or reply.verdict.startswith("duplicate")) and (unsent or reply.verdict == "needs_info"):
        name = rf"(?<!\w){re.escape(report.reporter.handle)}(?!\w)" if report.reporter else "(?!)"
        reply.wording = re.sub(name, "{reporter}", reply.body)
    holds = reply.verdict == report.verdict_told or (
        reply.verdict == "accepted" and report.verdict_told in VALID
    )
    if unsent and not holds:
        reply.cancelled_at = timezone.now()
    elif unsent and reply.verdict == "accepted":
        reply.severity = finding.severity
        if rated:
            reply.body = reply.body[: rated.start(1)] + finding.severity + reply.body[rated.end(1) :]


def fill(apps: Any, _editor: Any) -> None:
    events, messages, reports, templates = (
        apps.get_model("findings", name).objects for name in ("Event", "Message", "Report", "ReplyTemplate")
    )
    accepted = dict(templates.filter(key="accepted").values_list("program", "text"))
    for data in events.filter(action="reply.added").values_list("data", flat=True).iterator():
        if data.get("verdict"):
            reply = messages.select_related("report__finding", "report__reporter").get(pk=data["message"])
            reply.verdict = data["verdict"]
            _describe(reply, accepted.get(reply.program_id, ACCEPTED))
            reply.save()

    told = messages.filter(report=OuterRef("pk"), verdict=OuterRef("verdict_told"), cancelled_at=None)
    reports.exclude(verdict_told="").filter(~Exists(told)).update(verdicts_waived=JSONArray("verdict_told"))

    decisions = events.filter(
        finding=OuterRef("finding"), action="finding.state_changed", pk__gt=OuterRef("pk")
    )
    for event in events.filter(~Exists(decisions), action="reply.switched_off", data__has_key="waiting"):
        finding = event.finding
        state = "accepted" if finding.state == "fix_in_progress" else finding.state
        for report in finding.reports.filter(pk__in=event.data["waiting"], verdict_told=""):
            duplicate = finding.state in VALID and report.pk != finding.original_id
            report.verdicts_waived = [f"duplicate:{finding.original_id}" if duplicate else state]
            report.save(update_fields=["verdicts_waived"])


class Migration(migrations.Migration):
    """Apart from the new columns, since PostgreSQL cannot alter a table whose rows a transaction has changed."""

    dependencies = [("findings", "0012_verdict_replies")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
