"""How fast deliveries are acknowledged: at a steady rate while workers match, and flat out."""

import threading
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import median

from benchmarks.corpus import varied
from benchmarks.figures import milliseconds, percentile, show
from benchmarks.sites import fresh, installed, ready, stopwatch, ways
from bounty.demo.webhook import hackerone_body
from tests.support.installation import ROOT, Installation

RATE, SECONDS = 100, 60
ROUNDS, PER_ROUND = 5, 1000
HOOK = "/hooks/kiln/hackerone/"


class Sender(threading.local):
    """A connection per thread, and a client light enough to leave the cores to the server."""

    def __init__(self, site: Installation) -> None:
        self.site = site
        self.connection = HTTPConnection("127.0.0.1", site.port, timeout=60)
        self.used = 0.0

    def post(self, path: str, body: bytes) -> int:
        if time.monotonic() - self.used > 1:
            self.connection.close()  # The server will have dropped it, or soon will.
        self.connection.request("POST", path, body, self.site.signed(body))
        answer = self.connection.getresponse()
        answer.read()
        self.used = time.monotonic()
        return answer.status


def steady(site: Installation, bodies: list[bytes]) -> tuple[list[float], int]:
    """Each delay counts from when the delivery was due, so a stall cannot hide by slowing the sender."""
    sender, start = Sender(site), time.perf_counter()

    def send(due: float, body: bytes) -> tuple[float, int]:
        status = sender.post(HOOK, body)
        return time.perf_counter() - due, status

    with ThreadPoolExecutor(64) as pool:
        sent = []
        for number, body in enumerate(bodies):
            due = start + number / RATE
            time.sleep(max(0, due - time.perf_counter()))
            sent.append(pool.submit(send, due, body))
    results = [each.result() for each in sent]
    return [delay for delay, _ in results], sum(status != 202 for _, status in results)


def flat_out(site: Installation, path: str, bodies: list[bytes]) -> float:
    sender = Sender(site)
    with stopwatch() as seconds, ThreadPoolExecutor(8) as pool:
        statuses = set(pool.map(lambda body: sender.post(path, body), bodies))
    if statuses != {202}:
        raise SystemExit(f"{path} answered {statuses}")
    return len(bodies) / seconds[0]


def run(options: Namespace) -> None:
    bodies = [hackerone_body(row) for row in fresh(list(varied(options.corpus, RATE * SECONDS)))]
    for name in ways(options):
        with installed(name) as way:
            way.site.configure()
            ready(way.site)
            delays, errors = steady(way.site, bodies)
            figures = f"p50 {milliseconds(median(delays))}, p99 {milliseconds(percentile(delays, 0.99))}"
            show(
                f"{RATE} a second for {SECONDS} s, {way.site.routed()} matched meanwhile, {way.name}",
                f"{figures}, {errors} errors",
                "p99 under 250 ms, no errors",
            )
        with installed(name) as way:
            site = way.site
            site.environment |= {"DJANGO_SETTINGS_MODULE": "benchmarks.bare", "PYTHONPATH": str(ROOT)}
            site.configure()
            site.query("CREATE TABLE bare (body bytea)")
            site.serve("--only", "web")
            turns = [bodies[turn * PER_ROUND : (turn + 1) * PER_ROUND] for turn in range(ROUNDS)]
            rates = [(flat_out(site, HOOK, turn), flat_out(site, "/bare/", turn)) for turn in turns]
            ours, bare = map(median, zip(*rates, strict=True))
            show(
                f"{ours:.0f} a second against a bare view's {bare:.0f}, {way.name}",
                f"{ours / bare:.2f}",
                "0.5",
            )
