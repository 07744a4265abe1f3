import pytest

from tests.support.conversation import hear
from triage.common.errors import Conflict, Forbidden
from triage.findings.appeals import disputes
from triage.findings.models import Report
from triage.workflows import messages, verdicts


@pytest.fixture
def rejected(kiln):
    finding = kiln.finding()
    verdicts.reject(actor=finding.owner, finding_id=finding.pk, state="informative")
    finding.refresh_from_db()
    return finding


def test_a_reply_on_a_closed_report_returns_it_to_the_queue_until_answered(kiln, rejected):
    assert not rejected.needs_attention
    report = hear(rejected.original, "Here is another screenshot.")
    assert (report.finding.needs_attention, report.disposition) == (True, "open")

    messages.reply(actor=kiln.lead, report_id=report.pk, body="Thank you.")

    rejected.refresh_from_db()
    assert not rejected.needs_attention


def test_the_same_message_twice_is_one(rejected):
    for _ in range(2):
        report = hear(rejected.original, "Hello")
    assert report.messages.filter(kind="inbound").count() == 1


def test_an_answer_ends_the_wait_for_information(kiln):
    finding = kiln.finding()
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="needs_info")
    report = hear(finding.original, "The steps are attached.")
    assert (report.disposition, report.finding.state) == ("open", "new")


def test_a_dispute_becomes_an_appeal_for_a_different_reviewer(rejected):
    judge = rejected.owner
    report = hear(rejected.original, "I disagree: this leaks every token.")
    assert report.disposition == "appealed"
    assert report.finding.owner != judge
    with pytest.raises(Forbidden, match="your own verdict"):
        messages.decide_appeal(actor=judge, report_id=report.pk, upheld=False, message="No.")

    messages.decide_appeal(
        actor=report.finding.owner, report_id=report.pk, upheld=True, message="You are right."
    )

    report = Report.objects.get(pk=report.pk)
    assert (report.disposition, report.finding.state) == ("open", "new")


def test_an_upheld_appeal_against_a_duplicate_verdict_splits_it_off(kiln):
    finding = kiln.finding()
    duplicate = kiln.copy(finding, confirm=True)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    hear(duplicate, "This is not a duplicate.")

    messages.decide_appeal(actor=kiln.reviewer, report_id=duplicate.pk, upheld=True, message="Agreed.")

    duplicate.refresh_from_db()
    assert (duplicate.finding.state, duplicate.finding.original) == ("new", duplicate)


def test_an_appeal_against_a_spam_mark_goes_to_another_reviewer(kiln):
    finding = kiln.finding()
    judge = finding.owner
    verdicts.dispose(actor=judge, report_id=finding.original_id, disposition="spam")

    report = hear(finding.original, "This is not spam.")

    assert report.finding.owner != judge
    with pytest.raises(Forbidden, match="your own verdict"):
        messages.decide_appeal(actor=judge, report_id=report.pk, upheld=False, message="No.")


def test_an_upheld_appeal_against_a_spam_mark_reopens_its_rejected_finding(kiln):
    finding = kiln.finding()
    verdicts.dispose(actor=kiln.reviewer, report_id=finding.original_id, disposition="spam")
    verdicts.reject(actor=kiln.reviewer, finding_id=finding.pk, state="spam")
    report = hear(finding.original, "This is not spam.")

    messages.decide_appeal(actor=kiln.lead, report_id=report.pk, upheld=True, message="Sorry.")

    report = Report.objects.get(pk=report.pk)
    assert (report.disposition, report.finding.state) == ("open", "new")
    assert [reply.body for reply in report.messages.filter(kind="reply")] == ["Sorry."]


def test_an_unchecked_link_gets_no_reply(kiln):
    with pytest.raises(Conflict, match="until someone checks its link"):
        messages.reply(actor=kiln.lead, report_id=kiln.copy(kiln.finding()).pk, body="Hello")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please reconsider.", True),
        ("This isn’t a dupe, it is a different endpoint", True),
        ("Thanks, understood.", False),
        ("> You may appeal this decision\nNo need, thank you.", False),
    ],
)
def test_what_counts_as_a_dispute(text, expected):
    assert disputes(text) is expected
