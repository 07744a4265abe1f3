"""Setting and lifting embargoes."""

from collections.abc import Collection

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.findings.change import Change
from triage.findings.embargo import embargo_apply, embargo_set
from triage.programs.models import Membership, User
from triage.workflows.transaction import acting_on


def embargo(*, actor: User, finding_id: int, usernames: Collection[str], reason: str = "") -> Change:
    """From now on only these members see the finding. The actor need not be among them."""
    with acting_on(actor, finding_id) as (change, finding):
        names = {storable(name) for name in usernames}
        members = Membership.objects.current().filter(program=change.program, user__username__in=names)
        ids = dict(members.values_list("user__username", "user"))
        if unknown := sorted(names - set(ids)):
            raise BadInput(f"The program has no member called “{unknown[0]}”.")
        embargo_set(change, finding=finding, user_ids=list(ids.values()), reason=reason)
    return change


def lift(*, actor: User, finding_id: int, reason: str = "") -> Change:
    with acting_on(actor, finding_id) as (change, finding):
        embargo_apply(change, finding=finding, circle=None, reason=reason)
    return change
