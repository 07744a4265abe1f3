"""After any history, pages, exports and the API give the same sums, and each total equals its rows."""

import csv
import io
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.support.cast import START
from tests.support.fuzzing import seeded
from tests.support.money import TABLE
from triage.common.errors import Conflict, TriageError
from triage.payouts.models import Award, Difference, Round
from triage.payouts.platform import bounty_import
from triage.workflows import embargoes, reporters, verdicts
from triage.workflows.change import begin
from triage.workflows.payouts import awards, paying, terms

PAGES, API = "/p/kiln", "/api/v1/programs/kiln"
FIRST_DAY = datetime(2031, 11, 20, 12, tzinfo=UTC)
AMOUNTS = ("proposed", "committed", "paid")


class History:
    """Each step takes a number, which chooses among what it could be done to."""

    def __init__(self, kiln, bank, findings, clock):
        self.kiln, self.bank, self.findings, self.clock = kiln, bank, findings, clock

    def pick(self, rows, n):
        if not (rows := list(rows)):
            raise Conflict("There is none.")
        return rows[n % len(rows)]

    def award(self, n, *states):
        final = Award.objects.exclude(round__in=Round.objects.filter(settled_at=None))
        return self.pick(final.filter(state__in=states).order_by("pk"), n)

    def wait(self, n):
        self.clock.shift(timedelta(days=15 + n))

    def rate(self, n):
        finding, severity = self.pick(self.findings, n), self.pick(TABLE, n // 2 + 1)
        verdicts.accept(actor=self.kiln.lead, finding_id=finding.pk, severity=severity)

    def approve(self, n):
        self.bank.approve(self.award(n, "proposed"))

    def pay(self, n):
        self.bank.pay(self.award(n, "proposed", "approved"))

    def batch(self, n):
        award = self.bank.approve(self.award(n, "proposed", "approved"))
        batch = paying.create_batch(**self.bank.finance, provider="plain", award_ids=[award.pk])
        paying.export_batch(**self.bank.finance, batch_id=batch.pk)
        if status := self.pick(["paid", "failed", ""], n):
            result = (
                f"reference,status,amount,fee\nB{batch.pk}-A{award.pk},{status},{award.amount / 100:.2f},0.25"
            )
            paying.import_result(**self.bank.finance, batch_id=batch.pk, file=result.encode())

    def platform(self, n, at=None):
        report = self.pick(self.findings, n).original
        with begin(self.kiln.program.pk, quiet=True) as change:
            total = Decimal("700.01") * (n + 1)
            bounty_import(change, report=report, total=total, currency=None, at=at, history=bool(at))

    def history(self, n):
        self.platform(n, at=START + timedelta(days=n))

    def come_back(self, n):
        self.bank.move(self.award(n, "paid"), "return")

    def retry(self, n):
        self.bank.move(self.award(n, "failed", "returned"), "retry")

    def cancel(self, n):
        self.bank.move(self.award(n, "proposed", "approved", "returned"), "cancel")

    def pay_back(self, n):
        finding_id = self.award(n, "paid").report.finding_id
        if n % 2:
            verdicts.accept(actor=self.kiln.lead, finding_id=finding_id, severity="low")
        else:
            verdicts.reject(actor=self.kiln.lead, finding_id=finding_id, state="informative")
        for each in Difference.objects.filter(state="open", award__report__finding=finding_id):
            awards.decide_difference(
                **self.bank.finance, difference_id=each.pk, outcome="recovered", reason="It came."
            )

    def settle(self, n):
        terms.settle_round(**self.bank.lead, round_id=Round.objects.get().pk, tell=False)

    def pay_twice(self, n):
        award = self.award(n, "paid")
        awards.pay(**self.bank.finance, award_id=award.pk, reference=f"again-{n}", again=True)

    def pay_the_rest(self, n):
        short = self.pick(Difference.objects.filter(state="open", due__gt=F("paid")).order_by("pk"), n)
        awards.decide_difference(**self.bank.finance, difference_id=short.pk, outcome="pay", reason="Due.")

    def new_budget(self, n):
        terms.set_terms(**self.bank.lead, budget_starts=timezone.now().date(), budget=(500 + n) * 1000_00)

    def embargo(self, n):
        embargoes.embargo(actor=self.kiln.lead, finding_id=self.pick(self.findings, n).pk, usernames=["lead"])

    def link(self, n):
        one, other = (self.pick(self.findings, n + more).original.reporter_id for more in (0, 1))
        reporters.link(actor=self.kiln.lead, reporter_id=one, other_id=other, reason="The same.")


STEPS = [name for name in vars(History) if name not in {"pick", "award"} and not name.startswith("_")]
EVERY_STEP = [
    *[("pay", 0), ("batch", 0), ("batch", 1), ("history", 5), ("wait", 0), ("retry", 0), ("pay", 0)],
    *[("wait", 15), ("new_budget", 1), ("pay_back", 0), ("pay_back", 1), ("come_back", 2), ("platform", 4)],
    *[("rate", 0), ("approve", 0), ("link", 1), ("embargo", 1), ("cancel", 0)],
]
IN_A_ROUND = [("embargo", 7), ("settle", 0), ("platform", 6), ("pay_the_rest", 0), ("pay_twice", 0)]


def cents(text):
    return int(Decimal(text or 0) * 100)


def lines(response):
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def expected(start=date.min, end=date.max, *, finance=False, published=False):
    """From the awards alone, without the ledger or any of the product's sums."""
    sums = Counter(dict.fromkeys(AMOUNTS, 0))
    for award in Award.objects.exclude(state="cancelled"):
        name = "paid" if award.paid_on else "committed" if award.approved_at else "proposed"
        told = finance or (award.round_id and not published)
        if name == "proposed" and award.report.finding.embargoed and not told:
            continue
        if start <= (award.paid_on or (award.approved_at or award.proposed_at).date()) <= end:
            sums[name] += award.amount - award.recovered
    return dict(sums)


def check_period(page, api, finance=False, **period):
    want = expected(**period, finance=finance)
    money, spending = (
        api.get(f"{API}/results/", period).json()["money"],
        api.get(f"{API}/spending/", period).json(),
    )
    assert {name: cents(money[name]) for name in AMOUNTS} == expected(**period, published=True)
    assert {name: cents(spending["total"][name]) for name in AMOUNTS} == want
    tables = {table["key"]: [row["values"] for row in table["rows"]] for table in spending["tables"]}
    for key in ("severity", "asset", "weakness"):
        assert [sum(cents(row[n]) for row in tables[key]) for n in (1, 2)] == [
            want["committed"],
            want["paid"],
        ]
    assert [sum(cents(row[n]) for row in tables["age"]) for n in (1, 3)] == [
        want["proposed"],
        want["committed"],
    ]
    assert sum(int(row[0]) for row in tables["time_to_pay"]) == money["awards"]
    assert all(cents(point[name]) >= 0 for point in spending["burn"]["points"] for name in AMOUNTS[1:])
    exported = lines(page.get(f"{PAGES}/dashboard/", period | {"csv": "severity"}))
    assert sum(cents(row["Paid (USD)"]) for row in exported) == want["paid"]

    shown = page.get(f"{PAGES}/awards/", period).context
    listed = sum(row.net for row in shown["rows"])
    assert shown["total"] == listed + shown["unlisted"] == sum(want.values())
    paid = api.get(f"{API}/awards/", period | {"stage": "paid"}).json()["results"]
    assert len(paid) == next(count for stage, _, count in shown["tabs"] if stage == "paid")
    assert all(row["amount"] != row["recovered"] for row in paid)
    exported = lines(page.get(f"{PAGES}/awards/", period | {"csv": 1}))
    live = [row for row in exported if row["state"] != "cancelled"]
    assert sum(cents(row["amount"]) - cents(row["recovered"]) for row in live) == listed
    return money, spending


def check_round(page, api):
    pk = Round.objects.get().pk
    want = sum(award.net for award in Award.objects.filter(round=pk).exclude(state="cancelled"))
    answer = api.get(f"{API}/rounds/{pk}/statements/").json()
    totals = {name: cents(amount) for name, amount in answer["totals"].items()}
    stated = sum(cents(each["total"]) for each in answer["results"])
    assert stated + totals["adjusted"] + totals["embargoed"] == totals["awarded"] == want
    assert sum(cents(row["amount"]) for row in lines(page.get(f"{PAGES}/rounds/{pk}/?csv"))) == want
    assert page.get(f"{PAGES}/awards/", {"round": pk}).context["total"] == want


def check_overview(page, api, finance=False):
    want, overview = expected(finance=finance), api.get(f"{API}/overview/").json()
    money, forecast = overview["money"], overview["forecast"]
    assert cents(money["proposed"]) == cents(forecast["proposed"]) == want["proposed"]
    assert cents(money["paid"]) + cents(money["paid_outside"]) == want["paid"]
    costs = lines(page.get(f"{PAGES}/overview/?csv=cost"))
    assert {name: sum(cents(row[name]) for row in costs) for name in AMOUNTS} == want


def check(kiln):
    viewer = kiln.client(kiln.viewer), kiln.api(kiln.viewer)
    page, api = kiln.client(kiln.finance), kiln.api(kiln.finance)
    year = {"start": date(2031, 1, 1), "end": date(2031, 12, 31)}
    check_period(page, api, finance=True, **year)
    money, spending = check_period(*viewer)
    for reader, finance in ((viewer, False), ((page, api), True)):
        check_round(*reader)
        check_overview(*reader, finance=finance)
    want, budget = expected(), api.get(f"{API}/budget/").json()

    assert cents(page.get(f"{PAGES}/results/").context["results"]["money"]["paid"]) == want["paid"]
    charged = sum(cents(each["paid"]) for each in money["budgets"])
    assert charged + cents(money["paid_outside_budgets"]) == want["paid"]
    for balances in (money["budgets"][-1], spending["burn"]["points"][-1]):
        assert (balances["committed"], balances["paid"]) == (budget["committed"], budget["paid"])
    accounts = Counter()
    for row in lines(page.get(f"{PAGES}/ledger/?csv")):
        accounts.update({row["from"]: -cents(row["amount"]), row["to"]: cents(row["amount"])})
    assert (accounts["committed"], accounts["paid"] + accounts["outside"]) == (
        want["committed"],
        want["paid"],
    )
    owed = sum(cents(row["owed"]) for row in api.get(f"{API}/payees/").json()["results"])
    assert owed + cents(spending["sealed"]["committed"]) == want["committed"]

    paid, yearly = expected(**year)["paid"], api.get(f"{API}/spending/yearly/?year=2031").json()
    assert sum(cents(row["total"]) for row in yearly["results"]) + cents(yearly["sealed"]) == paid
    assert cents(yearly["total"]) == paid
    assert (
        sum(cents(row["total"]) for row in lines(page.get(f"{PAGES}/dashboard/yearly/?year=2031&csv")))
        == paid
    )


@pytest.mark.postgres
def test_all_figures_agree(kiln, bank):
    with time_machine.travel(FIRST_DAY):
        findings = [
            bank.accept(severity=severity) for severity in ("high", "medium", "critical", "high", "low")
        ]
        for award in bank.live():
            bank.payee(award)
        findings.append(kiln.finding())
        opens = START + timedelta(days=20)
        round_ = {"name": "R", "opens_at": opens, "closes_at": opens + timedelta(days=1), "pool": 55_000}
        kiln.configure(rounds=[round_ | {"late_reports": "table"}])
        findings += [bank.accept(severity=each, submitted_at=opens) for each in ("high", "critical")]

    @settings(seeded, max_examples=2, phases=[Phase.explicit, Phase.generate])
    @given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 11)), min_size=12, max_size=20))
    @example(EVERY_STEP)
    @example(IN_A_ROUND)
    def after(steps):
        with transaction.atomic(), time_machine.travel(FIRST_DAY + timedelta(hours=1)) as clock:
            history = History(kiln, bank, findings, clock)
            for name, n in steps:
                with suppress(*() if steps in (EVERY_STEP, IN_A_ROUND) else [TriageError]):
                    getattr(history, name)(n)
            check(kiln)
            bank.check()
            transaction.set_rollback(True)

    after()
    assert {name for name, _ in EVERY_STEP + IN_A_ROUND} == set(STEPS)
