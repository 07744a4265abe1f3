"""Entering, changing and releasing payees."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from triage.common.errors import Conflict, Forbidden, NotFound, Stale
from triage.findings.change import Change
from triage.payouts import payees
from triage.payouts.listing import reporter_listed
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.programs.access import Right, require, rights_of
from triage.programs.models import Program, User
from triage.workflows.change import begin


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
