"""What reporters are told follows what holds, and what they have been told already."""

from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from tests.support.cast import START
from tests.support.conversation import hear
from triage.findings.models import Finding, Flag, Merge, Message, Report
from triage.findings.wording import DEFAULTS
from triage.workflows import duplicates, messages, stacks, verdicts
from triage.workflows.undo import remains, undo


def replies(report):
    return [each.body for each in Message.objects.filter(report=report, kind="reply", cancelled_at=None)]


def decide(kiln, finding, state=None, **options):
    return verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state=state, **options)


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
    kiln.send_replies()
    for source in (quick, slow):
        duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
        if source == slow:
            kiln.send_replies()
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


def test_a_later_verdict_replaces_a_reply_that_has_not_left_however_old(kiln):
    finding = accepted(kiln)
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        decide(kiln, finding, "spam")
    assert replies(finding.original) == [DEFAULTS["spam"]]


def test_a_new_severity_is_in_the_reply_that_leaves_with_the_words_that_were_typed(kiln):
    finding = accepted(kiln, message="Well found. It is {severity}.")
    decide(kiln, finding, severity="low")
    assert replies(finding.original) == ["Well found. It is low."]


def test_an_acceptance_still_leaves_once_the_flaw_is_fixed(kiln):
    finding = accepted(kiln, message="Well found.")
    decide(kiln, finding, "resolved")
    assert [text[:11] for text in replies(finding.original)] == ["Well found.", "This is now"]


def test_undoing_the_later_verdict_brings_back_the_words_typed_for_the_earlier(kiln):
    finding = accepted(kiln, message="Well found.")
    undo(actor=kiln.lead, change_id=decide(kiln, finding, "spam").id)
    assert replies(finding.original) == ["Well found."]


@pytest.mark.parametrize("reply", [False, True], ids=["reply off", "already sent"])
def test_a_merge_that_is_taken_apart_sends_no_old_verdict(kiln, reply):
    spam, new = kiln.finding(), kiln.finding()
    decide(kiln, spam, "spam", reply=reply)
    kiln.send_replies()
    duplicates.merge(actor=kiln.lead, finding_id=spam.pk, into_id=new.pk)
    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)
    assert replies(spam.original) == [DEFAULTS["spam"]] * reply


def test_the_switch_is_undone_with_its_verdict(kiln):
    finding = kiln.finding()
    decide(kiln, finding, "spam", reply=False)
    changes = [decide(kiln, finding, "new"), decide(kiln, finding, "spam")]
    assert replies(finding.original) == [DEFAULTS["spam"]]
    for change in reversed(changes):
        undo(actor=kiln.lead, change_id=change.id)
    assert replies(finding.original) == []


@pytest.mark.parametrize("asked_before", [False, True])
def test_a_report_that_joins_a_waiting_finding_gets_its_question(kiln, asked_before):
    waiting, other = kiln.finding(), kiln.finding(reporter="ada")
    if asked_before:
        decide(kiln, other, "needs_info", message="Which browser?")
    decide(kiln, waiting, "needs_info", message="Which build, {reporter}?")
    kiln.send_replies()
    duplicates.merge(actor=kiln.lead, finding_id=other.pk, into_id=waiting.pk)
    assert replies(other.original) == ["Which browser?"] * asked_before + ["Which build, ada?"]
    assert len(replies(waiting.original)) == 1


def test_a_question_can_be_asked_again_once_it_was_answered(kiln):
    finding = kiln.finding()
    for _ in range(2):
        decide(kiln, finding, "needs_info")
        kiln.send_replies()
        hear(finding.original, "Here you are.")
    assert len(replies(finding.original)) == 2


def test_words_typed_for_a_verdict_that_holds_already_are_sent_once(kiln):
    finding = accepted(kiln)
    for _ in range(2):
        accepted(kiln, finding, message="We will pay extra.")
    assert replies(finding.original) == ["We will pay extra."]


def test_words_that_have_nobody_to_go_to_are_kept_as_a_note(kiln):
    finding = accepted(kiln, kiln.finding(known_issue=True), message="Well found.")
    assert finding.notes.get().body.endswith("Well found.")


def test_undo_says_that_a_reply_had_left_and_the_finding_offers_a_correction(kiln):
    finding, client = kiln.finding(), kiln.client(kiln.lead)
    page = reverse("finding", args=["kiln", finding.pk])
    client.post(page + "decide/", {"state": "spam", "reply": "on", "version": finding.version})
    kiln.send_replies()

    undone = client.post(reverse("undo", args=["kiln"]), follow=True).text
    assert "1 reply had already left" in undone
    assert "Send a correction" in undone

    assert "Send a correction" not in client.post(page + "correct/", follow=True).text
    assert "disregard our last message" in replies(finding.original)[1]
    assert client.post(page + "correct/").status_code == 409
    decide(kiln, finding, "informative")
    assert "disregard" not in " ".join(replies(finding.original))


def test_withdrawn_words_do_not_follow_their_report_to_another_finding(kiln):
    finding, other = accepted(kiln, message="We will pay 50,000."), kiln.finding()
    decide(kiln, finding, "new")
    duplicates.merge(actor=kiln.lead, finding_id=finding.pk, into_id=accepted(kiln, other).pk)
    assert ["rated it high" in text for text in replies(finding.original)] == [True]


@pytest.mark.parametrize(("message", "last"), [("", "rated it low."), ("This is low.", "This is low.")])
def test_words_that_may_state_the_old_severity_do_not_leave(kiln, message, last):
    finding = accepted(kiln, message="This is high.")
    change = decide(kiln, finding, "accepted", severity="low", message=message)
    assert [text.endswith(last) for text in replies(finding.original)] == [True]
    undo(actor=kiln.lead, change_id=change.id)
    assert replies(finding.original) == ["This is high."]


def test_a_severity_that_was_told_wrongly_is_told_again(kiln):
    finding = kiln.finding()
    wrong = decide(kiln, finding, "accepted", severity="critical")
    kiln.send_replies()
    undo(actor=kiln.lead, change_id=wrong.id)
    decide(kiln, finding, "accepted", severity="low")
    assert [text.split()[-1] for text in replies(finding.original)] == ["critical.", "low."]


def test_each_undo_counts_a_reply_that_left_in_later_words(kiln):
    finding = kiln.finding()
    changes = [decide(kiln, finding, "accepted", severity="critical"), decide(kiln, finding, severity="low")]
    kiln.send_replies()
    for change in reversed(changes):
        said = remains(undo(actor=kiln.lead, change_id=change.id))
        assert said == ["1 reply had already left.", f"{finding} offers a correction."]


def test_the_same_verdict_after_an_upheld_appeal_is_told(kiln):
    finding = kiln.finding()
    decide(kiln, finding, "spam")
    kiln.send_replies()
    messages.open_appeal(actor=kiln.lead, report_id=finding.original_id)
    messages.decide_appeal(
        actor=kiln.reviewer, report_id=finding.original_id, upheld=True, message="Reopened."
    )
    decide(kiln, finding, "spam")
    assert replies(finding.original) == [DEFAULTS["spam"], "Reopened.", DEFAULTS["spam"]]


@pytest.mark.parametrize("reply", [True, False])
def test_the_switch_counts_when_the_state_holds_already(kiln, reply):
    finding = accepted(kiln, reply=not reply)
    decide(kiln, finding, "accepted", severity="low", reply=reply)
    assert len(replies(finding.original)) == reply


def test_undoing_a_fix_withdraws_its_reply_while_an_earlier_link_waits(kiln):
    finding = accepted(kiln)
    change = decide(kiln, finding, "resolved")
    first = finding.original
    kiln.copy(finding, submitted_at=START - timedelta(days=1))
    undo(actor=kiln.lead, change_id=change.id)
    assert ["fixed" in text for text in replies(first)] == [False]


def test_a_question_still_leaves_if_its_reporter_writes_first(kiln):
    finding = kiln.finding()
    decide(kiln, finding, "needs_info", message="Which build?")
    assert replies(hear(finding.original, "Any news?")) == ["Which build?"]


def test_no_reply_leaves_for_a_link_that_is_unchecked_again(kiln):
    finding = kiln.finding()
    copy = kiln.copy(finding)
    change = duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    messages.reply(actor=kiln.lead, report_id=copy.pk, body="Yours is a duplicate.")
    undo(actor=kiln.lead, change_id=change.id)
    assert replies(copy) == []


def test_words_typed_on_a_stack_do_not_go_to_those_who_were_answered_before(kiln):
    finding = accepted(kiln)
    apart = {"report_ids": [], "apart_ids": [kiln.copy(finding).pk], "into_id": finding.pk}
    stacks.decide(actor=kiln.lead, program_id=kiln.program.pk, message="Not the same bug.", **apart)
    assert (len(replies(finding.original)), finding.notes.count()) == (1, 1)


def test_an_upgrade_withdraws_what_the_first_release_left_untrue_and_keeps_the_rest(kiln):
    spam, regraded, typed, silent = (
        accepted(kiln),
        accepted(kiln),
        accepted(kiln, message="Bravo."),
        accepted(kiln, reply=False),
    )
    decide(kiln, spam, "spam")
    Finding.objects.filter(pk=regraded.pk).update(severity="low")
    Message.objects.update(verdict="", severity="", wording="", cancelled_at=None)
    Report.objects.update(verdicts_waived=[])

    import_module("triage.findings.migrations.0013_verdicts_told").fill(apps, None)

    findings = spam, regraded, typed, silent
    upgraded = [replies(each.original) for each in findings]
    assert [[text.split()[-1] for text in texts] for texts in upgraded] == [["it."], ["low."], ["Bravo."], []]
    for finding in findings:
        decide(kiln, finding)
    assert [replies(each.original) for each in findings] == upgraded
