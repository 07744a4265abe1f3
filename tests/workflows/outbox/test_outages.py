"""Services that fail, and write-back that is switched off meanwhile."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.server import Reply, Sink
from triage.connectors.models import Source
from triage.findings.models import Flag
from triage.workflows import embargoes, health, verdicts


def url(name, *args):
    return reverse(name, args=["kiln", *args])


@pytest.fixture
def h1(wired):
    return wired.source(FakeHackerOne, "on")


@pytest.fixture
def lead(wired):
    return wired.cast.client(wired.lead)


def reject(wired, report, state="informative"):
    verdicts.decide(actor=wired.lead, finding_id=report.finding_id, state=state)


def refuse(fake, status, method="POST", **headers):
    fake.refusal = lambda request: Reply({}, status, headers) if request.method == method else None


def switch(wired, fake, how):
    Source.objects.filter(pk=fake.source.pk).update(active=how != "inactive")
    wired.sync(fake, write_back="on" if how == "inactive" else how)


def flags():
    return [flag.get_kind_display() for flag in Flag.objects.filter(cleared_at=None)]


@pytest.mark.parametrize("off", ["off", "dry_run", "inactive"])
def test_no_retry_loses_a_verdict_while_it_cannot_be_sent(wired, h1, lead, off):
    reports = [wired.arrive(h1), wired.arrive(h1)]
    refuse(h1, 403)
    for report in reports:
        reject(wired, report)
    wired.later(40, times=2)
    del h1.refusal
    switch(wired, h1, off)
    api, job = wired.cast.api(wired.lead), wired.jobs(state="failed").first()
    assert "Nothing was retried. Left 2 under Failed" in lead.post(url("outbox-retry-all"), follow=True).text
    assert api.post(url("api:outbox-retry-all")).json() == {"retried": 0, "left": 2}
    assert api.post(url("api:outbox-retry", job.pk)).status_code == 409
    wired.later(40)
    assert flags() == ["Sending failed"] * 2

    switch(wired, h1, "on")
    assert "Trying 2 again." in lead.post(url("outbox-retry-all"), follow=True).text
    wired.later(40, times=2)
    assert ([len(h1.public_texts(report.external_id)) for report in reports], flags()) == ([1, 1], [])


@pytest.mark.postgres
@pytest.mark.parametrize("off", ["off", "dry_run", "inactive"])
def test_what_was_waiting_goes_once_it_is_on_again_if_it_still_holds(wired, h1, off):
    kept, changed = wired.arrive(h1), wired.arrive(h1)
    reject(wired, kept)
    reject(wired, changed)
    switch(wired, h1, off)
    wired.later(40)
    reject(wired, changed, "new")
    wired.later(40)
    assert h1.writes == []
    switch(wired, h1, "on")
    wired.later(40, times=2)
    assert [request.path for request in h1.writes] == [f"/reports/{kept.external_id}/state_changes"]


def test_refused_polls_show_from_the_first_until_one_works(wired, h1, lead):
    refuse(h1, 401, "GET")
    wired.later(150)
    since = timezone.now()
    wired.later(150)
    (outage,) = health.outages(wired.lead, wired.program)
    assert (outage.since, "401" in outage.cause) == (since, True)
    assert "Reading from hackerone fails,</strong> since" in lead.get(url("status")).text
    assert "Reading from hackerone fails, and is being retried" in lead.get(url("queue")).text
    gauge = 'bounty_failing_since_seconds{name="hackerone",program="kiln",work="reading"}'
    assert gauge in wired.cast.api(wired.lead).get("/metrics").text
    del h1.refusal
    wired.later(150)
    assert "hackerone fails" not in lead.get(url("status")).text


@pytest.mark.parametrize(
    ("status", "headers", "shown"),
    [(503, {}, True), (503, {"Retry-After": "20"}, True), (429, {"Retry-After": "20"}, False)],
)
def test_writes_that_fail_show_at_once_but_not_a_rate_limit(wired, h1, lead, status, headers, shown):
    report = wired.arrive(h1)
    refuse(h1, status, **headers)
    reject(wired, report)
    wired.later(40)
    assert ("Sending to hackerone fails" in lead.get(url("status")).text) == shown
    assert ("Failing" in lead.get(url("report", report.pk)).text) == shown
    embargoes.embargo(actor=wired.lead, finding_id=report.finding_id, usernames=["api-reviewer"])
    assert health.outages(wired.lead, wired.program) == []


def test_a_channel_that_fails_shows_too(wired, serve, lead):
    slack = serve(Sink)
    wired.channel("slack", url=slack.url)
    slack.once(Reply({}, 503))
    wired.cast.finding(submitted_at=timezone.now())
    wired.later(1)
    assert "Sending to slack fails" in lead.get(url("status")).text
    assert "1 failing" in lead.get(url("settings-notices")).text


def test_the_flag_clears_when_a_retry_finds_nothing_left_to_send(wired, h1):
    report = wired.arrive(h1)
    refuse(h1, 403)
    reject(wired, report)
    wired.later(40)
    switch(wired, h1, "off")
    reject(wired, report, "new")
    switch(wired, h1, "on")
    wired.retry(wired.jobs(state="failed").get())
    assert (len(h1.writes), flags()) == (1, [])


def test_flags_stored_by_the_release_are_sorted_by_their_sentences_once(kiln):
    report = kiln.finding().original
    sentences = {
        "Sending to h1 failed for R-1. A lead can retry it in the outbox.": ("sending", ""),
        "R-1 is “spam” here, but “triaged” on HackerOne.": ("platform", "state"),
        "R-1 is graded “low” here, but “high” on HackerOne.": ("platform", "severity"),
        "Its bounty of 5 on the platform is not in the ledger. It is in EUR.": ("platform", "bounty"),
        "R-1 is spam on hackerone, which was not applied here.": ("platform", ""),
    }
    for detail in sentences:
        Flag.objects.create(finding=report.finding, report=report, kind="platform", detail=detail)
    import_module("triage.findings.migrations.0014_flag_topics").fill(apps, None)
    assert {flag.detail: (flag.kind, flag.topic) for flag in Flag.objects.all()} == sentences
