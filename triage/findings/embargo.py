"""Limiting a finding to named members. `models.guard` does the hiding."""

from collections.abc import Collection, Iterable

from django.db.models import OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from triage.common.errors import BadInput, Conflict
from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.models import Event, Finding, Match
from triage.findings.models.finding import Findings
from triage.programs.access import Right
from triage.programs.models import Membership, Program, User

EMBARGO_PROBABILITY = 0.5
"""A new report that matches an embargoed finding this well is embargoed for that finding's members."""

Allowlist = frozenset[int] | None
"""The ids of the users who may see a finding, or None if there is no embargo."""


def allowlist_of(finding: Finding) -> Allowlist:
    return frozenset(finding.embargo_members.values_list("pk", flat=True)) if finding.embargoed else None


def stricter(first: Allowlist, second: Allowlist) -> Allowlist:
    """Those who may see both; the first list if nobody may."""
    if first is None or second is None:
        return second if first is None else first
    return (first & second) or first


def _can_own(program_id: int, user_ids: Collection[int]) -> bool:
    return Membership.objects.having(Right.TRIAGE).filter(program=program_id, user__in=user_ids).exists()


def strictest(findings: Iterable[Finding]) -> Allowlist:
    """Those who may see all of these findings, as far as that leaves someone who can triage."""
    allowlist = None
    for finding in findings:
        narrowed = stricter(allowlist, allowlist_of(finding))
        if allowlist is None or _can_own(finding.program_id, narrowed or ()):
            allowlist = narrowed
    return allowlist


def auto_embargoed(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    """Those under an embargo that no person chose: the matcher found them close to an embargoed one."""
    changes = Event.objects.filter(finding=OuterRef("pk"), action__in=Action.having(Trait.EMBARGO))
    # A merge may have brought the secret itself.
    decided = changes.filter(Q(actor__isnull=False) | Q(action=Action.FINDING_ABSORBED))
    latest = decided.exclude(data__has_key="followed").order_by("-pk")
    last = Coalesce(Subquery(latest.values("action")[:1]), Value(""))
    unchosen = Q(last="") | Q(last=Action.FINDING_EMBARGO_LIFTED)
    return findings.alias(last=last).filter(unchosen, embargoed=True, merged_into=None)


def is_auto_embargoed(finding: Finding) -> bool:
    return finding.embargoed and auto_embargoed(Finding.objects.filter(pk=finding.pk)).exists()


def lookalikes(finding: Finding) -> Findings:
    """The other findings with a report that matches one of this finding's, and no verdict on that."""
    close = Match.objects.filter(probability__gte=EMBARGO_PROBABILITY, verdict="")
    later = close.filter(other__finding=finding).values_list("report__finding", flat=True)
    earlier = close.filter(report__finding=finding).values_list("other__finding", flat=True)
    return Finding.objects.filter(pk__in={*later, *earlier} - {finding.pk})


def embargo_set(change: Change, *, finding: Finding, user_ids: Collection[int], reason: str = "") -> None:
    """A person names the members. What the matcher embargoed under the old list follows the new one."""
    members = Membership.objects.filter(program=change.program, user__in=user_ids)
    if not user_ids:
        raise BadInput("An embargo needs at least one member. To end it, lift it.")
    if members.current().count() != len(set(user_ids)):
        raise BadInput("Everyone on an embargo must be a member of the program.")
    if not _can_own(change.program.pk, user_ids):
        raise BadInput("An embargo needs a reviewer or a lead on it, to own the finding.")
    was, allowlist = allowlist_of(finding), frozenset(user_ids)
    if allowlist == was and not is_auto_embargoed(finding):
        return
    _spread(change, finding, allowlist)
    change.record(Action.FINDING_EMBARGOED, finding=finding, reason=reason, members=sorted(allowlist))
    for follower in map(change.adopt, auto_embargoed(lookalikes(finding))):
        if allowlist_of(follower) == was:
            _follow(change, follower, allowlist, "The list of the finding that it resembles changed.")


def allowlist_apply(change: Change, *, finding: Finding, allowlist: Allowlist, reason: str = "") -> None:
    """Give the finding, and the shells of those merged into it, exactly this allowlist."""
    if allowlist != allowlist_of(finding):
        _spread(change, finding, allowlist)
        action = Action.FINDING_EMBARGO_LIFTED if allowlist is None else Action.FINDING_EMBARGOED
        change.record(action, finding=finding, reason=reason, members=sorted(allowlist or ()))


def _follow(change: Change, finding: Finding, allowlist: frozenset[int], reason: str) -> None:
    """Change a list as a side effect, which is nobody's decision about this finding."""
    if allowlist != allowlist_of(finding):
        _spread(change, finding, allowlist)
        change.record(
            Action.FINDING_EMBARGOED, finding=finding, reason=reason, members=sorted(allowlist), followed=True
        )


def _spread(change: Change, finding: Finding, allowlist: Allowlist) -> None:
    pending = [finding]
    while pending:
        current = pending.pop()
        current.embargoed, current.stack = allowlist is not None, None
        current.save()
        current.embargo_members.set(allowlist or ())
        pending += [change.adopt(shell) for shell in current.absorbed.all()]


def _unstaffed(program: Program, *, without: User | None = None) -> QuerySet[Finding]:
    """The embargoed findings with no reviewer or lead on their list, or none but `without`."""
    triagers = Membership.objects.within(program).having(Right.TRIAGE).exclude(user=without)
    embargoed = Finding.objects.live().filter(program=program, embargoed=True)
    return embargoed.exclude(embargo_members__in=triagers.values("user")).order_by("pk")


def embargoes_keep_staffed(change: Change) -> None:
    """Refuse to remove or demote an embargo's last reviewer or lead. Others who left come off each list.

    Nobody is added in their place: a lead could then get in by removing them.
    """
    changed = {event.data["user"] for event in change.having(Trait.TEAM) if "user" in event.data}
    if not changed:
        return
    if _unstaffed(change.program).filter(embargo_members__in=changed).exists():
        raise Conflict(
            "That would leave an embargo with no reviewer or lead. The member must first add a colleague to "
            "it. If they cannot, the operator can run the hand_over command."
        )
    left = changed - set(Membership.objects.within(change.program).current().values_list("user", flat=True))
    affected = Finding.objects.live().filter(program=change.program, embargoed=True, embargo_members__in=left)
    for finding in map(change.adopt, affected.distinct().order_by("pk")):
        _follow(change, finding, (allowlist_of(finding) or frozenset()) - left, "A member left the program.")


def embargoes_hand_over(change: Change, *, to: User, leaving: User | None) -> list[Finding]:
    """Add `to` wherever an embargo has no reviewer or lead, or none but `leaving`."""
    if to == leaving or not _can_own(change.program.pk, [to.pk]):
        raise BadInput(f"{to} is not a reviewer or lead who stays in {change.program.slug}.")
    findings = [change.adopt(finding) for finding in _unstaffed(change.program, without=leaving)]
    for finding in findings:
        allowlist = (allowlist_of(finding) or frozenset()) | {to.pk}
        _follow(change, finding, allowlist, f"The operator added {to}, so that someone can own it.")
    return findings
