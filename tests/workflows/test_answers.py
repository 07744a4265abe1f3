"""Verdicts that should not reach a reporter after all."""

from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from tests.support.cast import START
from tests.support.conversation import hear
from triage.findings.models import Flag, Merge, Message, Report
from triage.workflows import duplicates, messages, verdicts
from triage.workflows.undo import undo


def replies(report):
    return [each.body for each in Message.objects.filter(report=report, kind="reply", cancelled_at=None)]


def accepted(kiln, finding=None, **options):
    finding = finding or kiln.finding()
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="accepted", severity="high", **options)
    return finding


def test_the_unmerge_button_withdraws_the_merges_replies_and_no_other(kiln):
    target, source = accepted(kiln), kiln.finding()
    messages.reply(actor=kiln.lead, report_id=source.original_id, body="Looking.")
    report = hear(source.original, "Any news?")
    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    assert len(replies(report)) == 2

    kiln.client(kiln.reviewer).post(reverse("merge-undo", args=["kiln", Merge.objects.get().pk]))

    report.refresh_from_db()
    assert (replies(report), report.verdict_told, report.finding) == (["Looking."], "", source)
    assert report.reply_owed_since is not None
    assert Flag.objects.get(kind="reply", cleared_at=None).finding == source
    assert len(replies(target.original)) == 1


def test_one_who_never_heard_of_a_merge_gets_no_correction_and_one_who_did_gets_it(kiln):
    target, quick, slow = accepted(kiln), accepted(kiln), accepted(kiln)
    for source, seconds in ((quick, 0), (slow, 60)):
        duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
        with time_machine.travel(timezone.now() + timedelta(seconds=seconds)):
            duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get(source=source).pk)
    assert (len(replies(quick.original)), len(replies(slow.original))) == (1, 3)


def test_a_split_withdraws_the_duplicates_reply_and_its_undo_writes_it_again(kiln):
    finding = accepted(kiln)
    copy = kiln.copy(finding, confirm=True)
    said = replies(copy)

    change, _ = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert (len(said), replies(copy)) == (1, [])

    undo(actor=kiln.lead, change_id=change.id)
    assert replies(copy) == said


@pytest.mark.parametrize("days", [-1, 1], ids=["the earliest", "a later one"])
def test_a_reply_that_was_switched_off_stays_off_when_a_link_is_checked(kiln, days):
    finding = kiln.finding()
    unchecked = kiln.copy(finding, submitted_at=START + timedelta(days=days))
    accepted(kiln, finding, reply=False)

    duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[unchecked.pk])
    assert not Message.objects.exists()
    assert not Report.objects.filter(verdict_told="").exists()

    newcomer = kiln.copy(finding, confirm=True, submitted_at=START + timedelta(days=2))
    assert [each.report for each in Message.objects.all()] == [newcomer]


def test_the_next_decision_is_sent_again(kiln):
    finding = kiln.finding()
    unchecked = kiln.copy(finding)
    accepted(kiln, finding, reply=False)
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="resolved")
    duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[unchecked.pk])
    assert len(replies(unchecked)) == 1
