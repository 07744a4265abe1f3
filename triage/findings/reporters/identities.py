"""A lead's decisions about a person: which identities are theirs, and whether their reports are held."""

from django.db.models import Q, QuerySet

from triage.common.errors import BadInput, Conflict
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.deadlines.wakeups import IN_PLAY, findings_touch
from triage.findings.models import Finding, Report, Reporter
from triage.findings.reporters.records import identities_of
from triage.findings.routing.models import Record


def findings_by(identities: QuerySet[Reporter]) -> QuerySet[Finding]:
    """Naming the program too would have SQLite walk all its findings."""
    return Finding.objects.filter(pk__in=Report.objects.filter(reporter__in=identities).values("finding"))


def _need(reason: str, deed: str) -> None:
    if not reason.strip():
        raise BadInput(f"{deed} takes a reason.")


def standing_set(change: Change, *, reporter: Reporter, standing: str, reason: str) -> None:
    """Set it for all of the person's identities. Nothing is dropped: their findings move between queues."""
    if standing not in Reporter.Standing.values:
        raise BadInput(f"Standing must be one of {', '.join(Reporter.Standing.values)}.")
    if standing == reporter.standing:
        return
    if standing != Reporter.Standing.NORMAL:
        _need(reason, "Throttling or blocking a reporter")
    identities = identities_of([reporter.person_id])
    identities.update(standing=standing)
    change.record(
        Action.REPORTER_STANDING_CHANGED,
        reason=reason,
        reporter=reporter.pk,
        standing=standing,
        was=reporter.standing,
    )
    findings_touch(change, findings=findings_by(identities).filter(IN_PLAY))


def identity_link(change: Change, *, main: Reporter, other: Reporter, reason: str) -> None:
    """Make `other` and its identities part of `main`'s person. The stricter standing holds for all."""
    _need(reason, "Linking identities")
    if main.person_id == other.person_id:
        raise Conflict(f"{main} and {other} are one person already.")
    linked = sorted(identities_of([other.person_id]).values_list("pk", flat=True))
    Reporter.objects.filter(pk__in=linked).update(same_as=main.person_id)
    Record.objects.filter(pk=other.person_id).delete()
    identities = identities_of([main.person_id])
    identities.update(standing=max(main.standing, other.standing, key=Reporter.Standing.values.index))
    change.record(
        Action.REPORTER_LINKED, reason=reason, reporter=other.pk, person=main.person_id, linked=linked
    )
    _touch(change, identities)


def identity_unlink(change: Change, *, reporter: Reporter, reason: str) -> None:
    _need(reason, "Unlinking an identity")
    person_id = reporter.same_as_id
    if person_id is None:
        raise Conflict(f"{reporter} is a main identity. Unlink the others from it.")
    Reporter.objects.filter(pk=reporter.pk).update(same_as=None)
    change.record(Action.REPORTER_UNLINKED, reason=reason, reporter=reporter.pk, person=person_id)
    _touch(change, identities_of([reporter.pk, person_id]))


def _touch(change: Change, identities: QuerySet[Reporter]) -> None:
    """Closed findings too, if shared: how many people reported one decides their shares."""
    findings_touch(change, findings=findings_by(identities).filter(IN_PLAY | Q(report_count__gt=1)))
