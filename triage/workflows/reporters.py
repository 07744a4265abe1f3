"""A lead's decisions about reporters."""

from collections.abc import Iterator
from contextlib import contextmanager

from triage.findings.change import Change
from triage.findings.models import Reporter
from triage.findings.reporters.identities import identity_link, identity_unlink, standing_set
from triage.findings.reporters.profiles import reporter_visible
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting


@contextmanager
def _managing(actor: User, reporter_id: int) -> Iterator[tuple[Change, Reporter]]:
    program_id = Reporter.objects.get_visible(actor, pk=reporter_id).program_id
    with acting(actor, program_id, Right.MANAGE) as change:
        yield change, reporter_visible(actor, change.program, reporter_id)


def set_standing(*, actor: User, reporter_id: int, standing: str, reason: str = "") -> None:
    with _managing(actor, reporter_id) as (change, reporter):
        standing_set(change, reporter=reporter, standing=standing, reason=reason)


def link(*, actor: User, reporter_id: int, other_id: int, reason: str) -> None:
    with _managing(actor, reporter_id) as (change, reporter):
        other = reporter_visible(actor, change.program, other_id)
        identity_link(change, main=reporter, other=other, reason=reason)


def unlink(*, actor: User, reporter_id: int, reason: str) -> None:
    with _managing(actor, reporter_id) as (change, reporter):
        identity_unlink(change, reporter=reporter, reason=reason)
