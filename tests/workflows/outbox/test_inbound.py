"""Polling, backfilling and fetching, against each platform's fake."""

import hashlib
import hmac
import json
from functools import partial

import pytest
from django.test import Client

from tests.support.fakes.bugcrowd import FakeBugcrowd
from tests.support.fakes.github import FakeGitHub
from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.intigriti import FakeIntigriti
from tests.support.fakes.mail import FakeImap
from tests.support.fakes.server import HANG, LONG_AGO, Reply, Sink
from tests.support.fakes.wiring import Wiring
from triage.common.errors import BadInput
from triage.connectors.bugcrowd import client as bugcrowd
from triage.connectors.github import client as github
from triage.connectors.hackerone import client as hackerone
from triage.connectors.mail import imap
from triage.connectors.models import Delivery
from triage.connectors.outbox.fetching import fetch_job
from triage.connectors.outbox.jobs import jobs_add
from triage.connectors.outbox.models import Job
from triage.connectors.outbox.progress import progress_of
from triage.connectors.sources import source_update
from triage.findings.models import Report
from triage.payouts.models import Award
from triage.workflows import sources
from triage.workflows.change import begin
from triage.workflows.erasure import erase
from triage.workflows.outbox import inbound, running
from triage.workflows.outbox.attempt import Attempt

PLATFORMS = [FakeHackerOne, FakeBugcrowd, FakeIntigriti, FakeGitHub]
EVERY_SOURCE = [*PLATFORMS, FakeImap]


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    for module in (hackerone, bugcrowd, github, imap):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)


def stored():
    return sorted(Report.objects.values_list("external_id", flat=True))


def backfill(wired, fake, times=3):
    sources.backfill_start(actor=wired.lead, source_id=fake.source.pk)
    wired.later(20, times)


@pytest.mark.parametrize("kind", EVERY_SOURCE)
def test_polling_brings_new_reports_once_and_leaves_history_alone(wired, kind):
    fake = wired.source(kind)
    fake.add(old=True)
    wired.later(10)
    names = [fake.add() for _ in range(5)]
    wired.later(150, times=3)
    assert stored() == sorted(names)
    assert [delivery.history for delivery in Delivery.objects.all()] == [False] * 5
    assert progress_of(fake.source).polled_at


@pytest.mark.parametrize("kind", EVERY_SOURCE)
def test_a_backfill_that_crashes_at_every_step_loses_and_doubles_nothing(wired, kind, monkeypatch):
    fake = wired.source(kind)
    wired.sync(fake, poll_seconds=0)
    names = [fake.add(old=True) for _ in range(5)]
    store, crashed = inbound.delivery_store, set()

    def store_then_die(**delivery):
        store(**delivery)
        content = delivery["body"].partition(b'"read_at"')[0]
        if content not in crashed:
            crashed.add(content)
            raise SystemExit

    monkeypatch.setattr(inbound, "delivery_store", store_then_die)
    sources.backfill_start(actor=wired.lead, source_id=fake.source.pk)
    for _ in names:
        with pytest.raises(SystemExit):
            wired.later(20, times=3)
    wired.later(20, times=2)
    assert stored() == sorted(names)
    assert [delivery.history for delivery in Delivery.objects.all()] == [True] * 5
    assert (progress_of(fake.source).backfill, progress_of(fake.source).backfill_listed) == ("done", 5)


@pytest.mark.parametrize("kind", PLATFORMS)
def test_a_backfill_outlasts_a_bad_day(wired, kind, settings):
    settings.BOUNTY_HTTP_SECONDS = 0.5
    fake = wired.source(kind)
    wired.sync(fake, poll_seconds=0)
    names = [fake.add(old=True) for _ in range(3)]
    for fault in (
        Reply(status=429),
        Reply(status=502),
        HANG,
        Reply(b"<html>Down</html>"),
        Reply({"data": None}),
    ):
        fake.once(fault, after=1)
    sources.backfill_start(actor=wired.lead, source_id=fake.source.pk)
    wired.later(3600, times=8)
    assert stored() == sorted(names)
    assert not wired.jobs(state="failed")


def test_history_brings_its_decisions_and_sends_nothing(wired):
    fake = wired.source(FakeHackerOne, "on")
    wired.sync(fake, poll_seconds=0)
    first, second = fake.add(old=True), fake.add(old=True)
    fake.set_state(first, "resolved")
    fake.pay(first, 1500)
    fake.set_state(second, "duplicate", original_report_id=int(first))
    backfill(wired, fake)
    assert {(report.finding_id, report.finding.state) for report in Report.objects.all()} == {
        (Report.objects.get(external_id=first).finding_id, "resolved")
    }
    assert [(award.state, award.amount) for award in Award.objects.all()] == [("paid", 150_000)]
    assert fake.writes == []


@pytest.mark.postgres
def test_a_duplicate_mark_that_bugcrowd_takes_back_is_undone_by_polling(wired):
    fake = wired.source(FakeBugcrowd)
    first, second = wired.arrive(fake), wired.arrive(fake)
    for original in ({"type": "submission", "id": first.external_id}, None):
        fake.reports[second.external_id]["relationships"]["duplicate_of"]["data"] = original
        wired.later(150)
        assert Report.objects.values("finding").distinct().count() == (1 if original else 2)


def test_a_fetch_that_failed_for_want_of_a_token_stops_no_later_one(wired):
    fake = wired.source(FakeIntigriti)
    wired.sync(fake, poll_seconds=0)
    name = fake.add()
    for token in ("", fake.keys["token"]):
        jobs_add([fetch_job(fake.source, name)])
        with begin(wired.program.pk) as change:
            source_update(change, source=fake.source, values={"token": token})
        wired.later(10)
    assert (stored(), wired.jobs(state="failed").count()) == ([name], 0)


def test_hackerone_pages_past_equal_times_and_an_empty_page(wired):
    fake = wired.source(FakeHackerOne)
    wired.sync(fake, poll_seconds=0)
    names = [fake.add(at=LONG_AGO) for _ in range(5)]
    backfill(wired, fake)
    assert stored() == names

    names.append(fake.add())
    fake.once(Reply({"data": [], "links": {"next": "more"}}), path="/reports$")
    backfill(wired, fake)
    assert stored() == names


def test_a_report_that_changes_during_a_poll_hides_no_other(wired):
    fake = wired.source(FakeHackerOne)
    names = []
    for _ in range(5):
        names.append(fake.add())
        wired.clock.shift(1)
    fake.once(Reply(status=503), path="/reports$", after=1)
    wired.later(1)
    fake.act(names[0], "comment", "Moves to the end of the list.")
    wired.later(150)
    assert stored() == names


def test_bugcrowd_is_read_past_its_deepest_offset(wired, monkeypatch):
    fake = wired.source(FakeBugcrowd)
    monkeypatch.setattr(bugcrowd, "MAX_OFFSET", 3)
    fake.max_offset = 3
    names = [fake.add(old=True) for _ in range(7)]
    backfill(wired, fake, times=6)
    assert stored() == sorted(names)


def test_a_bugcrowd_submission_that_a_page_cut_short_is_fetched_whole(wired):
    fake = wired.source(FakeBugcrowd)
    fake.max_included = 2
    for name in (fake.add(), fake.add()):
        for text in ("One.", "Two."):
            fake.put(name, "comment", body=text, visibility_scope="everyone")
    wired.later(10)
    assert [report.messages.count() for report in Report.objects.all()] == [2, 2]


def test_a_paging_link_to_another_host_gets_no_token(wired, serve):
    fake, away = wired.source(FakeGitHub), serve(Sink)
    fake.once(Reply([], headers={"Link": f'<{away.url}/more>; rel="next"'}))
    wired.later(10)
    assert "another host" in progress_of(fake.source).poll_error
    assert away.requests == []
    wired.arrive(fake)
    assert progress_of(fake.source).poll_error == ""


def hook(fake, body):
    raw = json.dumps(body).encode()
    headers = {
        "X-H1-Event": "report_created",
        "X-H1-Signature": f"sha256={hmac.new(b's3cret', raw, hashlib.sha256).hexdigest()}",
    }
    url = f"/hooks/{fake.source.program.slug}/hackerone/"
    assert Client().post(url, raw, content_type="application/json", headers=headers).status_code == 202


def announce(fake, name):
    hook(fake, {"data": {"report": fake.reports[name] | {"relationships": {}}}})


def test_a_webhook_is_followed_by_the_whole_report_and_its_files(wired, serve):
    fake, files = wired.source(FakeHackerOne, secret="s3cret"), serve(Sink)
    wired.sync(fake, poll_seconds=0)
    name = fake.add()
    fake.attach(name, f"{files.url}/7?signature=abc")
    announce(fake, name)
    wired.later(1)
    report = Report.objects.get()
    assert report.reporter.handle == f"finder{name}"
    assert [(file.name, file.file.read()) for file in report.attachments.all()] == [("proof.txt", b"ok")]
    assert ["authorization" in request.headers for request in files.requests] == [False]


def test_an_expired_link_is_renewed(wired, serve):
    fake, files = wired.source(FakeHackerOne), serve(Sink)
    name = fake.add()
    fake.attach(name, f"{files.url}/old")
    files.once(Reply(status=503))
    files.once(Reply(status=403))
    wired.later(1)
    fake.attach(name, f"{files.url}/new")
    wired.later(10, times=2)
    assert [request.path for request in files.requests] == ["/old", "/old", "/new"]
    assert Report.objects.get().attachments.count() == 1


@pytest.mark.parametrize("under_way", [False, True])
def test_a_file_that_is_still_to_come_does_not_outlast_an_erasure(wired, serve, monkeypatch, under_way):
    fake, files = wired.source(FakeHackerOne), serve(Sink)
    name, read = fake.add(), Attempt.read
    fake.attach(name, f"{files.url}/1")
    files.once(Reply(status=503))
    wired.later(1)
    forget = partial(erase, program=fake.source.program, handle=f"finder{name}", with_text=True)
    if under_way:
        monkeypatch.setattr(Attempt, "read", lambda *given: (read(*given), forget())[0])
    else:
        forget()

    wired.later(10, times=2)

    assert len(files.requests) == 1 + under_way
    assert (Report.objects.get().attachments.count(), wired.jobs(kind="download").count()) == (0, 0)


def test_a_file_over_the_limit_fails_in_view_and_its_report_stays(wired, serve, settings):
    fake, files = wired.source(FakeBugcrowd), serve(Sink)
    fake.put(fake.add(), "file_attachment", file_name="dump.bin", download_url=f"{fake.url}/files/1")
    for _ in range(2):
        fake.once(Reply(status=302, headers={"Location": files.url}), path="/files")
    settings.BOUNTY_MAX_ATTACHMENT_BYTES = 1
    wired.later(10, times=2)
    failure = wired.jobs(state="failed").get()
    assert "BOUNTY_MAX_ATTACHMENT_BYTES" in failure.note
    settings.BOUNTY_MAX_ATTACHMENT_BYTES = 2
    wired.retry(failure)
    assert failure.report.attachments.get().size == 2
    assert not any("authorization" in request.headers for request in files.requests)


@pytest.mark.parametrize("neighbour", [False, True])
def test_a_backfill_does_not_hold_up_a_live_report(wired, other, serve, time_machine, neighbour):
    """Bugcrowd's limit is for each IP address, so even another program's source shares it."""
    busy = wired.source(FakeBugcrowd)
    wired.sync(busy, poll_seconds=0)
    for _ in range(20):
        busy.add(old=True)
    second = Wiring(other, serve, time_machine) if neighbour else wired
    live = second.source(FakeBugcrowd) if neighbour else busy
    second.sync(live, poll_seconds=0)
    backfill(wired, busy, times=1)

    name = live.add()
    sources.poll_now(actor=second.lead, source_id=live.source.pk)
    second.later(0)
    assert Report.objects.filter(external_id=name).exists()
    assert progress_of(busy.source).backfill == "pending"


def test_a_lane_gives_its_worker_back(wired, monkeypatch):
    fake = wired.source(FakeHackerOne)
    sources.backfill_start(actor=wired.lead, source_id=fake.source.pk)
    monkeypatch.setattr(running, "SLICE_SECONDS", -1)
    assert running.lane_run(Job.Lane.READ, fake.source.pk) == (0, True)


def test_due_work_is_done_though_a_turn_ends_before_its_first_job(wired, monkeypatch):
    fake = wired.source(FakeHackerOne)
    turns = iter([(0, True)])
    lane_run = running.lane_run
    monkeypatch.setattr(running, "lane_run", lambda *lane: next(turns, None) or lane_run(*lane))
    assert wired.arrive(fake).finding


def test_requests_stay_within_the_rate_limit(wired):
    fake = wired.source(FakeBugcrowd)
    for _ in range(140):
        fake.add(old=True)
    sources.backfill_start(actor=wired.lead, source_id=fake.source.pk)
    for _ in range(15):
        running.run_due()
        wired.clock.shift(4)
    assert 30 < len(fake.requests) <= 60


def test_a_source_that_is_turned_off_or_has_no_token_is_left_alone(wired):
    off, bare = wired.source(FakeHackerOne), wired.source(FakeGitHub, token="", secret="s3cret")
    wired.later(1)
    wired.cast.configure(sources=[{"name": "hackerone", "kind": "hackerone", "active": False}])
    wired.later(150, times=2)
    assert (len(off.requests), bare.requests) == (1, [])


@pytest.mark.parametrize("kind", EVERY_SOURCE)
def test_the_connection_test_passes_and_changes_nothing(wired, kind):
    fake = wired.source(kind)
    fake.add()
    assert sources.connection_test(actor=wired.lead, source_id=fake.source.pk).startswith(
        ("The token can", "Signed in")
    )
    assert not getattr(fake, "writes", [])


@pytest.mark.parametrize(
    ("kind", "keys", "cause"),
    [
        (FakeHackerOne, {"token": "wrong"}, "401. Check the credentials"),
        (FakeHackerOne, {"handle": "oven"}, "cannot see “oven”. Its programs: kiln"),
        (FakeHackerOne, {"username": ""}, "lacks these settings: username"),
        (
            FakeBugcrowd,
            {"token": "a:wrong"},
            "404. It sent a web page, so check the address and the credentials",
        ),
        (FakeIntigriti, {"token": "wrong"}, "401: Unauthorized"),
        (FakeGitHub, {"token": "wrong"}, "401: Bad credentials"),
        (FakeImap, {"password": "wrong"}, "refused the user name or password"),
        (FakeImap, {"folder": "Nope"}, "no folder called “Nope”"),
        (FakeImap, {"security": "starttls"}, "Check its port and encryption"),
        (FakeImap, {"security": "tls"}, "Check its port and encryption"),
    ],
)
def test_the_connection_test_names_the_cause(wired, kind, keys, cause):
    with pytest.raises(BadInput, match=cause):
        sources.connection_test(actor=wired.lead, source_id=wired.source(kind, **keys).source.pk)
