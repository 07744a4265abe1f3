"""Starting an installation costs more than any fault, so one of each kind goes through them all."""

import sys
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from tests.support import faults
from tests.support.streams import flood

EACH = 30
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The fault tests need Linux")


def survive(running, kinds):
    for fault in kinds:
        fault(running, EACH)
        running.settle()
    running.verify()


def check_a_backup_in_a_flood_is_whole_and_leaves_out_the_key(running, copy):
    site, done, before = running.site, [], running.site.routed()
    with ThreadPoolExecutor(1) as pool:
        pouring = pool.submit(lambda: {site.deliver(row) for row in running.rows if not done})
        site.wait_until_routed(before + 5)
        site.run("backup", file := site.folder / "backup.zip")
        done.append(True)
        assert pouring.result() == {202}
    site.kill(running.worker)
    with ZipFile(file) as zipped:
        assert "secret.key" not in zipped.namelist()

    assert "made with another key" in copy.run("restore", file).stderr
    assert copy.query("PRAGMA foreign_key_check") == []
    [counts] = copy.query(
        "SELECT (SELECT count(*) FROM findings_report), (SELECT sum(report_count) FROM findings_finding) + "
        "(SELECT count(*) FROM findings_report WHERE finding_id IS NULL), "
        "(SELECT count(DISTINCT report_id) FROM connectors_delivery WHERE state = 'done')"
    )
    assert counts[0] == counts[1] == counts[2] >= before + 5


def test_nothing_acknowledged_is_lost_on_sqlite(embedded, migrated):
    running = faults.Flood(embedded, flood(3000, bugs=150))
    survive(running, faults.EMBEDDED)
    check_a_backup_in_a_flood_is_whole_and_leaves_out_the_key(running, migrated("copy"))


def test_nothing_acknowledged_is_lost_on_postgres_and_redis(at_scale, postgres, redis, migrated):
    running = faults.Flood(at_scale, flood(3000, bugs=150), postgres, redis)
    survive(running, faults.AT_SCALE)
    check_a_backup_in_a_flood_is_whole_and_leaves_out_the_key(running, migrated("copy"))
