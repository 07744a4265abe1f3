"""Reading what a provider or a person says became of a batch, and applying it. A line in doubt is listed."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from django.utils import timezone

from triage.common.amounts import column_mark, pretty, require_currency, to_minor
from triage.common.errors import BadInput, Conflict
from triage.common.inputs import opened
from triage.common.tables import NoHeader, Row, column_name, pick, read_table
from triage.common.text import fitted
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts.awards import award_fail, award_return, fee_post
from triage.payouts.models import Award, Batch, BatchItem
from triage.payouts.movement import as_paid, award_move
from triage.payouts.recount import awards_recount

MOST_LINES = 50_000
PENDING = "pending"

# Providers do not publish their result columns, so each is known by several names, likeliest first.
REFERENCE = (
    "sender_item_id", "reference", "reference_id", "payment_reference", "reference_number",
    "unique_identifier", "customer_id", "custom_number", "our_reference", "award", "award_id",
)  # fmt: skip
STATUS = ("transaction_status", "status", "state", "result", "payment_status", "item_status")
AMOUNT = (
    "amount", "payout_amount", "payout_item_amount", "amount_paid", "target_amount_after_fees",
    "target_amount", "gross", "value",
)  # fmt: skip
CURRENCY = ("currency", "currency_code", "target_currency")
FEE = ("fee", "fees", "payout_item_fee", "source_fee_amount", "total_fees", "fee_amount")
FEE_CURRENCY = ("fee_currency", "source_fee_currency")
TRANSACTION = ("transaction_id", "transfer_id", "transfer_wise_id", "payout_item_id", "payment_id", "id")
EMAIL = ("recipient_email", "email", "e_mail", "recipient", "receiver", "to_email_address", "email_address")

_WORDS = {
    "paid": "paid success successful succeeded completed complete claimed outgoing_payment_sent",
    "failed": "failed failure denied blocked rejected declined cancelled canceled error",
    "returned": "returned refunded reversed funds_refunded bounced_back charged_back",
    PENDING: "pending onhold on_hold held unclaimed processing sent new in_progress funds_converted "
    "incoming_payment_waiting waiting_for_recipient",
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}

Item = BatchItem.State
_REFERENCE = re.compile(r"(?<![A-Z0-9])(?:B-?(\d{1,18})[- ]?)?A-?(\d{1,18})(?![A-Z0-9])", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    place: str
    reference: str = ""
    email: str = ""
    outcome: str = ""
    status: str = ""
    amount: int = 0
    fee: int | None = None
    transaction: str = ""
    problem: str = ""


def _is_header(names: set[str]) -> bool:
    names = {_bare(name) for name in names}
    return all(names.intersection(group) for group in (REFERENCE + EMAIL, STATUS, AMOUNT))


def _bare(name: str) -> str:
    """`Amount (USD)` is the amount."""
    return re.sub(r"^(amount|fees?)_[a-z]{3}$", r"\1", name)


def read_result(source: bytes | IO[bytes], currency: str) -> list[Line]:
    with opened(source) as file:
        try:
            rows = list(islice(read_table(file, _is_header), MOST_LINES + 1))
        except NoHeader:
            raise BadInput(
                "A result file needs a header with a reference (or e-mail), a status and an amount."
            ) from None
        if file.damage:
            raise BadInput(f"The file cannot be used: {file.damage}.")
    if len(rows) > MOST_LINES:
        raise BadInput(f"The file has over {MOST_LINES:,} lines. Split it.")
    if not rows:
        raise BadInput("The file has a header, but no lines under it.")
    for name in rows[0].cells:
        if name != _bare(name):
            require_currency(name[-3:].upper(), currency)
    rows = [
        Row(row.place, {_bare(name): cell for name, cell in row.cells.items()}, row.problem) for row in rows
    ]
    rows = [row for row in rows if not _is_total(row)]
    amount_mark, fee_mark = (column_mark(pick(row.cells, *names) for row in rows) for names in (AMOUNT, FEE))
    return [_line(row, currency, amount_mark, fee_mark) for row in rows]


def _is_total(row: Row) -> bool:
    words = {column_name(cell) for cell in row.cells.values()}
    return not pick(row.cells, *STATUS) and bool(words & {"total", "totals", "sum", "grand_total"})


def _line(row: Row, currency: str, amount_mark: str | None, fee_mark: str | None) -> Line:
    cells = row.cells
    reference, status = pick(cells, *REFERENCE).lstrip("'"), pick(cells, *STATUS)
    if row.problem:
        return Line(row.place, problem=f"The line cannot be read: {row.problem}.")
    outcome = OUTCOMES.get(column_name(status))
    if outcome is None:
        said = f"The status “{status[:40]}” is not known." if status else "It has no status."
        return Line(row.place, reference, problem=f"{said} Write paid, failed, returned or pending.")
    try:
        require_currency(pick(cells, *CURRENCY), currency)
        amount = to_minor(pick(cells, *AMOUNT), currency, mark=amount_mark)
        fee = _fee(cells, currency, fee_mark)
    except BadInput as error:
        return Line(row.place, reference, problem=str(error))
    email, transaction = pick(cells, *EMAIL).casefold(), pick(cells, *TRANSACTION).lstrip("'")
    return Line(row.place, reference, email, outcome, column_name(status), amount, fee, transaction)


def _fee(cells: dict[str, str], currency: str, mark: str | None) -> int | None:
    """Statements write a fee as money going out, with a minus."""
    text = pick(cells, *FEE).lstrip("'").lstrip("-−")
    if not text or text.casefold() in {"n/a", "–"}:
        return None
    try:
        require_currency(pick(cells, *FEE_CURRENCY), currency)
        return to_minor(text, currency, mark=mark)
    except BadInput as error:
        raise BadInput(f"Its fee: {error}") from None


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    """Lines by what they did: paid, failed, returned, pending or unchanged."""
    problems: list[dict[str, str]] = field(default_factory=list)
    unanswered: int = 0
    """The batch's payments that still have no result."""


def result_apply(change: Change, *, batch: Batch, lines: list[Line]) -> Outcome:
    if batch.exported_at is None:
        raise Conflict(f"{batch} has not been exported yet, so it has no result.")
    items = batch.items.exclude(payee_version=None).select_related("payee", "award__report")
    matcher = _Matcher(batch, list(items.defer("award__report__body")))
    outcome = Outcome()
    payments: dict[int, str] = {}
    for line in lines:
        try:
            if line.problem:
                raise Conflict(line.problem)
            item = matcher.item_for(line)
            if line.amount != item.amount:
                ours, theirs = (pretty(each, change.program.currency) for each in (item.amount, line.amount))
                raise Conflict(f"The amount differs: the line says {theirs}, and the batch {ours}.")
            if (
                line.outcome == Item.PAID
                and payments.setdefault(item.pk, line.transaction) != line.transaction
            ):
                raise Conflict(
                    "An earlier line pays this too, in another transaction: it may have been paid twice."
                )
            outcome.counts[_apply(change, item, line)] += 1
        except Conflict as error:
            problem = {"place": line.place, "reference": line.reference, "cause": str(error)}
            outcome.problems.append({name: fitted(text, 300) for name, text in problem.items()})
    if late := set(items.exclude(paid_as=None).values_list("paid_as__report__finding", flat=True)):
        awards_recount(change, finding_ids=late)
    outcome.unanswered = batch.items.filter(state=Item.SENT).count()
    batch.problems = outcome.problems
    batch.save()
    change.record(
        Action.BATCH_RESULT_IMPORTED, batch=batch.pk, counts=outcome.counts, problems=len(outcome.problems)
    )
    return outcome


class _Matcher:
    def __init__(self, batch: Batch, items: list[BatchItem]) -> None:
        self.batch = batch
        self.by_award = {item.award_id: item for item in items}
        self.by_email: dict[str, list[BatchItem]] = defaultdict(list)
        for item in items:
            if item.payee and item.payee.email:
                self.by_email[item.payee.email.casefold()].append(item)

    def item_for(self, line: Line) -> BatchItem:
        if line.reference:
            found = _REFERENCE.search(line.reference)
            if found and found[1] and int(found[1]) != self.batch.pk:
                raise Conflict(f"It belongs to batch B-{int(found[1])}.")
            items = [self.by_award[int(found[2])]] if found and int(found[2]) in self.by_award else []
        else:
            theirs = self.by_email.get(line.email, [])
            items = [item for item in theirs if item.amount == line.amount] or theirs
        if not items:
            raise Conflict("It matches nothing in this batch.")
        if len(items) > 1:
            raise Conflict("It has no reference, and its address has several payments in this batch.")
        return items[0]


def _apply(change: Change, item: BatchItem, line: Line) -> str:
    """A result never moves backwards, so an older file imported after a newer one undoes nothing."""
    award, cause = item.award, f"The provider reports “{line.status}”."
    if line.outcome == PENDING:
        return PENDING if item.state == Item.SENT else "unchanged"
    if item.paid_as_id:
        raise _paid_late(item)
    done = line.outcome
    if item.state == Item.PAID and line.outcome == Item.FAILED:
        raise Conflict("It is recorded as paid. If the money came back, mark the award returned.")
    if item.state == Item.PAID and line.outcome == Item.PAID:
        if line.transaction and item.payment_reference not in {"", fitted(line.transaction, 255)}:
            raise Conflict("It is recorded as paid in another transaction: it may have been paid twice.")
        done = "unchanged"
    elif line.outcome == Item.PAID and item.state != Item.RETURNED:
        _pay(change, item, line)
    elif line.outcome == Item.FAILED and item.state == Item.SENT:
        award_fail(change, award=award, reason=cause)
    elif line.outcome == Item.RETURNED and item.state in {Item.SENT, Item.PAID}:
        award_return(change, award=award, reason=cause)
    else:
        return "unchanged"
    if not item.paid_as_id:
        item.state = line.outcome
    item.payment_reference = item.payment_reference or fitted(line.transaction, 255)
    if line.fee and not item.fee:
        fee_post(change, award=award, amount=line.fee)
        item.fee = line.fee
    item.save()
    if item.paid_as_id:
        raise _paid_late(item)
    return done


def _paid_late(item: BatchItem) -> Conflict:
    return Conflict(
        f"It was paid after this attempt was given up, and is in the ledger as A-{item.paid_as_id}. "
        f"Check {item.award}: it may have been paid twice. If the money came back, "
        f"mark A-{item.paid_as_id} returned."
    )


def _pay(change: Change, item: BatchItem, line: Line) -> None:
    """Money that left is recorded even if we had given the attempt up, or the retry would pay it again."""
    award = item.award
    given_up = award.state in Award.UNPAID and award.approved_at and award.amount == item.amount
    if item.state != Item.SENT and not given_up:
        _pay_apart(change, item, line)
        return
    paid = as_paid(change, award, at=timezone.now(), reference=line.transaction)
    award_move(change, award, Action.AWARD_PAID, channel="", **paid)
    item.payment_reference = award.payment_reference


def _pay_apart(change: Change, item: BatchItem, line: Line) -> None:
    """Its award has moved on, so the money gets one of its own, which a recount holds against what is due."""
    award = item.award
    by_hand = not award.paid_by_platform and not award.items.filter(state=Item.PAID).exists()
    if award.state == Award.State.PAID and award.amount == item.amount and by_hand:
        raise Conflict(f"{award} was marked paid by hand. If that was another payment, it was paid twice.")
    late = Award(
        program=change.program,
        report=award.report,
        reporter_id=award.reporter_id,
        round_id=award.round_id,
        kind=award.kind,
        policy=award.policy,
        amount=item.amount,
        explanation=f"Approved as {award}, and paid by batch {item.batch} after that attempt was given up.",
    )
    paid = as_paid(change, late, at=timezone.now(), reference=line.transaction)
    award_move(change, late, Action.AWARD_PAID, approved_at=item.batch.exported_at, **paid)
    item.paid_as = late
