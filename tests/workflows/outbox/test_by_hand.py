"""A reply that has not left is no answer, and a person can send it by hand."""

import csv
import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.server import Reply
from triage.findings.conversation import UNDO_WINDOW, message_import
from triage.findings.deadlines.models import Clock
from triage.findings.models import Event, Finding, Flag, Message, Report
from triage.findings.replies import misinformed
from triage.workflows import embargoes, messages, verdicts
from triage.workflows.change import begin
from triage.workflows.outbox import by_hand, managing


def url(name, *args):
    return reverse(name, args=["kiln", *args])


@pytest.fixture
def lead(wired):
    return wired.cast.client(wired.lead)


def say(wired, report, body="Thank you."):
    messages.reply(actor=wired.lead, report_id=report.pk, body=body)
    return report.messages.latest("pk")


def decide(wired, report, state):
    verdicts.decide(actor=wired.lead, finding_id=report.finding_id, state=state, severity="high")


def filed(wired):
    return wired.cast.finding().original


def mark(wired, *replies):
    ids = [reply.pk for reply in replies]
    return by_hand.replies_mark_sent(actor=wired.lead, program_id=wired.program.pk, reply_ids=ids)


def listed(wired):
    return list(by_hand.replies_unsent(wired.lead, wired.program))


def clock(report, kind="first_response"):
    return Clock.objects.get(report=report, kind=kind).status


def responses(wired):
    return wired.cast.api(wired.lead).get(url("api:results")).json()["times"]["response"]["count"]


@pytest.mark.parametrize(("days", "outcome"), [(0, "met"), (7, "missed")])
def test_a_first_response_presses_nobody_once_written_and_is_judged_when_it_leaves(wired, days, outcome):
    report = filed(wired)
    decide(wired, report, "informative")
    wired.clock.shift(timedelta(days=days, minutes=1))
    assert (clock(report), Finding.objects.get().due_at, responses(wired)) == ("paused", None, 0)
    assert mark(wired, *listed(wired)) == (1, 0)
    assert (clock(report), Report.objects.get().first_response_at) == (outcome, timezone.now())
    assert (responses(wired), Event.objects.get(action="reply.marked_sent").actor) == (1, wired.lead)


def test_a_follow_up_is_met_only_when_its_source_has_sent_it(wired):
    report = wired.arrive(wired.source(FakeHackerOne, "on"))
    say(wired, report)
    assert (clock(report), listed(wired)) == ("paused", [])
    wired.later(40)
    with begin(wired.program.pk) as change:
        report.refresh_from_db()
        messages.hear(change, report=report, body="Any news?", external_id="1", at=timezone.now())
    say(wired, report, "Soon.")
    assert (clock(report), clock(report, "reply")) == ("met", "paused")
    wired.later(40)
    assert clock(report, "reply") == "met"


def test_a_response_that_the_release_counted_when_written_counts_once_marked_and_keeps_its_time(wired):
    reply = say(wired, filed(wired))
    written = reply.send_after - UNDO_WINDOW
    Report.objects.update(first_response_at=written)
    wired.clock.shift(timedelta(days=9))
    assert responses(wired) == 0
    mark(wired, reply)
    assert (responses(wired), Report.objects.get().first_response_at) == (1, written)


@pytest.mark.postgres
def test_an_export_marks_its_own_rows_and_no_later_reply(wired, lead):
    report = filed(wired)
    first = say(wired, report, "=1+1 <b>é</b>,\nand more")
    page = lead.get(url("outbox")).text
    assert ('Not sent <span class="count">1<' in page, "&lt;b&gt;é" in page) == (True, True)
    export = lead.get(url("replies-export")).content
    (row,) = csv.DictReader(io.StringIO(export.decode("utf-8-sig")))
    assert (row["platform_id"], row["reporter"]) == (report.external_id, report.reporter.handle)
    assert row["text"] == f"'{first.body}"
    later = say(wired, report)

    def upload(content):
        file = SimpleUploadedFile("replies.csv", content)
        return lead.post(url("replies-sent"), {"export": file}, follow=True).text

    assert "no reply_id column" in upload(b"id,text\n1,a\n")
    assert "On line 3, the reply_id “x” is not plain digits" in upload(
        b"reply_id,text\n%d,a\nx,b\n" % later.pk
    )
    assert "Marked 1 as sent." in upload(export)
    assert "Marked 0 as sent. Left 1" in upload(export)
    assert listed(wired) == [later]


def test_a_rows_button_marks_that_row_whatever_is_ticked(wired, lead):
    report = filed(wired)
    first, second = say(wired, report), say(wired, report, "And more.")
    lead.post(url("replies-sent"), {"reply": first.pk, "replies": [second.pk]})
    assert listed(wired) == [second]
    lead.post(url("replies-sent"), {"replies": [second.pk]})
    assert listed(wired) == []


def test_an_embargoed_reply_is_not_listed_exported_or_marked_from_outside(wired, lead):
    report, api = filed(wired), wired.cast.api(wired.lead)
    reply = say(wired, report, "zebrafish")
    pages = [url(name) for name in ("outbox", "replies-export", "api:replies-unsent", "api:replies-export")]
    assert all("zebrafish" in lead.get(page).text for page in pages)
    embargoes.embargo(actor=wired.lead, finding_id=report.finding_id, usernames=["api-reviewer"])
    assert not any("zebrafish" in lead.get(page).text for page in pages)
    answer = api.post(url("api:replies-sent"), {"replies": [reply.pk]}, format="json")
    assert (answer.json(), Message.objects.get().sent_at) == ({"marked": 0, "withdrawn": 0}, None)


def test_a_reply_that_was_exported_and_then_overtaken_did_leave_and_is_corrected(wired, monkeypatch):
    monkeypatch.setattr(by_hand, "MARKED_AT_ONCE", 1)
    changed, reopened = filed(wired), filed(wired)
    for report in (changed, reopened):
        decide(wired, report, "accepted")
    exported = listed(wired)
    for report in (changed, reopened):
        decide(wired, report, "new")
    decide(wired, changed, "informative")
    assert mark(wired, *exported) == (2, 2)
    assert [(reply.report, reply.verdict) for reply in listed(wired)] == [(changed, "informative")]
    assert list(misinformed(Finding.objects.get(reports=reopened))) == [reopened]


def test_marking_a_withdrawn_reply_withdraws_a_later_one_that_would_repeat_it(wired):
    report = filed(wired)
    decide(wired, report, "informative")
    exported = listed(wired)
    for state in ("new", "informative"):
        decide(wired, report, state)
    assert (len(listed(wired)), mark(wired, *exported), listed(wired)) == (1, (1, 1), [])


@pytest.mark.parametrize("fate", ["off", "dry_run", "failed", "discarded"])
def test_whatever_stopped_a_reply_it_is_listed_and_once_marked_never_sent(wired, fate):
    fake = wired.source(FakeHackerOne, fate if fate in {"off", "dry_run"} else "on")
    report = wired.arrive(fake)
    reply = say(wired, report)
    fake.once(Reply({}, 422), "POST")
    if fate == "discarded":
        managing.job_discard(actor=wired.lead, job_id=reply.jobs.get().pk)
    wired.later(40)
    assert (listed(wired), clock(report)) == ([reply], "paused")
    mark(wired, reply)
    wired.sync(fake, write_back="on")
    wired.later(40)
    assert not any(job.can_retry for job in wired.jobs(message=reply))
    assert (fake.public_texts(report.external_id), Flag.objects.filter(cleared_at=None).count()) == ([], 0)


def test_a_failed_reply_whose_attempt_may_have_arrived_says_so(wired, lead):
    fake = wired.source(FakeHackerOne, "on")
    say(wired, wired.arrive(fake))
    fake.once(Reply({}, 503), "POST")
    wired.later(40)
    fake.refusal = lambda request: Reply({}, 401)
    wired.later(40)
    assert by_hand.UNCERTAIN in lead.get(url("outbox"), {"state": "unsent"}).text
    assert by_hand.UNCERTAIN in lead.get(url("replies-export")).text
    assert lead.get(url("api:replies-unsent")).json()["results"][0]["uncertain"]


def test_a_reply_that_someone_pasted_on_the_platform_marks_itself(wired):
    report = filed(wired)
    say(wired, report, "Thank  you.")
    with begin(wired.program.pk) as change:
        heard = {"kind": "reply", "body": "Thank you.", "external_id": "7", "at": timezone.now()}
        message_import(change, report=report, **heard)
    assert (listed(wired), Message.objects.get().external_id, clock(report)) == ([], "7", "met")
