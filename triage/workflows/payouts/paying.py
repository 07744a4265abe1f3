"""Payees and batches."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from triage.common.errors import Conflict, Forbidden, NotFound, Stale
from triage.findings.change import Change
from triage.payouts import batches, payees
from triage.payouts.listing import reporter_listed
from triage.payouts.models import Award, Batch, Payee
from triage.payouts.movement import payee_of
from triage.payouts.results import Outcome, read_result, result_apply
from triage.programs.access import Right, require, rights_of
from triage.programs.models import Program, User
from triage.workflows.change import acting, begin


def _programs_of(payee: Payee | None, program: Program) -> list[int]:
    others = payee.links.values_list("reporter__program", flat=True) if payee else []
    return sorted({program.pk, *others})


@contextmanager
def _acting_for(actor: User, program: Program, payee: Payee | None, right: Right) -> Iterator[list[Change]]:
    """One change for each program that pays the payee. They are locked in order, so none can deadlock."""
    require(actor, program, right)
    ids = _programs_of(payee, program)
    with ExitStack() as stack:
        changes = [stack.enter_context(begin(pk, actor)) for pk in ids]
        if _programs_of(payee, program) != ids:
            raise Stale("Someone changed the payee just now. Try again.")
        if any(right not in rights_of(actor, change.program) for change in changes):
            raise Forbidden(
                "This payee is also paid by another program, so this takes the same role in both."
            )
        if payee:
            payee.refresh_from_db()
        yield changes


def save_payee(*, actor: User, program: Program, reporter_id: int, details: dict[str, Any]) -> None:
    reporter = reporter_listed(actor, program, reporter_id)
    payee = payee_of(reporter.pk)
    with _acting_for(actor, program, payee, Right.PAYEES) as changes:
        if payee_of(reporter.pk) != payee:
            raise Stale("Someone gave this reporter payee details just now. Check them first.")
        if payee:
            payees.payee_update(changes, payee=payee, details=details)
        else:
            payees.payee_create(changes[0], reporter=reporter, details=details)


def share_payee(*, actor: User, program: Program, reporter_id: int, payee_id: int) -> None:
    reporter = reporter_listed(actor, program, reporter_id)
    payee = Payee.objects.visible_to(actor).filter(pk=payee_id).first()
    if payee is None:
        raise NotFound("No such payee.")
    with _acting_for(actor, program, payee, Right.PAYEES) as changes:
        payees.payee_share(changes, payee=payee, reporter=reporter)


def release_payee(*, actor: User, program: Program, reporter_id: int, version: int | None = None) -> None:
    """A lead can be the second person, though only finance sees the details."""
    payee = payee_of(reporter_listed(actor, program, reporter_id).pk)
    if payee is None:
        raise Conflict("That reporter has no payee details.")
    with _acting_for(actor, program, payee, Right.APPROVE) as changes:
        payees.payee_release(changes, payee=payee, version=version)


def create_batch(
    *, actor: User, program: Program, provider: str, award_ids: Collection[int] | None = None
) -> Batch:
    with acting(actor, program.pk, Right.PAYEES) as change:
        ours = set(Award.objects.within(program).filter(pk__in=award_ids or ()).values_list("pk", flat=True))
        if missing := set(award_ids or ()) - ours:
            raise NotFound(f"There is no award A-{min(missing)}.")
        return batches.batch_create(change, provider=provider, award_ids=award_ids)


@contextmanager
def _acting_on_batch(actor: User, program: Program, batch_id: int) -> Iterator[tuple[Change, Batch]]:
    with acting(actor, program.pk, Right.PAYEES) as change:
        yield change, Batch.objects.within(program).get_visible(actor, pk=batch_id)


def export_batch(*, actor: User, program: Program, batch_id: int, again: bool = False) -> str:
    with _acting_on_batch(actor, program, batch_id) as (change, batch):
        return batches.batch_export(change, batch=batch, again=again)


def cancel_batch(*, actor: User, program: Program, batch_id: int, reason: str = "") -> None:
    with _acting_on_batch(actor, program, batch_id) as (change, batch):
        batches.batch_cancel(change, batch=batch, reason=reason)


def import_result(*, actor: User, program: Program, batch_id: int, file: bytes | IO[bytes]) -> Outcome:
    require(actor, program, Right.PAYEES)
    lines = read_result(file, program.currency)
    with _acting_on_batch(actor, program, batch_id) as (change, batch):
        return result_apply(change, batch=batch, lines=lines)
