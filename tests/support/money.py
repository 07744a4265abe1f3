"""A program with a budget and a table, and short ways to move its money."""

from triage.payouts.audit import ledger_faults
from triage.payouts.ledger import budget_of
from triage.payouts.models import Award, Difference
from triage.workflows import verdicts
from triage.workflows.payouts import awards
from triage.workflows.payouts.payees import save_payee

TABLE = {"critical": 50_000, "high": 10_000, "medium": 2_500, "low": 500}


class Bank:
    """Amounts that go in and come out are in whole dollars, or strings as a person would type them."""

    def __init__(self, cast):
        self.cast = cast
        cast.configure(budget=1_000_000, bounties=TABLE)

    @property
    def finance(self):
        return {"actor": self.cast.finance, "program": self.cast.program}

    @property
    def lead(self):
        return {"actor": self.cast.lead, "program": self.cast.program}

    def accept(self, finding=None, severity="high", **fields):
        finding = finding or self.cast.finding(**fields)
        verdicts.accept(actor=self.cast.reviewer, finding_id=finding.pk, severity=severity)
        finding.refresh_from_db()
        return finding

    def live(self, finding=None):
        found = Award.objects.within(self.cast.program).exclude(state="cancelled").order_by("pk")
        return list(found.filter(report__finding=finding) if finding else found)

    def owed(self, finding=None):
        """Each live award as (handle, amount, state)."""
        return [(award.reporter.handle, award.amount / 100, award.state) for award in self.live(finding)]

    def proposed(self, severity="high", **fields):
        return self.live(self.accept(severity=severity, **fields))[0]

    def approve(self, award):
        awards.approve(**self.finance, award_id=award.pk)
        award.refresh_from_db()
        return award

    def approved(self, severity="high", **fields):
        return self.approve(self.proposed(severity, **fields))

    def pay(self, award):
        awards.pay(**self.finance, award_id=self.approve(award).pk)
        award.refresh_from_db()
        return award

    def paid(self, severity="high", **fields):
        return self.pay(self.proposed(severity, **fields))

    def move(self, award, action, reason="Because."):
        awards.move(**self.finance, award_id=award.pk, action=action, reason=reason)
        award.refresh_from_db()

    def payee(self, award, **details):
        handle = award.reporter.handle
        details = details or {"name": handle.title(), "email": f"{handle}@example.com"}
        save_payee(**self.finance, reporter_id=award.reporter_id, details=details)
        return award

    def differences(self):
        found = Difference.objects.within(self.cast.program).filter(state="open").order_by("pk")
        return [(difference.due / 100, difference.paid / 100) for difference in found]

    def decide(self, outcome):
        difference = Difference.objects.within(self.cast.program).get(state="open")
        awards.decide_difference(
            **self.finance, difference_id=difference.pk, outcome=outcome, reason="Agreed."
        )

    def spent(self):
        """Committed and paid."""
        budget = budget_of(self.cast.program)
        return budget.committed / 100, budget.paid / 100

    def check(self):
        self.cast.program.refresh_from_db()
        assert ledger_faults(self.cast.program) == []
