from importlib import import_module

import pytest
from django.apps import apps

from tests.support.conversation import hear
from tests.support.intake import ingest
from triage.common.errors import BadInput, Conflict
from triage.findings.details import report_dispose
from triage.findings.grouping import reports_split
from triage.findings.models import Finding, Match, Message, Report
from triage.findings.queue.listing import row_counts
from triage.findings.stacks.preview import verdict_preview
from triage.findings.suggestions import suggestions_worth_reading
from triage.payouts.models import Award
from triage.workflows import duplicates, messages, stacks, verdicts
from triage.workflows.change import begin
from triage.workflows.undo import undo


def seen(finding):
    """Its state, whether it is in the queue, and whether a deadline runs."""
    finding.refresh_from_db()
    return finding.state, finding.needs_attention, finding.due_at is not None


def mark(kiln, report, disposition):
    return verdicts.dispose(actor=kiln.lead, report_id=report.pk, disposition=disposition)


def withdraw_on_platform(kiln, report):
    with begin(kiln.program.pk, quiet=True) as change:
        report_dispose(change, report=Report.objects.get(pk=report.pk), disposition="withdrawn")


@pytest.mark.parametrize("disposition", ["spam", "withdrawn"])
def test_a_finding_closes_with_its_only_report_and_comes_back_with_it(kiln, disposition):
    finding = kiln.finding()
    hear(finding.original, "Any news?")
    change = mark(kiln, finding.original, disposition)
    assert seen(finding) == (disposition, False, False)
    assert row_counts(Finding.objects.all(), kiln.lead) == {"team": 0, "mine": 0, "bugs": 0}

    undo(actor=kiln.lead, change_id=change.id)
    assert (seen(finding), finding.flag_count) == (("new", True, True), 1)

    mark(kiln, finding.original, disposition)
    change = mark(kiln, finding.original, "open")
    assert seen(finding) == ("new", True, True)
    undo(actor=kiln.lead, change_id=change.id)
    assert seen(finding) == (disposition, False, False)
    assert not Message.objects.filter(kind="reply").exists()


def test_undo_brings_back_the_question_that_it_waited_on(kiln):
    finding = kiln.finding()
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="needs_info")
    change = mark(kiln, finding.original, "spam")
    assert seen(finding)[0] == "spam"
    undo(actor=kiln.lead, change_id=change.id)
    assert (seen(finding)[0], finding.original.disposition) == ("needs_info", "needs_info")


def test_only_the_last_of_several_closes_it_and_so_does_a_split(kiln):
    finding = kiln.finding()
    first, second = finding.original, kiln.copy(finding, confirm=True)
    mark(kiln, first, "spam")
    assert seen(finding)[0] == "new"
    change, _ = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[second.pk])
    assert seen(finding) == ("spam", False, False)
    undo(actor=kiln.lead, change_id=change.id)
    assert seen(finding)[0] == "new"

    _, apart = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[first.pk])
    assert (seen(apart)[0], seen(finding)[0]) == ("spam", "new")
    mark(kiln, first, "withdrawn")
    assert seen(apart)[0] == "withdrawn"
    with pytest.raises(BadInput, match=r"must be one of .*spam\."):
        verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="withdrawn")


def test_reopening_spam_restores_its_report_but_a_withdrawal_stands(kiln):
    spam, withdrawn = kiln.finding(), kiln.finding()
    for finding, disposition in ((spam, "spam"), (withdrawn, "withdrawn")):
        mark(kiln, finding.original, disposition)
        verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="new")
        messages.note(actor=kiln.lead, finding_id=finding.pk, body="It looks real.")
    assert (seen(spam), spam.original.disposition) == (("new", True, True), "open")
    assert (seen(withdrawn), withdrawn.original.disposition) == (("new", True, False), "withdrawn")


def test_what_a_platform_withdraws_unread_waits_for_one_look(kiln, tmp_path):
    unread, asked = kiln.finding(), kiln.finding()
    verdicts.decide(actor=kiln.lead, finding_id=asked.pk, state="needs_info")
    Report.objects.update(claimed_severity="critical")
    for finding in (unread, asked):
        withdraw_on_platform(kiln, finding.original)
    assert Finding.objects.get(pk=unread.pk).priority > kiln.finding(severity="medium").priority > 0
    assert not unread.alarms.exists()
    assert (seen(unread), seen(asked)) == (("withdrawn", True, False), ("withdrawn", False, False))
    verdicts.clear_flag(actor=kiln.lead, flag_id=unread.flags.get(kind="withdrawn").pk)
    assert seen(unread) == ("withdrawn", False, False)

    ingest(kiln, tmp_path, "id,title,body,reporter,state\n77,Gone,It leaks the key.,ann,withdrawn\n")
    assert seen(Report.objects.get(external_id="77").finding) == ("withdrawn", True, False)


def test_a_new_report_reopens_it_and_never_inherits_its_state(kiln):
    withdrawn, spam, other = kiln.finding(), kiln.finding(), kiln.finding()
    withdraw_on_platform(kiln, withdrawn.original)
    copy = kiln.copy(withdrawn)
    assert (seen(withdrawn), withdrawn.original, withdrawn.flag_count) == (("new", True, True), copy, 0)

    mark(kiln, spam.original, "spam")
    spam.refresh_from_db()
    joining = {"actor": kiln.lead, "program": kiln.program, "reports": [other.original], "into": spam}
    assert verdict_preview(**joining, state="", severity="", message="").replies == []
    with pytest.raises(Conflict, match="no verdict to share"):
        stacks.decide(
            actor=kiln.lead, program_id=kiln.program.pk, report_ids=[other.original_id], into_id=spam.pk
        )
    change = duplicates.merge(actor=kiln.lead, finding_id=other.pk, into_id=spam.pk)
    assert seen(spam)[0] == "new"
    assert not Message.objects.filter(kind="reply").exists()
    undo(actor=kiln.lead, change_id=change.id)
    assert (seen(spam)[0], seen(other)[0]) == ("spam", "new")


def test_a_verdict_stays_and_money_follows_the_report(kiln):
    kiln.configure(bounties={"high": 1000})
    accepted, rejected, withdrawn = kiln.finding(), kiln.finding(), kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=accepted.pk, severity="high")
    verdicts.reject(actor=kiln.lead, finding_id=rejected.pk, state="spam")
    for finding in (accepted, rejected, withdrawn):
        mark(kiln, finding.original, "withdrawn")
    assert seen(accepted) == ("accepted", False, True)
    assert not Award.objects.filter(state="proposed").exists()

    for finding in (accepted, rejected):
        mark(kiln, finding.original, "open")
    duplicates.merge(actor=kiln.lead, finding_id=accepted.pk, into_id=withdrawn.pk)
    assert (seen(rejected)[0], seen(withdrawn)[0]) == ("spam", "accepted")
    assert Award.objects.get(state="proposed").report == accepted.original


@pytest.mark.postgres
def test_stored_findings_that_were_left_open_are_closed(kiln):
    spam, by_hand, unread, accepted, standing = (kiln.finding() for _ in range(5))
    verdicts.accept(actor=kiln.lead, finding_id=accepted.pk, severity="low")
    for finding, disposition in ((spam, "spam"), (by_hand, "withdrawn"), (accepted, "spam")):
        mark(kiln, finding.original, disposition)
    Report.objects.filter(finding=unread).update(disposition="withdrawn")
    Finding.objects.update(void=False)
    Finding.objects.exclude(pk=accepted.pk).update(state="new", needs_attention=True, decided_at=None)

    import_module("triage.findings.migrations.0020_void_findings").fill(apps, None)
    import_module("triage.findings.migrations.0021_void_is_no_verdict").undate(apps, None)
    assert list(Finding.objects.exclude(decided_at=None)) == [accepted]
    assert [(*seen(each)[:2], each.void) for each in (spam, by_hand, unread, accepted, standing)] == [
        ("spam", False, True),
        ("withdrawn", False, True),
        ("withdrawn", True, True),
        ("accepted", False, True),
        ("new", True, False),
    ]
    mark(kiln, spam.original, "open")
    assert seen(spam)[:2] == ("new", True)


@pytest.mark.parametrize("disposition", ["spam", "withdrawn"])
def test_an_undo_does_not_close_it_over_a_report_that_came_since(kiln, disposition):
    finding = kiln.finding()
    mark(kiln, finding.original, disposition)
    restored = mark(kiln, finding.original, "open")
    copy = kiln.copy(finding)
    undo(actor=kiln.lead, change_id=restored.id)
    duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert seen(finding) == ("new", True, True)
    assert not Message.objects.filter(kind="reply").exists()


def test_spam_that_a_platform_leaves_behind_is_no_verdict(kiln):
    finding = kiln.finding()
    first, second = finding.original, kiln.copy(finding, confirm=True)
    mark(kiln, first, "spam")
    with begin(kiln.program.pk, quiet=True) as change:
        reports_split(change, finding=change.finding(finding.pk), reports=[second])
    assert (seen(finding)[0], finding.decided_at) == ("spam", None)
    mark(kiln, first, "open")
    assert seen(finding)[0] == "new"
    assert not Message.objects.filter(kind="reply").exists()


@pytest.mark.parametrize("disposition", ["open", "withdrawn"])
def test_an_accepted_finding_takes_its_verdict_into_spam_and_the_spam_is_not_paid(kiln, disposition):
    kiln.configure(bounties={"high": 1000})
    spam, accepted = kiln.finding(), kiln.finding()
    junk, real = spam.original, accepted.original
    mark(kiln, junk, "spam")
    verdicts.accept(actor=kiln.lead, finding_id=accepted.pk, severity="high")
    mark(kiln, real, disposition)
    change = duplicates.merge(actor=kiln.lead, finding_id=accepted.pk, into_id=spam.pk)
    assert seen(spam)[0] == "accepted"
    paid = [each.report for each in Award.objects.filter(state="proposed")]
    assert paid == ([real] if disposition == "open" else [])
    undo(actor=kiln.lead, change_id=change.id)
    assert (seen(spam)[0], seen(accepted)[0]) == ("spam", "accepted")


def test_it_questions_no_verdict_and_is_questioned_only_by_an_accepted_finding(kiln):
    withdrawn, accepted, new = (kiln.finding() for _ in range(3))
    for report, other in ((accepted, withdrawn), (withdrawn, accepted), (withdrawn, new)):
        Match.objects.update_or_create(
            report=report.original, other=other.original, defaults={"probability": 0.8}
        )
    mark(kiln, withdrawn.original, "withdrawn")
    verdicts.accept(actor=kiln.lead, finding_id=accepted.pk, severity="high")
    assert [
        [each.finding for each in suggestions_worth_reading(user=kiln.lead, finding=finding)]
        for finding in Finding.objects.filter(pk__in=[withdrawn.pk, accepted.pk]).order_by("pk")
    ] == [[accepted], []]
