from decimal import Decimal
from itertools import permutations

import pytest

from tests.support import payloads as p
from tests.support.cast import START, unique_text
from tests.support.intake import Hook, as_bytes, ingest
from triage.connectors.deliveries import delivery_store
from triage.findings.models import Finding, Flag, Message, Report, Reporter
from triage.payouts.figures import earnings
from triage.workflows import duplicates, embargoes, verdicts
from triage.workflows.intake import parse_waiting

SAME = {"title": "The same bug", "vulnerability_information": unique_text("same")}


@pytest.fixture
def hook(kiln):
    return Hook(kiln, "hackerone")


def report(number):
    return Report.objects.get(external_id=str(number))


def money(kiln):
    earned = earnings(kiln.lead, kiln.program, list(Reporter.objects.values_list("pk", flat=True)))
    return earned["paid"], earned["owed"]


def test_an_export_brings_states_links_and_bounties_and_sends_nothing(kiln, tmp_path):
    kiln.configure(budget=100_000, bounties={"high": 10_000})
    assert ingest(kiln, tmp_path, p.H1_CSV) == (True, "2 new, 0 already known, 0 refused.\n")
    finding = Finding.objects.get()
    assert (finding.state, finding.severity, finding.original, finding.report_count) == (
        "resolved",
        "high",
        report(1),
        2,
    )
    assert (finding.resolved_at.day, finding.needs_attention, report(2).link) == (25, False, "confirmed")
    assert report(1).reply_owed_since is None
    assert not Message.objects.filter(kind="reply").exists()
    assert money(kiln) == (Decimal(1550), 0)
    assert ingest(kiln, tmp_path, p.H1_CSV) == (True, "0 new, 2 already known, 0 refused.\n")
    assert money(kiln) == (Decimal(1550), 0)


def test_history_teaches_the_matcher(kiln, tmp_path):
    ingest(kiln, tmp_path, {"data": [p.h1_report(1, state="triaged", **SAME)]})
    assert kiln.submit(*SAME.values(), external_id="live").finding == report(1).finding


@pytest.mark.parametrize("csv_first", [True, False])
def test_an_export_and_the_api_give_one_report(kiln, tmp_path, csv_first):
    total = {"bounties": [{"attributes": {"amount": "1500.00", "bonus_amount": "50.00"}}]}
    api = [
        {"data": p.h1_report(1, state="resolved", hours=999, title="Café menu runs script", related=total)},
        {"data": [p.bugcrowd_submission(1, state="unresolved")], "included": [p.HERON]},
    ]
    exports = [p.H1_CSV, p.BUGCROWD_CSV]
    for files in (exports, api, exports) if csv_first else (api, exports, api):
        assert ingest(kiln, tmp_path, *files)[0]
    assert sorted(Report.objects.values_list("external_id", "revision")) == [("1", 1), ("2", 1), ("sub-1", 1)]
    assert report(1).body == unique_text(1)
    assert money(kiln) == (Decimal(2150), 0)


@pytest.mark.postgres
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_events_in_any_order_end_the_same(hook, order):
    events = [
        p.h1_event(1, title="First title"),
        p.h1_event(1, "bug-triaged", hours=1, state="triaged", severity="low", title="First title"),
        p.h1_event(1, "bug-resolved", hours=2, state="resolved", severity="high", title="Last title"),
    ]
    for number in order:
        hook.deliver(events[number])
    assert (report(1).finding.state, report(1).finding.severity, report(1).title) == (
        "resolved",
        "high",
        "Last title",
    )


def test_a_reopening_is_not_undone_by_the_closing_that_it_overtook(hook):
    hook.deliver(p.h1_event(1, "bug-reopened", hours=3))
    hook.deliver(p.h1_event(1, "bug-spam", hours=2, state="spam"))
    assert (report(1).finding.state, report(1).disposition) == ("new", "open")


def test_spam_and_its_reopening(hook):
    hook.deliver(p.h1_event(1, "bug-spam", hours=2, state="spam"))
    assert (report(1).finding.state, report(1).disposition) == ("spam", "spam")
    hook.deliver(p.h1_event(1, "bug-reopened", hours=3))
    assert (report(1).finding.state, report(1).disposition) == ("new", "open")


def test_with_no_time_to_go_by_a_report_only_moves_forwards(kiln):
    hook = Hook(kiln, "generic")
    for state in ("accepted", "resolved", "new"):
        hook.deliver({"id": 1, "title": "One", "state": state, "severity": "low"})
    assert report(1).finding.state == "resolved"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_chain_of_duplicates_meets_in_any_order(hook, order):
    events = [p.h1_event(1, state="triaged", hours=1), p.h1_duplicate(2, of=1), p.h1_duplicate(3, of=2)]
    for number in order:
        hook.deliver(events[number])
    finding = Finding.objects.live().get()
    assert (finding.state, finding.original, finding.report_count, finding.unconfirmed_count) == (
        "accepted",
        report(1),
        3,
        0,
    )


def test_a_late_closing_still_names_the_original(hook):
    for event in (
        p.h1_event(1),
        p.h1_event(2, "comment", hours=9, state="duplicate"),
        p.h1_duplicate(2, of=1),
    ):
        hook.deliver(event)
    assert report(2).finding == report(1).finding


def test_duplicates_of_each_other_make_one_finding(hook):
    for event in (p.h1_duplicate(1, of=2), p.h1_duplicate(2, of=1), p.h1_duplicate(3, of=3)):
        assert hook.deliver(event).state == "done"
    assert report(1).finding == report(2).finding != report(3).finding


def test_the_platform_confirms_or_splits_an_automatic_link(hook):
    for number in (1, 2, 3):
        hook.deliver(p.h1_event(number, **SAME))
    assert {report(2).link, report(3).link} == {"automatic"}
    hook.deliver(p.h1_duplicate(2, of=1, **SAME))
    hook.deliver(p.h1_event(3, "bug-triaged", hours=5, state="triaged", **SAME))
    assert (report(2).finding, report(2).link, report(1).finding.state) == (
        report(1).finding,
        "confirmed",
        "new",
    )
    assert (report(3).finding.report_count, report(3).finding.state) == (1, "accepted")


def test_rejecting_one_report_does_not_reject_another(kiln, hook):
    real = kiln.finding(*SAME.values(), platform="github", submitted_at=START)
    hook.deliver(p.h1_event(5, **SAME))
    hook.deliver(p.h1_event(5, "bug-not-applicable", hours=5, state="not-applicable", **SAME))
    real.refresh_from_db()
    assert (real.state, real.flags.get().kind) == ("new", Flag.Kind.PLATFORM)


def test_a_reopened_duplicate_gets_its_own_finding(hook):
    for event in (p.h1_event(1), p.h1_duplicate(2, of=1), p.h1_event(2, "bug-reopened", hours=9)):
        hook.deliver(event)
    assert report(2).finding != report(1).finding


def test_a_verdict_made_here_outlasts_the_platforms(kiln, hook):
    for number in (1, 2, 3):
        hook.deliver(p.h1_event(number, **SAME if number > 1 else {}))
    verdicts.accept(actor=kiln.lead, finding_id=report(1).finding_id, severity="high")
    duplicates.split(actor=kiln.lead, finding_id=report(3).finding_id, report_ids=[report(3).pk])
    hook.deliver(p.h1_event(1, "bug-informative", hours=5, state="informative"))
    hook.deliver(p.h1_duplicate(3, of=2, **SAME))
    assert (report(1).finding.state, report(3).finding.report_count) == ("accepted", 1)
    assert {flag.report for flag in Flag.objects.filter(kind=Flag.Kind.PLATFORM)} == {report(1), report(3)}


def test_a_bounty_is_counted_once_however_it_is_told(kiln, hook):
    def award(hours, amount):
        return p.h1_event(
            1, "bounty-awarded", hours=hours, state="triaged", activity={"bounty_amount": amount}
        )

    total = {"bounties": [{"attributes": {"amount": "5000.00", "created_at": p.at(2)}}]}
    delivery_store(source=hook.source, body=as_bytes({"data": p.h1_report(related=total)}), origin="poll")
    for event in (award(2, "5,000"), award(7, "250"), award(2, "5,000") | {"again": True}):
        hook.deliver(event)
    assert money(kiln) == (Decimal(5250), 0)


def test_comments_keep_their_kind_and_a_late_one_starts_no_clock(hook):
    def comment(hours, **activity):
        hook.deliver(p.h1_event(1, "comment", hours=hours, activity={"message": f"At {hours}"} | activity))

    hook.deliver(p.h1_event(1))
    comment(1, internal=True)
    assert report(1).first_response_at is None
    comment(3)
    comment(2, actor="finch")
    assert report(1).reply_owed_since is None
    comment(4, actor="finch")
    assert report(1).reply_owed_since.hour == 13
    assert list(report(1).messages.values_list("kind", flat=True)) == ["note", "inbound", "reply", "inbound"]


def test_bugcrowd_states_and_links(kiln):
    hook = Hook(kiln, "bugcrowd")
    hook.deliver(p.bugcrowd_event(p.bugcrowd_submission(1, state="triaged"), hours=1))
    assert report("sub-1").finding.state == "new"
    for submission, hours in (
        (p.bugcrowd_submission(1, state="unresolved", severity=1), 3),
        (p.bugcrowd_submission(1, state="not_reproducible"), 2),
        (p.bugcrowd_submission(2, duplicate_of=1), 4),
    ):
        hook.deliver(p.bugcrowd_event(submission, hours, "submission.updated"))
    finding = Finding.objects.live().get()
    assert (finding.state, finding.severity, finding.report_count) == ("accepted", "critical", 2)


def test_a_decided_report_that_resembles_an_embargoed_finding_is_hidden_too(kiln, hook):
    secret = kiln.finding(*SAME.values(), platform="github", external_id="secret")
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    hook.post(p.h1_event(5, "bug-triaged", hours=1, state="triaged", **SAME))
    parse_waiting(kiln.program.pk)
    assert report(5).finding.state == "accepted"
    assert not Report.objects.visible_to(kiln.reviewer).exists()
    kiln.match()
    assert not Report.objects.visible_to(kiln.reviewer).exists()
