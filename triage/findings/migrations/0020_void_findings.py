from typing import Any

from django.db import migrations, models
from django.utils import timezone

REASONS = {
    "spam": "All its reports are marked as spam.",
    "withdrawn": "Withdrawn, with no other report standing.",
}
UNREAD = "The bug may be real all the same. Read it, then reopen the finding or clear this."


def fill(apps: Any, _editor: Any) -> None:
    """Close the undecided findings that have no standing report, as `findings.voiding` does from now on."""
    findings, events = (apps.get_model("findings", name).objects for name in ("Finding", "Event"))
    findings.filter(merged_into=None, original__disposition__in=list(REASONS)).update(void=True)
    for finding in list(findings.filter(void=True, state__in=["new", "needs_info"])):
        withdrawn = finding.reports.filter(disposition="withdrawn").first()
        marks = events.filter(report__finding=finding, action="report.disposed", actor__isnull=False)
        if withdrawn and finding.state == "new" and not marks.exists():
            finding.flags.create(report=withdrawn, kind="withdrawn", detail=UNREAD)
        finding.state = "withdrawn" if withdrawn else "spam"
        finding.state_reason, finding.decided_at = REASONS[finding.state], timezone.now()
        finding.decided_elsewhere = bool(withdrawn) and not marks.exists()
        finding.flag_count = finding.flags.filter(cleared_at=None).count()
        finding.needs_attention, finding.stack = finding.flag_count > 0, None
        finding.version += 1
        finding.save()


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0019_claims_to_read"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="void",
            field=models.BooleanField(default=False, help_text="All its reports are spam or withdrawn."),
        ),
        migrations.AlterField(
            model_name="finding",
            name="state",
            field=models.CharField(
                choices=[
                    ("new", "New"),
                    ("needs_info", "Needs information"),
                    ("accepted", "Accepted"),
                    ("fix_in_progress", "Fix in progress"),
                    ("retest", "Retest"),
                    ("resolved", "Resolved"),
                    ("informative", "Informative"),
                    ("not_applicable", "Not applicable"),
                    ("out_of_scope", "Out of scope"),
                    ("spam", "Spam"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="new",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="flag",
            name="kind",
            field=models.CharField(
                choices=[
                    ("reply", "A reporter replied"),
                    ("appeal", "A reporter disputes the verdict"),
                    ("higher_severity", "A report claims a higher severity"),
                    ("edited", "A report's substance was edited"),
                    ("known_issue", "A known issue may be earlier, but was recorded later"),
                    ("set_aside", "A report could not be checked for duplicates"),
                    ("platform", "The platform disagrees"),
                    ("sending", "Sending failed"),
                    ("withdrawn", "Withdrawn before anyone reviewed it"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
