"""Approving, paying and adjusting awards."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from triage.common.amounts import require_currency, to_minor
from triage.common.errors import BadInput, Conflict, NotFound
from triage.connectors.outbox.write_back import sources_of
from triage.connectors.registry import CONNECTORS
from triage.findings.actions import Subject
from triage.findings.change import Change
from triage.findings.models import Reporter
from triage.payouts import adjustments, approval, awards
from triage.payouts.listing import award_listed
from triage.payouts.models import Award, Difference
from triage.payouts.rules import terms_of
from triage.programs.access import Right
from triage.programs.models import Program, User
from triage.workflows.change import acting, acting_on, acting_on_report

WITH_A_REASON: dict[str, Callable[..., None]] = {
    "hold": awards.award_hold,
    "cancel": awards.award_cancel,
    "fail": awards.award_fail,
    "return": awards.award_return,
}
PLAIN: dict[str, Callable[..., None]] = {
    "unapprove": approval.award_unapprove,
    "release": awards.award_release,
    "reopen": awards.award_reopen,
    "retry": awards.award_retry,
}


@contextmanager
def _acting_on_award(actor: User, program: Program, award_id: int) -> Iterator[tuple[Change, Award]]:
    with acting(actor, program.pk, Right.APPROVE) as change:
        yield change, award_listed(actor, change.program, award_id)


def _minor(change: Change, amount: str, currency: str | None = None) -> int:
    require_currency(currency, change.program.currency)
    return to_minor(amount, change.program.currency)


def approve(
    *,
    actor: User,
    program: Program,
    award_id: int,
    amount: str = "",
    currency: str = "",
    despite: Collection[int] | None = None,
) -> None:
    """`amount`, if given, is the one that the approver saw, and `despite` the contenders they overrode."""
    with _acting_on_award(actor, program, award_id) as (change, award):
        require_currency(currency, change.program.currency)
        seen = _minor(change, amount) if amount else None
        approval.award_approve(change, award=award, amount=seen, despite=despite)


class Approved(NamedTuple):
    awards: list[Award]
    """With those that were approved already."""
    refusals: approval.Refusals

    @property
    def total(self) -> int:
        return sum(award.amount for award in self.awards)


def approve_many(
    *,
    actor: User,
    program: Program,
    seen: Collection[tuple[int, str]],
    currency: str = "",
    despite: Mapping[int, Collection[int]] | None = None,
) -> Approved:
    """Approve those that can be, in order and in one change. `seen` has each id with its amount, or ""."""
    amounts = dict(seen)
    if len(amounts) > approval.MOST_AT_ONCE:
        raise BadInput(f"At most {approval.MOST_AT_ONCE:,} awards can be approved at once.")
    with acting(actor, program.pk, Right.APPROVE) as change:
        require_currency(currency, change.program.currency)
        listed = Award.objects.listed_for(actor, change.program)
        found = listed.select_related("report").defer("report__body").in_bulk(amounts)
        if len(found) < len(amounts):
            raise NotFound("No such award.")
        approvals = [
            approval.Approval(
                found[pk],
                _minor(change, amount) if amount else None,
                None if despite is None else despite.get(pk, ()),
            )
            for pk, amount in amounts.items()
        ]
        if any(award.channel for award in found.values()):  # Write-back decides whether the money leaves.
            change.rests_on |= {(Subject.SOURCE, source.name) for source in sources_of(program.pk)}
        refusals = approval.awards_approve(change, approvals=approvals)
    return Approved([found[pk] for pk in amounts if pk not in refusals], refusals)


def approve_each(
    *,
    actor: User,
    program: Program,
    seen: Collection[tuple[int, str]],
    despite: Mapping[int, Collection[int]] | None = None,
) -> list[str]:
    """As `approve_many`, for any number. Returns the refusals in words."""
    rows, size = list(seen), approval.MOST_AT_ONCE
    outcomes = [
        approve_many(actor=actor, program=program, seen=rows[start : start + size], despite=despite)
        for start in range(0, len(rows), size)
    ]
    return [str(refusal) for outcome in outcomes for refusal in outcome.refusals.values()]


def pay(
    *,
    actor: User,
    program: Program,
    award_id: int,
    reference: str = "",
    fee: str = "",
    currency: str = "",
    paid_at: datetime | None = None,
    amount: str = "",
    again: bool = False,
) -> None:
    """`amount`, if given, is the one that was transferred. `again` records a second transfer."""
    with _acting_on_award(actor, program, award_id) as (change, award):
        cost = _minor(change, fee or "0", currency)
        sent = _minor(change, amount) if amount else None
        awards.award_pay(
            change, award=award, reference=reference, fee=cost, at=paid_at, amount=sent, again=again
        )


def move(*, actor: User, program: Program, award_id: int, action: str, reason: str = "") -> None:
    """One of the actions in `WITH_A_REASON` or `PLAIN`."""
    with _acting_on_award(actor, program, award_id) as (change, award):
        if action in PLAIN:
            PLAIN[action](change, award=award)
        else:
            WITH_A_REASON[action](change, award=award, reason=reason)


def platform_pays(program: Program, platform: str) -> bool:
    connector = CONNECTORS.get(platform)
    return bool(connector and connector.pays) or platform in terms_of(program).platform_channels


def route(*, actor: User, program: Program, award_id: int, on_platform: bool) -> None:
    with _acting_on_award(actor, program, award_id) as (change, award):
        if on_platform and not platform_pays(change.program, award.report.platform):
            raise Conflict(f"The report of {award} did not come from a platform that pays.")
        awards.award_route(change, award=award, on_platform=on_platform)


def price(*, actor: User, finding_id: int, amount: str | None, reason: str = "", currency: str = "") -> None:
    """Go outside the table, or with no amount back to it."""
    with acting_on(actor, finding_id) as (change, finding):
        minor = _minor(change, amount, currency) if amount else None
        adjustments.pricing_set(change, finding=finding, amount=minor, reason=reason)


def add_bonus(
    *,
    actor: User,
    report_id: int,
    amount: str,
    reason: str,
    currency: str = "",
    reporter_id: int | None = None,
) -> Award:
    with acting_on_report(actor, report_id) as (change, report):
        reporters = Reporter.objects.within(change.program)
        reporter = reporters.get_visible(actor, pk=reporter_id) if reporter_id else None
        minor = _minor(change, amount, currency)
        return adjustments.bonus_add(change, report=report, amount=minor, reason=reason, reporter=reporter)


def credit(
    *, actor: User, report_id: int, percent: int = 100, chosen: bool = False, raised_from: str = ""
) -> None:
    with acting_on_report(actor, report_id) as (change, report):
        adjustments.credit_set(change, report=report, percent=percent, chosen=chosen, raised_from=raised_from)


def decide_difference(
    *, actor: User, program: Program, difference_id: int, outcome: str, reason: str
) -> None:
    with acting(actor, program.pk, Right.APPROVE) as change:
        difference = Difference.objects.within(program).get_visible(actor, pk=difference_id)
        adjustments.difference_decide(change, difference=difference, outcome=outcome, reason=reason)


def reopen_difference(*, actor: User, program: Program, difference_id: int, reason: str) -> None:
    with acting(actor, program.pk, Right.APPROVE) as change:
        difference = Difference.objects.within(program).get_visible(actor, pk=difference_id)
        adjustments.difference_reopen(change, difference=difference, reason=reason)
