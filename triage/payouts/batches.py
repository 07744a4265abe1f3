"""Batches: choosing awards, exporting them once, and calling a batch off."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import BadInput, Conflict
from triage.findings.actions import Action, Subject
from triage.findings.change import Change
from triage.payouts.blockers import PAID_LATE, PAYEE, paid_late, with_blockers
from triage.payouts.files import MOST_ITEMS, NEEDS, largest_item, payment_file
from triage.payouts.models import Award, Batch, BatchItem, Payee, Terms
from triage.payouts.movement import State, award_move, resting_state
from triage.payouts.rules import terms_of
from triage.programs.models import Program
from triage.programs.validation import required_reason

Item = BatchItem.State
UNREADABLE = "Its payee's details were encrypted under another secret key."


class Candidate(NamedTuple):
    award: Award
    payee: Payee | None
    problem: str
    """Why it cannot go into this provider's file, if it cannot."""


def unbatched(program: Program) -> QuerySet[Award]:
    ready = BatchItem.objects.filter(state=Item.READY).values("award")
    return Award.objects.within(program).filter(state=State.APPROVED, channel="").exclude(pk__in=ready)


def candidates(terms: Terms, provider: str, awards: QuerySet[Award]) -> list[Candidate]:
    awards = with_blockers(awards).annotate(payee_id=PAYEE)
    payees = {payee.pk: payee for payee in Payee.objects.filter(pk__in=awards.values(payee=PAYEE))}
    found = []
    for award in awards.select_related("report").defer("report__body").order_by("pk"):
        payee = payees.get(award.payee_id)
        found.append(
            Candidate(award, payee, vars(award)["blocker"] or _problem(terms, provider, award, payee))
        )
    return found


def _problem(terms: Terms, provider: str, award: Award, payee: Payee | None) -> str:
    if payee and payee.personal is None:
        return UNREADABLE
    if payee is None or not (payee.name or payee.email or payee.iban):
        return "Its reporter has no payee details."
    if missing := [name for name in NEEDS.get(provider, ()) if not getattr(payee, name)]:
        return f"Its payee has no {' or '.join(missing).replace('iban', 'IBAN').replace('email', 'e-mail')}."
    if terms.require_clearance and payee.tax_form not in Payee.CLEAR:
        return "Its payee's tax form is not cleared."
    largest = largest_item(provider, terms)
    if largest and award.amount > largest:
        return f"It is over PayPal's limit of {pretty(largest, terms.currency)} for one payment."
    return ""


def batch_create(change: Change, *, provider: str, award_ids: Collection[int] | None = None) -> Batch:
    """Batch the given awards, all or none; or with None, as many as are ready and fit in one file."""
    if provider not in Batch.Provider.values:
        raise BadInput(f"Provider must be one of {', '.join(Batch.Provider.values)}.")
    found = candidates(terms_of(change.program), provider, unbatched(change.program))
    most = MOST_ITEMS.get(provider)
    if award_ids is None:
        chosen = [candidate for candidate in found if not candidate.problem][:most]
    else:
        wanted = set(award_ids)
        chosen = [candidate for candidate in found if candidate.award.pk in wanted]
        if absent := wanted - {candidate.award.pk for candidate in chosen}:
            raise Conflict(
                f"A-{min(absent)} is not approved, is in a batch already, or is paid by a platform."
            )
        _refuse_problems(chosen)
    if most and len(chosen) > most:
        raise BadInput(
            f"{Batch.Provider(provider).label} takes {most:,} payments in a file, not {len(chosen):,}."
        )
    if not chosen:
        example = f" {found[0].award}: {found[0].problem}" if found and award_ids is None else ""
        raise Conflict(f"No approved award is ready for this batch.{example}")
    batch = Batch.objects.create(program=change.program, provider=provider, created_by=change.actor)
    BatchItem.objects.bulk_create(
        BatchItem(batch=batch, award=award, payee=payee, amount=award.amount) for award, payee, _ in chosen
    )
    change.rests_on |= {(Subject.AWARD, award.pk) for award, _, _ in chosen}
    change.record(Action.BATCH_CREATED, batch=batch.pk, provider=provider, awards=len(chosen))
    return batch


def _refuse_problems(chosen: list[Candidate]) -> None:
    if stuck := [f"{award}: {problem}" for award, _, problem in chosen if problem]:
        more = f" And {len(stuck) - 3} more." if len(stuck) > 3 else ""
        raise Conflict(f"{' '.join(stuck[:3])}{more}")


def batch_export(change: Change, *, batch: Batch, again: bool = False) -> str:
    """The payment file. The first export sends the awards; a later one holds only those with no result."""
    if batch.cancelled_at:
        raise Conflict(f"{batch} was cancelled.")
    terms = terms_of(change.program)
    if batch.exported_at is None:
        _send(change, terms, batch)
        batch.exported_at = timezone.now()
    elif not again:
        raise Conflict(
            f"{batch} was exported on {batch.exported_at:%Y-%m-%d at %H:%M} UTC. Uploading it twice pays "
            "everyone twice. Export it again only if the first file never reached the provider."
        )
    items = batch.items.filter(state=Item.SENT)
    if changed := items.exclude(payee_version=F("payee__version")).first():
        raise Conflict(
            f"The payee of A-{changed.award_id} has changed since {batch} was exported. "
            "If its file was never uploaded, cancel it and make a new batch."
        )
    if again and (twice := items.filter(award__in=paid_late().values("award")).first()):
        raise Conflict(
            f"A-{twice.award_id} cannot be exported again. {PAID_LATE} "
            f"If the file of {batch} was never uploaded, cancel it and make a new batch."
        )
    lines = list(items.select_related("payee"))
    if not lines:
        raise Conflict(f"{batch} has nothing left to pay.")
    if lost := next((item for item in lines if item.payee and item.payee.personal is None), None):
        raise Conflict(f"A-{lost.award_id}: {UNREADABLE}")
    batch.exports += 1
    batch.save()
    change.record(Action.BATCH_EXPORTED, batch=batch.pk, awards=len(lines), times=batch.exports)
    return payment_file(batch.provider, terms, lines)


def _send(change: Change, terms: Terms, batch: Batch) -> None:
    ready = batch.items.filter(state=Item.READY)
    chosen = candidates(terms, batch.provider, Award.objects.filter(pk__in=ready.values("award")))
    _refuse_problems(chosen)
    for award, payee, _ in chosen:
        ready.filter(award=award).update(payee=payee, payee_version=payee.version if payee else None)
        award_move(change, award, Action.AWARD_SENT, state=State.SENT)


def batch_cancel(change: Change, *, batch: Batch, reason: str = "") -> None:
    """Free the awards that have no result, for another batch."""
    if batch.cancelled_at:
        return
    if batch.exported_at:
        reason = required_reason(reason, "Cancelling a batch that was exported")
    batch.items.filter(state=Item.READY).update(state=Item.DROPPED)
    for item in (
        batch.items.filter(state=Item.SENT).select_related("award__report").defer("award__report__body")
    ):
        award_move(change, item.award, Action.AWARD_RECALLED, state=resting_state(item.award, approved=True))
    batch.cancelled_at = timezone.now()
    batch.save()
    change.record(Action.BATCH_CANCELLED, reason=reason, batch=batch.pk)
