"""Backlogs for tests about stacks, stacked by the real engine."""

from contextlib import contextmanager

from tests.support.words import unique_text
from triage.findings.models import Finding, Report
from triage.workflows.stacking import restack


@contextmanager
def no_automatic_links(cast):
    cast.configure(automatic_links=False)
    yield
    cast.configure(automatic_links=True)


def bug(cast, name, count=3, **fields):
    """Reports that say much the same about the bug `name`, each in a finding of its own."""
    with no_automatic_links(cast):
        stored = [cast.store(*text_of(name, Report.objects.count()), **fields) for _ in range(count)]
        cast.match()
    return fresh(stored)


def text_of(name, number):
    return f"{name} {unique_text((name, 'title'), 5)}", f"{unique_text(name)} {unique_text(number, 3)}."


def fresh(reports):
    return [Report.objects.select_related("finding").get(pk=report.pk) for report in reports]


def ids(reports):
    return sorted(report.pk for report in reports)


def stack(cast):
    restack(cast.program.pk, eager=True)


def listed(cast, user=None):
    """The stacks as the API gives them, once a worker has run."""
    stack(cast)
    page = cast.api(user or cast.lead).get(f"/api/v1/programs/{cast.slug}/stacks/?limit=100").json()
    assert page["fresh"]
    return page["results"]


def groups(stacks):
    return sorted(sorted(each["reports"]) for each in stacks)


def holding(stacks, report):
    [found] = [each for each in stacks if report.pk in each["reports"]]
    return found


def picture():
    """Who is with whom, under which verdict, and what each was told."""
    findings = Finding.objects.live()
    return sorted(
        (
            list(each.reports.order_by("pk").values_list("pk", "link", "verdict_told")),
            each.state,
            each.severity,
        )
        for each in findings
    )
