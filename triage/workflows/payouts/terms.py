"""A lead's changes to the terms, tables, campaigns and rounds. Amounts are in minor units here."""

from datetime import datetime
from typing import Any

from triage.common.errors import Conflict
from triage.payouts import rounds, terms
from triage.payouts.models import Campaign, Round
from triage.payouts.rules import Rates
from triage.programs.access import Right
from triage.programs.models import Program, User
from triage.workflows.change import acting


def set_terms(*, actor: User, program: Program, **values: Any) -> list[str]:
    with acting(actor, program.pk, Right.MANAGE) as change:
        return terms.terms_set(change, **values) + terms.pool_ensure(change)


def set_table(
    *, actor: User, program: Program, rates: Rates, effective_from: datetime | None = None
) -> list[str]:
    with acting(actor, program.pk, Right.MANAGE) as change:
        return terms.table_set(change, rates=rates, effective_from=effective_from)


def set_campaign(*, actor: User, program: Program, name: str, **values: Any) -> Campaign:
    with acting(actor, program.pk, Right.MANAGE) as change:
        terms.campaign_set(change, name=name, **values)
        return Campaign.objects.within(program).get(name=name)


def remove_campaign(*, actor: User, program: Program, campaign_id: int) -> None:
    with acting(actor, program.pk, Right.MANAGE) as change:
        terms.campaign_remove(
            change, campaign=Campaign.objects.within(program).get_visible(actor, pk=campaign_id)
        )


def _round(actor: User, program: Program, round_id: int) -> Round:
    return Round.objects.within(program).get_visible(actor, pk=round_id)


def add_round(*, actor: User, program: Program, name: str, **values: Any) -> Round:
    with acting(actor, program.pk, Right.MANAGE) as change:
        if Round.objects.within(program).filter(name=name).exists():
            raise Conflict(f"There is a round called “{name}” already.")
        return rounds.round_set(change, name=name, **values)[0]


def change_round(*, actor: User, program: Program, round_id: int, **values: Any) -> Round:
    with acting(actor, program.pk, Right.MANAGE) as change:
        return rounds.round_set(change, name=_round(actor, program, round_id).name, **values)[0]


def remove_round(*, actor: User, program: Program, round_id: int) -> None:
    with acting(actor, program.pk, Right.MANAGE) as change:
        rounds.round_remove(change, round_=_round(actor, program, round_id))


def settle_round(*, actor: User, program: Program, round_id: int, tell: bool = True) -> None:
    with acting(actor, program.pk, Right.MANAGE) as change:
        rounds.round_settle(change, round_=_round(actor, program, round_id), tell=tell)
