import subprocess
import sys

from triage.programs.throttle import count

COUNTER = """
import pathlib, sys
from django.conf import settings
settings.configure(BOUNTY_COUNTERS=pathlib.Path(sys.argv[1]))
from triage.programs.throttle import count
print(sum(not count("shared", limit=50, seconds=600) for _ in range(40)))
"""


def test_processes_share_one_count(settings):
    command = [sys.executable, "-c", COUNTER, settings.BOUNTY_COUNTERS]
    counters = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert sum(int(counter.communicate()[0]) for counter in counters) == 50


def test_a_damaged_file_is_replaced(settings):
    settings.BOUNTY_COUNTERS.write_bytes(b"not a database" * 100)
    assert [bool(count("key\x00\ud800", limit=1, seconds=60)) for _ in range(3)] == [False, False, True]


def test_what_cannot_be_counted_is_allowed(settings, tmp_path):
    settings.BOUNTY_COUNTERS = tmp_path / "missing" / "counters"
    assert count("key", limit=0, seconds=60) == 0
