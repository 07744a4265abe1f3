"""Several workers at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.server import Reply, Sink
from triage.connectors.outbox.models import Job
from triage.workflows import messages
from triage.workflows.outbox.running import jobs_prune, lane_run

pytestmark = pytest.mark.postgres


def work(lane, target):
    try:
        return lane_run(lane, target)
    finally:
        connection.close()


def test_racing_workers_send_each_reply_once_and_in_order(transactional_db, wired):
    fake = wired.source(FakeHackerOne, "on")
    report = wired.arrive(fake)
    bodies = [f"Reply {number}." for number in range(4)]
    for body in bodies:
        messages.reply(actor=wired.lead, report_id=report.pk, body=body)
    wired.clock.shift(40)
    with ThreadPoolExecutor(4) as pool:
        tried = list(pool.map(work, [Job.Lane.WRITE] * 4, [fake.source.pk] * 4))
    wired.later()
    assert any(count for count, _ in tried)
    assert fake.public_texts(report.external_id) == bodies


def test_a_service_that_hangs_holds_up_no_other(transactional_db, wired, serve):
    reached, release = threading.Event(), threading.Event()

    def stall():
        reached.set()
        release.wait()
        yield b"ok"

    slow, quick = serve(Sink), serve(Sink)
    slow.once(Reply(stall()))
    stuck, _ = wired.channel("slack", url=slow.url)
    free, _ = wired.channel("webhook", url=quick.url)
    wired.cast.finding()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(work, Job.Lane.CHANNEL, stuck.pk)
        reached.wait()
        try:
            assert lane_run(Job.Lane.CHANNEL, stuck.pk) == (0, False)
            assert lane_run(Job.Lane.CHANNEL, free.pk)[0]
        finally:
            release.set()
    assert (waiting.result()[0], len(slow.requests)) == (1, 1)


def test_old_jobs_are_pruned_but_failures_stay(wired, serve):
    fake = serve(Sink)
    wired.channel("slack", url=fake.url, digest_minutes="0")
    fake.once(Reply(status=404))
    for _ in range(2):
        wired.cast.finding()
        wired.later(10)
    wired.clock.shift(91 * 86_400)
    jobs_prune()
    assert wired.jobs().get().state == "failed"
