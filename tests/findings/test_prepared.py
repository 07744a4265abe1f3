from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from triage.findings.models import Report
from triage.findings.prepared import MAX_IDS, prepared

pytestmark = pytest.mark.postgres


def build(ids, platform):
    return Report.objects.filter(pk__in=ids, platform=platform).select_related("reporter").order_by("pk")


read = prepared(build)


def test_it_reads_what_the_plain_query_reads_now(kiln):
    ids = [kiln.store(platform=("a", "b")[number % 2]).pk for number in range(MAX_IDS + 1)]
    for some in ([], ids[:1], ids[1:2], ids[2:5], ids[5:8], ids[:5], ids[3:12], ids[1:], ids):
        for platform in "ab":
            Report.objects.update(title=f"{some}{platform}")
            seen = [
                [(r.pk, r.title, r.submitted_at, r.reporter.handle) for r in f(some, platform)]
                for f in (read, build)
            ]
            assert seen[0] == seen[1]


def test_another_thread_uses_its_own_connection(transactional_db, kiln):
    report = kiln.store(platform="a")

    def elsewhere():
        try:
            return list(read([report.pk], "a"))
        finally:
            connection.close()

    assert list(read([report.pk], "a")) == [report]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(elsewhere).result() == [report]
