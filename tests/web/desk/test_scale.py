import copy

from django.db import connection
from django.test.utils import CaptureQueriesContext

from triage.findings.models import Event, Finding, Message, Report, Reporter
from triage.workflows import verdicts

BUDGETS = {"queue": 19, "search": 25, "finding": 78, "dashboard": 29}


def clones(row, count, **values):
    """Rows like one that a real workflow made. Making a thousand that way would take most of a minute."""
    made = [copy.copy(row) for _ in range(count)]
    for number, each in enumerate(made):
        each.pk = None
        for name, value in values.items():
            setattr(each, name, value(number))
    return type(row).objects.bulk_create(made)


def grow(finding, member, size):
    """Bring the queue, and the finding with its reporters, events and replies, to `size` rows."""
    clones(finding, size - Finding.objects.count())
    more = size - finding.reports.count()
    reporters = clones(member.reporter, more, handle=lambda n: f"{size}-{n}")
    reports = clones(member, more, external_id=lambda n: f"{size}-{n}", reporter=reporters.__getitem__)
    for row in (member.events.get(action="link.confirmed"), member.messages.get()):
        clones(row, more, report=reports.__getitem__)
    Finding.objects.filter(pk=finding.pk).update(report_count=size, reporter_count=size)


def cost(desk, *page, **query):
    with CaptureQueriesContext(connection) as queries:
        response = desk.get(*page, **query)
    assert response.status_code == 200
    return len(queries), len(response.content)


def test_pages_take_the_same_queries_at_ten_rows_and_at_a_thousand(kiln, desk):
    finding = kiln.finding()
    member = kiln.copy(finding, confirm=True)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="high")
    finding, member = Finding.objects.get(), Report.objects.get(pk=member.pk)
    pages = [("queue",), ("finding", finding.pk), ("report", member.pk), ("reports",)]
    counts = {}
    for size in (10, 1000):
        grow(finding, member, size)
        cost(desk, "queue")  # Whatever the first request caches.
        counts[size] = [cost(desk, *page, view="all")[0] for page in pages]
    assert min(model.objects.count() for model in (Finding, Report, Reporter, Event, Message)) >= 1000
    assert counts[10] == counts[1000]
    assert cost(desk, "finding", finding.pk, view="waiting")[1] < 150_000


def test_pages_keep_to_their_budgets_of_queries(kiln, desk):
    finding = kiln.finding()
    kiln.copy(finding, confirm=True)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="high")
    cost(desk, "queue")
    counts = {
        "queue": cost(desk, "queue", view="all")[0],
        "search": cost(desk, "queue", q=finding.title)[0],
        "finding": cost(desk, "finding", finding.pk)[0],
        "dashboard": cost(desk, "dashboard")[0],
    }
    assert {page: count for page, count in counts.items() if count > BUDGETS[page]} == {}
