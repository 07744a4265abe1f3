import json
import logging

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.support.fakes.github import FakeGitHub
from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.server import Reply, Sink
from triage.connectors.outbox.models import Channel, Job
from triage.workflows import embargoes, messages


def url(name, *args):
    return reverse(name, args=["kiln", *args])


@pytest.fixture
def lead(wired):
    return wired.cast.client(wired.lead)


def failed_reply(wired, fake, body="Hello <b>there</b>.", answer="No <i>way</i>"):
    report = wired.arrive(fake)
    messages.reply(actor=wired.lead, report_id=report.pk, body=body)
    fake.once(Reply({"message": answer}, 422), "POST")
    wired.later(40)
    return report.jobs.get(state="failed")


def test_a_failure_is_listed_as_text_and_retried_from_the_page(wired, lead):
    fake = wired.source(FakeHackerOne, "on")
    job = failed_reply(wired, fake)
    page = lead.get(url("outbox")).text
    assert "422: No &lt;i&gt;way" in page
    assert "Hello &lt;b&gt;there" in page
    assert "422: No" in lead.get(url("finding", job.report.finding_id)).text
    lead.post(url("outbox-retry", job.pk))
    wired.later(1)
    assert fake.public_texts(job.report.external_id) == ["Hello <b>there</b>."]
    assert "There is nothing to retry" in lead.post(url("outbox-retry", job.pk), follow=True).text


def test_the_page_makes_as_many_queries_for_three_rows_as_for_one(wired, lead):
    fake, counts = wired.source(FakeHackerOne, "on"), []
    for more in (1, 2):
        for _ in range(more):
            failed_reply(wired, fake)
        lead.get(url("outbox"))
        with CaptureQueriesContext(connection) as queries:
            lead.get(url("outbox"), {"state": "failed", "page": "9" * 30})
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_embargo_hides_its_rows_from_a_lead_outside_it(wired, lead):
    job = failed_reply(wired, wired.source(FakeHackerOne, "on"), body="zebrafish")
    embargoes.embargo(actor=wired.lead, finding_id=job.report.finding_id, usernames=["api-reviewer"])
    for state in Job.State.values:
        assert "zebrafish" not in lead.get(url("outbox"), {"state": state}).text
    assert wired.cast.api(wired.lead).get(url("api:outbox")).json()["results"] == []
    assert [lead.post(url(name, job.pk)).status_code for name in ("outbox-retry", "outbox-discard")] == [
        404,
        404,
    ]
    assert "Nothing was retried." in lead.post(url("outbox-retry-all"), follow=True).text


def test_a_channel_is_added_tested_changed_and_removed(wired, lead, serve):
    slack = serve(Sink)
    refused = lead.post(url("channel-add", "slack"), {"name": "team", "url": "slack.example"})
    assert "Must be an address that starts with https://" in refused.text
    lead.post(url("channel-add", "slack"), {"name": "team", "url": f"{slack.url}/s3cret"})
    channel = Channel.objects.get()
    lead.post(url("channel", channel.pk), {"digest_minutes": "5", "active": "on"})
    assert "A test notice was sent" in lead.post(url("channel-test", channel.pk), follow=True).text
    assert ([request.path for request in slack.requests], Channel.objects.get().settings) == (
        ["/s3cret"],
        {"digest_minutes": "5"},
    )
    wired.cast.finding()
    lead.post(url("channel-delete", channel.pk))
    assert not Job.objects.exists()


def test_a_signing_secret_is_shown_once(wired, lead, serve):
    page = lead.post(url("channel-add", "webhook"), {"name": "tools", "url": serve(Sink).url}).text
    channel = Channel.objects.get()
    assert channel.credentials["secret"] in page
    assert channel.credentials["secret"] not in lead.get(url("channel", channel.pk)).text


def test_saving_a_public_repository_warns(wired, lead, serve):
    github = serve(FakeGitHub)
    github.private = False
    given = {"name": "issues", "api_url": github.url, **github.keys}
    assert "kiln/kiln is public" in lead.post(url("channel-add", "github"), given, follow=True).text


def test_a_sources_page_tests_backfills_and_sets_write_back(wired, lead):
    fake = wired.source(FakeHackerOne)
    fake.add(old=True)
    pk = fake.source.pk
    assert "The token can read kiln" in lead.post(url("source-test", pk), follow=True).text
    assert (
        "must be 0, or from 15"
        in lead.post(url("source-sync", pk), {"write_back": "on", "poll_seconds": 2}, follow=True).text
    )
    lead.post(url("source-sync", pk), {"write_back": "dry_run", "poll_seconds": 0})
    lead.post(url("source-backfill", pk))
    wired.later(1)
    assert "1 report was new or had changed" in lead.get(url("source", pk)).text
    assert "hackerone: dry run" in lead.get(url("outbox")).text


@pytest.mark.postgres
def test_no_credential_is_in_a_page_a_log_an_export_or_a_table(wired, lead, serve, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    fake, slack, github = wired.source(FakeHackerOne, "on"), serve(Sink), serve(FakeGitHub)
    secrets = [fake.keys["token"], github.keys["token"], "slack-s3cret-path"]
    channels = [
        wired.channel("slack", url=f"{slack.url}/{secrets[2]}")[0],
        wired.channel("github", api_url=github.url, **github.keys)[0],
    ]
    slack.once(Reply(f"No such hook: {secrets[2]}".encode(), 404))
    failed_reply(wired, fake, answer=f"Bad token {secrets[0]}")
    assert wired.jobs(state="failed").count() == 2

    call_command("export", program="kiln")
    pages = [
        url("outbox"),
        url("settings-notices"),
        url("source", fake.source.pk),
        url("api:outbox"),
        url("api:channels"),
        url("api:events"),
    ]
    seen = [lead.get(page).text for page in (*pages, *(url("channel", channel.pk) for channel in channels))]
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            seen.append(repr(cursor.fetchall()))
    everything = json.dumps([*seen, caplog.text, capsys.readouterr().out])
    assert "Bad token" in everything
    assert [secret for secret in secrets if secret in everything] == []
