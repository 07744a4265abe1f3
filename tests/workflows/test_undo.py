from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from triage.common.errors import Conflict, NotFound
from triage.findings.models import Finding, Message, Report
from triage.workflows import duplicates, messages, verdicts
from triage.workflows.undo import undo


def picture():
    findings = (
        Finding.objects.live().order_by("pk").values_list("pk", "state", "severity", "owner", "original")
    )
    reports = Report.objects.order_by("pk").values_list("finding", "link", "disposition", "first_response_at")
    return list(findings), list(reports)


ACTIONS = {
    "accept": lambda who, finding, copy, far: verdicts.accept(actor=who, finding_id=finding, severity="high"),
    "reject": lambda who, finding, copy, far: verdicts.reject(actor=who, finding_id=finding, state="spam"),
    "ask": lambda who, finding, copy, far: verdicts.decide(actor=who, finding_id=finding, state="needs_info"),
    "assign": lambda who, finding, copy, far: verdicts.assign(actor=who, finding_id=finding, username="lead"),
    "spam": lambda who, finding, copy, far: verdicts.dispose(actor=who, report_id=copy, disposition="spam"),
    "confirm": lambda who, finding, copy, far: duplicates.confirm(
        actor=who, finding_id=finding, report_ids=[copy]
    ),
    "split": lambda who, finding, copy, far: duplicates.split(
        actor=who, finding_id=finding, report_ids=[copy]
    )[0],
    "merge": lambda who, finding, copy, far: duplicates.merge(actor=who, finding_id=far, into_id=finding),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_undo_restores_what_was_there_and_no_reply_leaves(kiln, action):
    finding, far = kiln.finding(), kiln.finding()
    copy = kiln.copy(finding)
    before = picture()

    change = ACTIONS[action](kiln.lead, finding.pk, copy.pk, far.pk)
    assert picture() != before
    undo(actor=kiln.lead, change_id=change.id)

    assert picture() == before
    assert not Message.objects.filter(kind="reply", cancelled_at=None).exists()
    with pytest.raises(Conflict, match="undone already"):
        undo(actor=kiln.lead, change_id=change.id)


def test_a_verdict_that_was_undone_is_told_again_when_repeated(kiln):
    finding = kiln.finding()
    undo(
        actor=kiln.lead, change_id=verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low").id
    )
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="high")
    assert "rated it high" in Message.objects.get(cancelled_at=None).body


def test_only_its_author_undoes_a_change_and_not_once_it_is_built_on(kiln):
    finding = kiln.finding()
    change = verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="low")
    with pytest.raises(NotFound):
        undo(actor=kiln.lead, change_id=change.id)

    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="fix_in_progress")

    with pytest.raises(Conflict, match="changed since"):
        undo(actor=kiln.reviewer, change_id=change.id)


def test_a_reply_cannot_be_taken_back_after_its_window(kiln):
    change = messages.reply(actor=kiln.lead, report_id=kiln.submit().pk, body="Hello")
    with (
        time_machine.travel(timezone.now() + timedelta(minutes=1)),
        pytest.raises(Conflict, match="gone out"),
    ):
        undo(actor=kiln.lead, change_id=change.id)
