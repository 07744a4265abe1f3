"""Payees' details. Events name the fields that changed, never their values."""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import Q, QuerySet

from triage.common.errors import BadInput, Conflict, Forbidden, Stale
from triage.common.spreadsheets import safe_cell
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Reporter
from triage.payouts.blockers import PAYEE
from triage.payouts.models import Award, Batch, BatchItem, Payee, PayeeLink
from triage.payouts.movement import State, award_move, resting_state
from triage.programs.validation import length_check


def _checked(details: dict[str, Any]) -> dict[str, Any]:
    details = {
        name: " ".join(storable(v).split()) if isinstance(v, str) else v for name, v in details.items()
    }
    length_check("name", details.get("name"), 200)
    length_check("email", details.get("email"), 127)  # PayPal takes no longer one.
    if email := details.get("email"):
        try:
            validate_email(email)
        except ValidationError:
            raise BadInput("That is not an e-mail address.", field="email") from None
        # Escaping it in a payment file would send the money to another address.
        if safe_cell(email) != email:
            raise BadInput(
                "An address that starts with =, +, - or @ cannot go into a payment file safely.",
                field="email",
            )
    if details.get("iban"):
        details["iban"] = iban = details["iban"].replace(" ", "").upper()
        shaped = re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", iban)
        if not shaped or int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 != 1:
            raise BadInput("That is not an IBAN: its form or its check digits are wrong.", field="iban")
    if details.get("country"):
        details["country"] = details["country"].upper()
        if not re.fullmatch("[A-Z]{2}", details["country"]):
            raise BadInput("Give the country as two letters, such as DE.", field="country")
    return details


def awards_of(payee: Payee) -> QuerySet[Award]:
    return Award.objects.alias(payee=PAYEE).filter(Q(payee=payee.pk))


def _holds_follow(changes: Sequence[Change], payee: Payee) -> None:
    """`changes` has one change for each program that pays this payee."""
    waiting = awards_of(payee).filter(state__in=[State.PROPOSED, State.APPROVED, State.HELD])
    for change in changes:
        for award in waiting.filter(program=change.program).select_related("report").defer("report__body"):
            state = resting_state(award, approved=award.approved_at is not None)
            if state != award.state:
                award_move(
                    change, award, Action.AWARD_HELD if payee.held else Action.AWARD_RELEASED, state=state
                )


def _hold(changes: Sequence[Change], payee: Payee, fields: list[str]) -> None:
    payee.held, payee.version = True, payee.version + 1
    payee.save()
    for change in changes:
        if change.actor:
            payee.changed_by.add(change.actor)
        change.record(Action.PAYEE_CHANGED, payee=payee.pk, fields=fields)
    _holds_follow(changes, payee)


def payee_create(change: Change, *, reporter: Reporter, details: dict[str, Any]) -> Payee:
    """A reporter's first details change nothing, so they hold nothing."""
    payee = Payee.objects.create(**_checked(details))
    PayeeLink.objects.create(reporter=reporter, payee=payee)
    change.record(Action.PAYEE_ADDED, payee=payee.pk, reporter=reporter.pk)
    return payee


def payee_update(changes: Sequence[Change], *, payee: Payee, details: dict[str, Any]) -> None:
    changed = {name: value for name, value in _checked(details).items() if getattr(payee, name) != value}
    for name, value in changed.items():
        setattr(payee, name, value)
    if changed:
        _hold(changes, payee, sorted(changed))


def payee_share(changes: Sequence[Change], *, payee: Payee, reporter: Reporter) -> None:
    """Pay a further reporter through an existing payee. That redirects money, so it counts as a change."""
    if not payee.links.filter(reporter=reporter).exists():
        if PayeeLink.objects.filter(reporter=reporter).exists():
            raise Conflict("That reporter has payee details already. Change those instead.")
        PayeeLink.objects.create(reporter=reporter, payee=payee)
        _hold(changes, payee, ["reporters"])


def payee_follow_link(change: Change, *, person_id: int) -> None:
    """A linked identity with no payee is paid through the main one's, so the link counts as a change.

    Other programs are not locked here. Their awards keep their state, and `blockers` stops them.
    """
    payee = Payee.objects.filter(links__reporter=person_id).first()
    if payee and Reporter.objects.filter(same_as=person_id, payee_link=None).exists():
        _hold([change], payee, ["reporters"])


def payee_release(changes: Sequence[Change], *, payee: Payee, version: int | None = None) -> None:
    """`version` is the one that the second person checked."""
    if not payee.held:
        return
    if version is not None and version != payee.version:
        raise Stale("The payee was changed again while you had it open. Check it, then release it.")
    if any(change.actor and change.actor in payee.changed_by.all() for change in changes):
        raise Forbidden("You made this change. A second person, from finance or a lead, has to release it.")
    payee.held = False
    payee.save()
    payee.changed_by.clear()
    for change in changes:
        change.record(Action.PAYEE_RELEASED, payee=payee.pk)
    _holds_follow(changes, payee)


def payee_erase(change: Change, *, reporter: Reporter) -> None:
    """Wipe a reporter's payee details. Their awards and the ledger, which name nobody, stay whole.

    A payee who is also paid as another reporter keeps the details for that one.
    """
    batches = BatchItem.objects.filter(award__reporter=reporter).values("batch")
    Batch.objects.filter(pk__in=batches).update(problems=[])
    Award.objects.filter(reporter=reporter, state__in=[State.FAILED, State.RETURNED]).update(note="")
    link = PayeeLink.objects.filter(reporter=reporter).select_related("payee").first()
    if link is None:
        return
    payee = link.payee
    if payee.links.count() > 1:
        link.payee = Payee.objects.create()
        link.save()
        BatchItem.objects.filter(award__reporter=reporter).update(payee=link.payee, payee_version=0)
    else:
        blank = Payee()
        for name in Payee.DETAILS:
            setattr(payee, name, getattr(blank, name))
        payee.version += 1
        payee.save()
    change.record(Action.PAYEE_ERASED, reporter=reporter.pk)
