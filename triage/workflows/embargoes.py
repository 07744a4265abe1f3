"""Setting and lifting embargoes, and releasing the reports that they hold."""

from collections.abc import Collection

from triage.common.errors import BadInput, Conflict
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.embargo import (
    allowlist_apply,
    embargo_set,
    embargoes_hand_over,
    is_auto_embargoed,
    lookalikes,
)
from triage.findings.grouping import reports_split, suggestion_dismiss
from triage.findings.models import Finding
from triage.programs.models import Membership, User
from triage.workflows.change import acting_on, acting_on_report, begin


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
        allowlist_apply(change, finding=finding, allowlist=None, reason=reason)
    return change


def hand_over(*, program_id: int, to: User, leaving: User | None = None) -> list[Finding]:
    """For the operator alone, who can read the database anyway. No page or endpoint may call it."""
    with begin(program_id) as change:
        return embargoes_hand_over(change, to=to, leaving=leaving)


def release(*, actor: User, report_id: int, reason: str = "") -> Finding:
    """Say that a report is about another bug, and give it to the whole program. Returns its finding."""
    with acting_on_report(actor, report_id) as (change, report):
        finding = change.finding_of(report)
        if finding is None or not finding.embargoed:
            raise Conflict(f"{report} is not under embargo.")
        if not is_auto_embargoed(finding):
            if finding.report_count == 1:
                raise Conflict(f"{report} is all that {finding} holds. To show it, lift the embargo.")
            finding = reports_split(change, finding=finding, reports=[report], reason=reason)
        elif finding.unconfirmed_count:
            raise Conflict(
                f"Releasing {finding} would show all its reports, and some are only linked automatically. "
                "Confirm those, or split them off, first."
            )
        for other in lookalikes(finding).visible_to(actor).filter(embargoed=True):
            suggestion_dismiss(change, finding=finding, other=other)
        allowlist_apply(change, finding=finding, allowlist=None, reason=reason)
        change.record(Action.REPORT_RELEASED, report=report, finding=finding, reason=reason)
    return finding
