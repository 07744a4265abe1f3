"""Payments and batches as one person may see them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Sum, TextChoices, Value, When

from triage.common.errors import NotFound
from triage.payouts.files import NEEDS
from triage.payouts.models import Award, Batch, Payment
from triage.programs.access import Right, rights_of
from triage.programs.models import Program, User

State = Payment.State
NOT_KEPT = "Not on record"


class BatchState(TextChoices):
    READY = "ready", "Not exported"
    DOUBTFUL = "doubtful", "Needs a look"
    AWAITING = "awaiting", "Awaits results"
    PAID = "paid", "Paid"
    PARTLY_PAID = "partly_paid", "Partly paid"
    FAILED = "failed", "Nothing paid"
    CANCELLED = "cancelled", "Cancelled"


def batches_summed(user: User, program: Program) -> QuerySet[Batch]:
    """A batch has no state of its own: its `state` and its sums are those of its payments."""

    def among(*states: str) -> Q:
        return Q(items__state__in=states)

    def amount(*states: str) -> Sum:
        return Sum("items__amount", filter=among(*states), default=0)

    counted = (*Payment.LIVE, State.FAILED, State.RETURNED)
    charged = Q(items__fee_currency="") & ~Q(items__state=State.SUSPECTED)
    listed = Batch.objects.visible_to(user).within(program)
    batches = listed.annotate(
        payments=Count("items", filter=among(*counted)),
        unanswered=Count("items", filter=among(*Payment.UNDER_WAY)),
        unheard=Count("items", filter=among(State.SENT)),
        total=amount(*counted),
        paid=amount(State.PAID),
        under_way=amount(*Payment.UNDER_WAY),
        unheard_amount=amount(State.SENT),
        not_paid=amount(State.FAILED, State.RETURNED),
        fees=Sum("items__fee", filter=charged, default=0),
    ).alias(
        doubts=Count("items", filter=among(State.UNKNOWN, State.SUSPECTED)),
        recalled=Count(
            "items", filter=among(State.DROPPED) & Q(items__left_at__isnull=False, items__repeats=None)
        ),
    )
    states = (
        (Q(doubts__gt=0), BatchState.DOUBTFUL),
        (Q(unanswered__gt=0), BatchState.AWAITING),
        (Q(paid__gt=0, not_paid=0, recalled=0), BatchState.PAID),
        (Q(paid__gt=0), BatchState.PARTLY_PAID),
        (Q(cancelled_at__isnull=False), BatchState.CANCELLED),
        (Q(exported_at=None), BatchState.READY),
    )
    whens = [When(condition, then=Value(state)) for condition, state in states]
    return batches.annotate(state=Case(*whens, default=Value(BatchState.FAILED)))


def payments_listed(user: User, program: Program) -> QuerySet[Payment]:
    """Those of the awards that `user` can list. Show them through `payments_shown`."""
    return Payment.objects.filter(award__in=Award.objects.listed_for(user, program).values("pk"))


def payment_listed(user: User, program: Program, pk: int) -> Payment:
    payment = payments_listed(user, program).filter(pk=pk).first()
    if payment is None:
        raise NotFound("No such payment.")
    return payment


@dataclass(frozen=True)
class ShownPayment:
    id: int
    award_id: int
    meant_for_id: int | None
    batch_id: int | None
    method: str
    state: str
    amount: int
    fee: int
    fee_currency: str
    left_at: datetime | None
    sealed: bool
    line: str
    """Its reference, to group by and never to show."""
    reference: str = ""
    payment_reference: str = ""
    destination: str = ""
    sent_by: str | None = None
    note: str = ""
    parts: tuple["ShownPayment", ...] = ()
    """Those of its whole transfer, once `as_transfers` has joined them."""


def payments_shown(user: User, program: Program, ids: Iterable[int]) -> list[ShownPayment]:
    """In the order of `ids`, which must come from `payments_listed`. Only finance sees a payee."""
    ids = list(ids)
    rows = Payment.objects.within(program).filter(pk__in=ids)
    open_ = set(rows.visible_to(user).values_list("pk", flat=True))
    sees_payees = Right.PAYEES in rights_of(user, program)
    found = {}
    for payment in rows.select_related("batch", "payee", "sent_by"):
        told: dict[str, Any] = {
            "reference": payment.reference if sees_payees else "",
            "destination": _destination(payment) if sees_payees or payment.platform else "",
            "sent_by": payment.sent_by and payment.sent_by.username,
            "note": payment.note,
        }
        found[payment.pk] = ShownPayment(
            id=payment.pk,
            award_id=payment.award_id,
            meant_for_id=payment.meant_for_id,
            batch_id=payment.batch_id,
            method=payment.method,
            state=payment.state,
            amount=payment.amount,
            fee=payment.fee,
            fee_currency=payment.fee_currency or program.currency,
            left_at=payment.left_at,
            payment_reference=payment.payment_reference,
            line=payment.reference,
            sealed=payment.pk not in open_,
            **(told if payment.pk in open_ else {}),
        )
    return [found[pk] for pk in ids if pk in found]


def as_transfers(payments: Iterable[ShownPayment]) -> list[ShownPayment]:
    """One row for each line of a payment file, described by a part that is not sealed if it has one."""
    lines: dict[object, list[ShownPayment]] = defaultdict(list)
    for each in payments:
        lines[each.line or each.id, each.state, each.payment_reference, each.meant_for_id is None].append(
            each
        )
    return [
        replace(
            min(parts, key=lambda each: each.sealed),
            amount=sum(each.amount for each in parts),
            fee=sum(each.fee for each in parts),
            fee_currency=max(parts, key=lambda each: each.fee).fee_currency,
            parts=tuple(parts),
        )
        for parts in lines.values()
    ]


def _destination(payment: Payment) -> str:
    if payment.platform:
        return f"{payment.platform}, report {payment.platform_report}"
    payee = payment.payee if payment.left_at is None and payment.payee else payment.destination
    used = NEEDS.get(payment.batch.provider) if payment.batch else None
    details = (getattr(payee, name) for name in dict.fromkeys(("name", *(used or ("email", "iban")))))
    return " · ".join(filter(None, details)) or NOT_KEPT
