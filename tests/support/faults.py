"""Things that go wrong in the middle of a flood, and what must hold after each."""

import os
import random
import resource
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.installation import ROOT
from tests.support.servers import wait_for
from tests.support.streams import POISONS


class Flood:
    """A running installation, and the reports that it has acknowledged."""

    def __init__(self, site, rows, postgres=None, redis=None):
        self.site, self.rows, self.postgres, self.redis = site, iter(rows), postgres, redis
        self.acknowledged, self.statuses = set(), Counter()
        site.environment |= {"DJANGO_SETTINGS_MODULE": "tests.support.poisoned", "PYTHONPATH": str(ROOT)}
        site.configure()
        self.worker = site.serve("--only", "worker")
        self.web = site.serve("--only", "web")
        self.lead, self.finance = site.api("lead"), site.api("finance")

    def take(self, count):
        return [next(self.rows) for _ in range(count)]

    def send(self, rows):
        for row in rows:
            status = self.site.deliver(row)
            self.statuses[status] += 1
            if status == 202:
                self.acknowledged.add(row["id"])
            else:
                assert status is None or status >= 500, status

    @contextmanager
    def pouring(self, count):
        """Send in the background. The block runs once a third have gone out, and the workers are busy."""
        rows, sent = self.take(count), self.statuses.total()
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self.send, rows)
            wait_for(lambda: sending.done() or self.statuses.total() - sent > count / 3, "the flood")
            yield sending
            sending.result()

    def pay_one(self):
        """Keep money moving, so that the ledger has something to balance."""
        waiting = self.lead.get("findings/", params={"state": "new"}).json()["results"]
        finding = next(row for row in waiting if row["report_count"] == 1)
        self.lead.post(f"findings/{finding['id']}/accept/", json={"severity": "low"}).raise_for_status()
        for award in self.finance.get("awards/", params={"state": "proposed"}).json()["results"]:
            self.finance.post(f"awards/{award['id']}/approve/").raise_for_status()

    def settle(self):
        """Wait until every acknowledged report is routed, with nobody's help. Returns the seconds it took."""
        started = time.monotonic()
        routed = (
            "SELECT r.external_id FROM findings_report r JOIN findings_finding f ON f.id = r.finding_id "
            "WHERE f.owner_id IS NOT NULL"
        )
        wait_for(lambda: self.acknowledged <= {row[0] for row in self.site.query(routed)}, "routing", 240)
        seconds = time.monotonic() - started
        self.pay_one()
        return seconds

    def verify(self):
        exported = self.site.export()
        stored = Counter(line["external_id"] for line in exported)
        assert all(stored[external_id] == 1 for external_id in self.acknowledged)
        assert self.finance.get("budget/").json()["committed"] != "0.00"
        self.site.run("check_ledger")


def kill_worker(flood, count):
    with flood.pouring(count):
        flood.site.kill(flood.worker)
    flood.worker = flood.site.serve("--only", "worker")


def kill_web_server(flood, count):
    with flood.pouring(count):
        flood.site.kill(flood.web)
        flood.web = flood.site.serve("--only", "web")


def flush_redis(flood, count):
    refused = flood.statuses.total() - flood.statuses[202]
    with flood.pouring(count):
        flood.redis.stop()
    flood.redis.start()
    assert flood.statuses.total() - flood.statuses[202] == refused, "webhooks must not need the broker"


def restart_postgres(flood, count):
    with flood.pouring(count):
        flood.postgres.stop()
        flood.postgres.start()


def _limit_writes(flood, size):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid = int(stat.parent.name)
            if os.getpgid(pid) in {flood.web.pid, flood.worker.pid}:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextmanager
def _no_room(flood):
    """Fill the data folder if it is a small disk of its own. Otherwise make all of our writes fail."""
    if not flood.site.home.is_mount():
        _limit_writes(flood, 0)
        yield
        _limit_writes(flood, resource.RLIM_INFINITY)
        return
    ballast = flood.site.home / "ballast"
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while file.write(bytes(2**16)):
            pass
    yield
    ballast.unlink()


def fill_disk(flood, count):
    with flood.pouring(count) as sending, _no_room(flood):
        sending.result()
        large = [row | {"body": row["body"] + " padding" * 500_000} for row in flood.take(3)]
        flood.send(large)
    assert not {row["id"] for row in large} <= flood.acknowledged, "the disk was never full"


def deliver_twice_shuffled(flood, count):
    rows = flood.take(count) * 2
    random.Random(1).shuffle(rows)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(flood.send, (rows[start::4] for start in range(4))))


def poison_matcher(flood, count):
    rows = [row | {"title": title} for row, title in zip(flood.take(2), POISONS, strict=True)]
    with flood.pouring(count):
        flood.send(rows)
    set_aside = "SELECT count(*) FROM findings_flag WHERE kind = 'set_aside'"
    wait_for(lambda: flood.site.query(set_aside) == [(2,)], "both to be set aside", 240)


ANYWHERE = (deliver_twice_shuffled, kill_worker, kill_web_server, poison_matcher)
EMBEDDED = (*ANYWHERE, fill_disk)
AT_SCALE = (*ANYWHERE, flush_redis, restart_postgres)
