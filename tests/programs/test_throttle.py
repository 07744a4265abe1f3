import subprocess
import sys

from triage.programs.throttle import count

COUNTER = """
import pathlib, sys
from django.conf import settings
cache = {"BACKEND": sys.argv[2], "LOCATION": sys.argv[3]}
settings.configure(BOUNTY_HOME=pathlib.Path(sys.argv[1]), CACHES={"throttle": cache})
from triage.programs.throttle import count
print("ready", flush=True)
input()
print(sum(not count("shared", limit=300, seconds=600) for _ in range(200)))
"""


def test_processes_share_one_count(settings):
    cache = settings.CACHES["throttle"]
    command = [sys.executable, "-c", COUNTER, settings.BOUNTY_HOME, cache["BACKEND"], cache["LOCATION"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    counters = [subprocess.Popen(command, **pipes) for _ in range(2)]
    assert [counter.stdout.readline() for counter in counters] == [b"ready\n"] * 2
    for counter in counters:
        counter.stdin.write(b"\n")
    assert sum(int(counter.communicate()[0]) for counter in counters) == 300


def test_counting_leaves_the_database_to_webhooks(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert [bool(count("key", limit=1, seconds=60)) for _ in range(2)] == [False, True]


def test_a_damaged_count_starts_again(settings):
    count("key\x00\ud800", limit=1, seconds=60)
    (entry,) = settings.CACHES["throttle"]["LOCATION"].iterdir()
    entry.write_bytes(bytes(100))
    assert [bool(count("key\x00\ud800", limit=1, seconds=60)) for _ in range(3)] == [False, False, True]


def test_what_cannot_be_counted_is_allowed(settings, tmp_path):
    settings.BOUNTY_HOME = tmp_path / "missing"
    assert count("key", limit=0, seconds=60) == 0
