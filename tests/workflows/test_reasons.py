"""A named reason gives the state and the reply, and follows the verdict wherever that goes."""

import pytest

from triage.common.errors import BadInput, Conflict
from triage.findings.history import sentence
from triage.findings.models import Finding, Message
from triage.workflows import bulk, stacks, undo, verdicts

SELF_XSS, HEADER, ADMIN = "self-XSS", "missing header with no impact", "needs a trusted admin"


def verdict(finding):
    finding = Finding.objects.get(pk=finding.pk)
    return finding.state, finding.rejection_reason and finding.rejection_reason.name


def told(report):
    replies = Message.objects.filter(report=report, kind=Message.Kind.REPLY, cancelled_at=None)
    return [reply.body for reply in replies]


def reply_of(kiln, name, report):
    return kiln.program.rejection_reasons.get(name=name).reply.replace("{reporter}", report.reporter.handle)


def reject(kiln, finding, name, **given):
    return verdicts.decide(actor=kiln.lead, finding_id=finding.pk, rejection_reason=name, **given)


def test_a_reason_gives_the_state_and_the_reply_and_is_undone_with_them(kiln):
    finding = kiln.finding()

    change = reject(kiln, finding, " SELF-xss ")

    assert verdict(finding) == ("not_applicable", SELF_XSS)
    assert told(finding.original) == [reply_of(kiln, SELF_XSS, finding.original)]
    assert sentence(change.events[0]) == "Set the state to not applicable: self-XSS"
    undo.undo(actor=kiln.lead, change_id=change.id)
    assert (verdict(finding), told(finding.original)) == (("new", None), [])


def test_a_stack_and_a_selection_take_a_reason(kiln):
    first, second, third = (kiln.submit() for _ in range(3))

    _, finding = stacks.decide(
        actor=kiln.lead, program_id=kiln.program.pk, report_ids=[first.pk, second.pk], rejection_reason=HEADER
    )
    order = bulk.Order("decide", rejection_reason=ADMIN, message="No, {reporter}.")
    bulk.apply(actor=kiln.lead, program=kiln.program, finding_ids=[third.finding_id], order=order)

    assert verdict(finding) == ("informative", HEADER)
    assert [told(each) for each in (first, second)] == [[reply_of(kiln, HEADER, r)] for r in (first, second)]
    assert verdict(third.finding) == ("not_applicable", ADMIN)
    assert told(third) == [f"No, {third.reporter.handle}."]


def test_a_reason_that_is_unknown_retired_or_at_odds_with_the_state_is_refused(kiln):
    finding = kiln.finding()
    kiln.program.rejection_reasons.filter(name=ADMIN).update(retired=True)

    with pytest.raises(BadInput, match="no reason called “self”"):
        reject(kiln, finding, "self")
    with pytest.raises(BadInput, match="rejects as not applicable"):
        reject(kiln, finding, SELF_XSS, state="accepted", severity="low")
    with pytest.raises(Conflict, match="has been retired"):
        reject(kiln, finding, ADMIN)
    assert verdict(finding) == ("new", None)
