from datetime import UTC, date, datetime, timedelta

import time_machine

from triage.connectors.outbox.models import Job
from triage.disclosure.models import Advisory
from triage.findings.models import Finding
from triage.workflows import embargoes, verdicts
from triage.workflows.tasks import remind_all

DAY = date(2030, 6, 20)


def reminders_on(days_from_due):
    before = set(Job.objects.values_list("pk", flat=True))
    with time_machine.travel(datetime(2030, 6, 20, 12, tzinfo=UTC) + timedelta(days=days_from_due)):
        remind_all()
        remind_all()
    return [(job.user.username, job.summary) for job in Job.objects.exclude(pk__in=before).exclude(user=None)]


def test_a_date_reminds_on_its_schedule_and_publishes_nothing(kiln, add):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="high")
    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=["api-reviewer", "lead"])
    add(finding, "advisory")
    add(finding, "plan", disclose_on=DAY)

    assert [day for day in range(-16, 10) if reminders_on(day)] == [-14, -7, -1, 0, 1, 8]
    assert Finding.objects.get().embargoed
    assert Advisory.objects.get().disclosed_at is None


def test_a_reminder_goes_to_the_embargo_alone_and_names_a_pending_cve(kiln, add):
    finding = kiln.finding()
    add(finding, "plan", disclose_on=DAY)
    add(finding, "cve")
    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=["api-reviewer"])
    assert reminders_on(-7) == [
        ("api-reviewer", f"{finding}: disclosure is due in 7 days, and a CVE id is still only requested")
    ]


def test_what_is_done_brings_no_reminder(kiln, add):
    finding = kiln.finding()
    add(finding, "plan", fix_due_on=DAY)
    vendor = add(finding, "vendor", name="Upstream", follow_up_on=DAY)
    assert {summary for _, summary in reminders_on(0)} == {
        f"{finding}: the fix is due today",
        f"{finding}: a follow-up with a vendor is due today",
    }
    add(finding, "plan", fixed_on=date(2026, 3, 5))
    add(finding, "vendor", vendor.pk, status="fixed")
    assert reminders_on(1) == []
