"""Batches and their payments."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

from triage.common.errors import NotFound
from triage.findings.change import Change
from triage.payouts import batches
from triage.payouts.models import Award, Batch
from triage.payouts.payment_listing import payment_listed
from triage.payouts.payments import suspicion_resolve
from triage.payouts.result_files import read_result
from triage.payouts.results import Outcome, result_apply
from triage.programs.access import Right, require
from triage.programs.models import Program, User
from triage.workflows.change import acting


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


def resolve_payment(*, actor: User, program: Program, payment_id: int, left: bool, reason: str) -> None:
    with acting(actor, program.pk, Right.APPROVE) as change:
        suspicion_resolve(
            change, payment=payment_listed(actor, program, payment_id), left=left, reason=reason
        )
