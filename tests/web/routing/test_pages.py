import csv
import html
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import API, START
from tests.support.watch import fresh
from triage.findings.deadlines.models import Alarm, Policy
from triage.findings.models import Reporter
from triage.findings.routing.models import Absence, Capacity, Rule, Team
from triage.payouts.models import Award
from triage.workflows import embargoes, verdicts
from triage.workflows.payouts import awards

SETTINGS = "/p/kiln/settings/routing/"


@pytest.fixture
def lead(watch, kiln):
    return kiln.client(kiln.lead)


@pytest.fixture
def busy(watch, kiln):
    """Seven reports over three days, in five findings: one accepted in time, and one embargoed."""
    accepted = fresh(kiln, "=cmd|' /c calc'!A0", asset=API)
    kiln.copy(accepted, confirm=True, submitted_at=START)
    verdicts.accept(actor=kiln.reviewer, finding_id=accepted.pk, severity="low")
    kiln.send_replies()
    fresh(kiln, asset=API)
    watch.advance(days=2)
    kiln.copy(fresh(kiln), submitted_at=START + timedelta(days=2))
    fresh(kiln)
    secret = fresh(kiln, "Secret flaw", severity="critical", reporter="secretive")
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["api-reviewer"])


def table(response):
    text = b"".join(response.streaming_content).decode()
    assert text[0] == "\ufeff", "Excel would not read it as UTF-8."
    return list(csv.reader(text[1:].splitlines()))


@pytest.mark.postgres
def test_the_dashboards_figures(lead, busy):
    figures = lead.get("/p/kiln/workload/").context["figures"]
    assert (figures.reports, figures.findings, figures.saved) == (6, 4, 2)
    assert (figures.backlog, figures.overdue, figures.all_deadlines.met) == (3, 1, 4)
    assert [(day.reports, day.findings) for day in figures.arrivals[-3:]] == [(3, 2), (0, 0), (3, 2)]
    assert table(lead.get("/p/kiln/workload/?start=2026-03-02&end=2026-03-02&csv=arrivals"))[1:] == [
        ["2026-03-02", "2026-03-02", "3", "2"]
    ]


@pytest.mark.postgres
def test_each_number_links_to_as_many_rows(lead, busy):
    response = lead.get("/p/kiln/workload/?start=2026-03-01")
    cells = re.findall(r'<td class="num"><a href="([^"]+)">(\d+)</a>', response.text)
    stats = re.findall(r'<a href="([^"]+)" class="stat .*?stat-value">([\d%]+)<', response.text, re.S)
    links = [(html.unescape(url), int(number)) for url, number in cells + stats if number.isdigit()]
    for chart in response.context["charts"].values():
        series = chart.series if chart.stacked else chart.series[:1]
        links += zip(chart.links, map(sum, zip(*(each.values for each in series), strict=True)), strict=True)
    assert len(links) == 24
    assert [(url, len(table(lead.get(f"{url}&format=csv"))) - 1) for url, _ in links] == links


@pytest.mark.postgres
def test_days_are_the_programs(lead, kiln):
    kiln.configure(timezone="America/Los_Angeles")
    kiln.finding(submitted_at=START - timedelta(hours=2))
    rows = table(lead.get("/p/kiln/workload/?start=2026-03-01&csv=arrivals"))
    assert [(row[0], row[2]) for row in rows[1:]] == [("2026-03-01", "1"), ("2026-03-02", "0")]


def test_a_title_stays_text_in_a_spreadsheet(lead, busy):
    assert table(lead.get("/p/kiln/workload/rows/?set=decided&format=csv"))[1][1].startswith("'=cmd")


def test_lists_hide_an_embargo_and_cost_the_same_with_more_rows(lead, kiln, busy):
    pages = [
        "deadlines/",
        "reporters/",
        "workload/rows/",
        "workload/rows/?set=backlog",
        "settings/routing/preview/",
    ]

    def load(page):
        with CaptureQueriesContext(connection) as queries:
            text = lead.get(f"/p/kiln/{page}").text
        return len(queries), "secret" in text.lower()

    few = {page: (load(page)[0], False) for page in pages}
    for _ in range(3):
        fresh(kiln)
    assert {page: load(page) for page in pages} == few


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("workload/?start=soon", 400),
        ("workload/?start=2026-03-02&end=2026-03-01", 400),
        ("workload/?end=9999-12-31", 400),
        ("workload/?start=1970-01-01&end=2999-12-31", 200),
        ("workload/rows/?set=backlog&member=%00", 400),
        ("workload/rows/?page=99999999999999999999999", 200),
        ("deadlines/?view=soon", 400),
        ("reporters/?q=%25_%27%ED%A0%80", 200),
        ("reporters/99999999999999999999999/", 404),
    ],
)
def test_bad_addresses_get_an_answer(lead, page, status):
    assert lead.get(f"/p/kiln/{page}").status_code == status


def test_writing_trying_ordering_and_removing_rules(lead, kiln):
    fresh(kiln, "Blind SSRF")
    lead.post(f"{SETTINGS}teams/new/", {"name": "net", "usernames": ["lead", "api-reviewer"]})
    rule = {"name": "SSRF", "to": "team:net", "text": "ssrf\r\n\r\nserver-side request"}
    assert "It matches 1 of the latest 1" in lead.post(f"{SETTINGS}rules/new/", rule | {"preview": ""}).text
    assert not Rule.objects.exists()

    lead.post(f"{SETTINGS}rules/new/", rule)
    lead.post(f"{SETTINGS}rules/new/", {"name": "Rest", "to": "lead", "assets": [API]})
    again = lead.post(f"{SETTINGS}rules/new/", rule)
    assert (again.status_code, "already" in again.text, "server-side request" in again.text) == (
        422,
        True,
        True,
    )

    first, second = Rule.objects.all()
    lead.post(f"{SETTINGS}rules/{second.pk}/move/", {"place": 1})
    assert list(Rule.objects.all()) == [second, first]
    assert first.text == ["ssrf", "server-side request"]
    assert API in lead.get(SETTINGS).text
    assert "Change that first" in lead.post(f"{SETTINGS}teams/{first.team_id}/remove/", follow=True).text
    lead.post(f"{SETTINGS}rules/{first.pk}/remove/")
    lead.post(f"{SETTINGS}teams/{first.team_id}/remove/")
    assert (Rule.objects.get(), Team.objects.count()) == (second, 0)


def test_capacity_fallback_and_ones_own_time_away(lead, kiln):
    lead.post(f"{SETTINGS}capacity/", {"capacity-lead": "3", "capacity-api-reviewer": ""})
    lead.post(f"{SETTINGS}fallback/", {"to": "lead"})
    assert (Capacity.objects.get().limit, Rule.objects.fallback().to) == (3, "lead")

    reviewer, days = kiln.client(kiln.reviewer), {"first_day": "2026-03-09", "last_day": "2026-03-10"}
    for username in ("lead", "api-reviewer"):
        reviewer.post("/p/kiln/deadlines/away/", {"username": username, **days})
    assert Absence.objects.get().username == "api-reviewer"


def test_the_deadline_form_saves_what_it_shows(lead, kiln):
    kiln.configure(deadlines={"holidays": ["2026-12-24"], "by_severity": {"low": {"triage": 5}}})
    form = lead.get("/p/kiln/settings/deadlines/").context["form"]
    shown = {field.name: field.value() for field in form if field.value() is not None}
    refused = lead.post("/p/kiln/settings/deadlines/", shown | {"on_call": "nobody"})
    assert (refused.status_code, "no reviewer or lead called “nobody”" in refused.text) == (422, True)

    lead.post(
        "/p/kiln/settings/deadlines/",
        shown | {"by_severity.low.triage": "", "by_severity.high.bounty": "0.5", "on_call": "lead"},
    )
    policy = Policy.objects.get()
    assert (policy.days_by_severity, policy.rota) == ({"high": {"bounty": 0.5}}, [kiln.lead.pk])
    assert policy.holidays == ["2026-12-24"]


def test_acknowledging_from_the_findings_page(lead, kiln):
    finding = fresh(kiln, severity="critical")
    page = f"/p/kiln/findings/{finding.pk}/"
    assert f"{page}acknowledge/" in lead.get(page).text
    assert f"{page}acknowledge/" not in lead.post(f"{page}acknowledge/", follow=True).text
    assert Alarm.objects.get().acknowledged_by == kiln.lead


@pytest.mark.postgres
def test_a_profile_shows_earnings_and_a_leads_decisions(lead, kiln):
    kiln.configure(budget=10_000, bounties={"high": 1234})
    finding = fresh(kiln, reporter="<b>ada</b>")
    other = fresh(kiln, reporter="ada2", platform="bugcrowd").original.reporter_id
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="high")
    awards.approve(actor=kiln.finance, program=kiln.program, award_id=Award.objects.get().pk)

    page = f"/p/kiln/reporters/{finding.original.reporter_id}/"
    assert f'name="other" value="{other}"' in lead.get(f"{page}?find=ADA").text
    lead.post(f"{page}link/", {"other": other, "reason": "Same PGP key"})
    text = lead.post(f"{page}standing/", {"standing": "throttled", "reason": "Floods"}, follow=True).text
    assert all(part in text for part in ("$1,234.00", "Same PGP key", "ada2", "&lt;b&gt;ada"))
    assert set(Reporter.objects.values_list("standing", flat=True)) == {"throttled"}
