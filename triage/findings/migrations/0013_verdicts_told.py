import re
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef
from django.db.models.functions import JSONArray

VALID = {"accepted", "fix_in_progress", "retest", "resolved"}


def fill(apps: Any, _editor: Any) -> None:
    events, messages, reports = (
        apps.get_model("findings", name).objects for name in ("Event", "Message", "Report")
    )
    added = events.filter(action="reply.added").values_list("data", "report__reporter__handle")
    for data, handle in added.iterator():
        if verdict := data.get("verdict"):
            reply = messages.get(pk=data["message"])
            reply.verdict = verdict
            # Typed text cannot be told from a template's, so what may yet be sent keeps its words.
            if not verdict.startswith("duplicate") and (verdict == "needs_info" or not reply.sent_at):
                reply.wording = (
                    re.sub(rf"(?<!\w){re.escape(handle)}(?!\w)", "{reporter}", reply.body)
                    if handle
                    else reply.body
                )
            reply.save(update_fields=["verdict", "wording"])

    told = messages.filter(report=OuterRef("pk"), verdict=OuterRef("verdict_told"), cancelled_at=None)
    reports.exclude(verdict_told="").filter(~Exists(told)).update(verdicts_waived=JSONArray("verdict_told"))

    decisions = events.filter(
        finding=OuterRef("finding"), action="finding.state_changed", pk__gt=OuterRef("pk")
    )
    for event in events.filter(~Exists(decisions), action="reply.switched_off"):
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
