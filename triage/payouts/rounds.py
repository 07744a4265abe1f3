"""Rounds: setting them up, what settling waits for, and settling."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.common.amounts import pretty
from triage.common.errors import BadInput, Conflict
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.audits.claims import KnownClaim
from triage.findings.change import Change
from triage.findings.conversation import reply_add
from triage.findings.models import Finding, Flag, Report
from triage.findings.models.finding import Findings
from triage.findings.models.report import Reports
from triage.findings.states import UNDECIDED
from triage.payouts.cases import cases_of
from triage.payouts.contenders import claims_on_money
from triage.payouts.dues import calculate
from triage.payouts.models import Award, Round, Share
from triage.payouts.recount import scope_of
from triage.payouts.rules import Rules, terms_of
from triage.programs.models import User
from triage.programs.validation import validate

WAITS = {
    "findings": "Undecided findings",
    "links": "Unchecked links",
    "appeals": "Open appeals",
    "unmatched": "Reports not matched yet",
    "known_issues": "Known issues that may come before a paid report",
}


def round_set(change: Change, *, name: str, **values: Any) -> tuple[Round, list[str]]:
    """Add a round, or set the given fields on the one of that name."""
    rounds, name = Round.objects.within(change.program), storable(name)
    round_ = rounds.filter(name=name).first() or Round(program=change.program, name=name)
    added = round_.pk is None
    changed = [field for field, value in values.items() if getattr(round_, field) != value]
    if not changed and not added:
        return round_, []
    if round_.settled_at:
        raise Conflict(f"Round “{name}” is settled, so its {changed[0]} cannot change.")
    for field in changed:
        setattr(round_, field, values[field])
    if not round_.pool:
        raise BadInput(f"Round “{name}” needs a pool above zero.", field="pool")
    validate(round_, "name", *changed)
    if round_.opens_at and round_.closes_at and round_.closes_at <= round_.opens_at:
        raise BadInput(f"Round “{name}” closes before it opens.", field="closes_at")
    round_.save()
    terms_of(change.program).save()
    for earlier, later in pairwise(rounds.all()):
        if not earlier.closes_at or not later.opens_at or later.opens_at < earlier.closes_at:
            raise BadInput(f"Rounds “{earlier}” and “{later}” overlap: one must close before the next opens.")
    change.record(Action.ROUND_SET, round=round_.pk, fields=changed, reprices=True)
    pool = pretty(round_.pool, change.program.currency)
    return round_, [
        f"round {name}: " + (f"added, with a pool of {pool}" if added else f"{', '.join(changed)} changed")
    ]


def round_remove(change: Change, *, round_: Round) -> None:
    if round_.settled_at:
        raise Conflict(f"Round “{round_}” is settled, and stays on record.")
    round_.awards.update(round=None)
    change.record(Action.ROUND_REMOVED, round=round_.pk, reprices=True)
    round_.delete()


@dataclass(frozen=True)
class Waits:
    """What keeps a round from being settled."""

    clock: str
    findings: Findings
    links: Reports
    appeals: Reports
    unmatched: Reports
    claims: Sequence[KnownClaim] = ()

    @property
    def known_issues(self) -> Reports:
        return Report.objects.filter(pk__in={claim.known.pk for claim in self.claims})

    def rows(self) -> dict[str, Findings | Reports]:
        return {name: getattr(self, name) for name in WAITS}

    def seen_by(self, user: User) -> "Waits":
        """A claim tells of two findings, so it takes seeing both."""
        known = set(self.known_issues.visible_to(user).values_list("pk", flat=True))
        claimed = Finding.objects.visible_to(user).filter(pk__in={claim.finding_id for claim in self.claims})
        findings = set(claimed.values_list("pk", flat=True))
        return Waits(
            self.clock,
            self.findings.visible_to(user),
            self.links.visible_to(user),
            self.appeals.visible_to(user),
            self.unmatched.visible_to(user),
            claims=[each for each in self.claims if each.known.pk in known and each.finding_id in findings],
        )

    def sentences(self) -> list[str]:
        counts = {WAITS[name]: rows.count() for name, rows in self.rows().items()}
        return [self.clock] * bool(self.clock) + [
            f"{what}: {count}." for what, count in counts.items() if count
        ]


def _clock(round_: Round, now: datetime) -> str:
    if round_.closes_at is None or round_.appeals_end_at is None:
        return "It has no closing time yet."
    if now < round_.closes_at:
        return "It is still open."
    return "Its appeal window is still open." if now < round_.appeals_end_at else ""


def waits_of(rules: Rules, round_: Round) -> Waits:
    if round_.settled_at:
        nothing = Report.objects.none()
        return Waits("", Finding.objects.none(), nothing, nothing, nothing)
    start, end = rules.span(round_)
    reports = Report.objects.within(rules.program).alias(at=Coalesce("substance_at", "submitted_at"))
    reports = reports.filter(Q(at__gte=start) if start else Q(), Q(at__lt=end) if end else Q())
    standing = reports.standing()
    theirs = Finding.objects.filter(pk__in=standing.filter(known_issue=False).values("finding"))
    # A link from outside the round, such as an older known issue, can still change who is paid in it.
    links = Report.objects.standing().filter(link=Report.Link.AUTOMATIC)
    links = links.filter(Q(pk__in=standing.values("pk")) | Q(pk__in=theirs.values("original")))
    appeals = Flag.objects.filter(kind=Flag.Kind.APPEAL, cleared_at=None)
    return Waits(
        clock=_clock(round_, timezone.now()),
        findings=theirs.filter(state__in=UNDECIDED),
        links=links,
        appeals=reports.filter(pk__in=appeals.values("report")),
        # A known issue's date says nothing of the rounds that it will turn out to concern.
        unmatched=Report.objects.within(rules.program)
        .standing()
        .filter(Q(pk__in=standing.values("pk")) | Q(known_issue=True), finding=None),
        claims=claims_on_money(rules, theirs),
    )


def round_settle(change: Change, *, round_: Round, tell: bool) -> None:
    """Freeze the amounts. With `tell`, each report that earned something gets its statement as a reply."""
    if round_.settled_at:
        return
    rules = Rules.of(change.program)
    waits = waits_of(rules, round_)
    if waits.sentences():
        told = (waits.seen_by(change.actor) if change.actor else waits).sentences()
        cause = " ".join(told) or "It waits for work that another member has to finish."
        raise Conflict(f"Round “{round_}” cannot be settled yet. {cause}")
    calculations = calculate(rules, cases_of(scope_of(rules, ())).values())
    ours = {pk: calculation for pk, calculation in calculations.items() if calculation.round_id == round_.pk}
    shares = Share.objects.bulk_create(
        Share(
            round=round_,
            report=due.report,
            reporter_id=due.reporter_id,
            amount=due.amount,
            explanation=due.words,
        )
        for calculation in ours.values()
        for due in calculation.dues.values()
    )
    round_.settled_at, round_.settled_by = timezone.now(), change.actor
    round_.save()
    round_.awards.filter(state__in=Award.UNPAID).update(
        proposed_by=change.actor, proposed_at=round_.settled_at
    )
    change.record(Action.ROUND_SETTLED, round=round_.pk, shares=len(shares), reprices=True)
    for finding_id in ours:
        change.record(Action.BOUNTY_FROZEN, finding=change.finding(finding_id), round=round_.pk)
    if tell:
        _tell(change, rules, round_)


def uncancelled(shares: QuerySet[Share]) -> QuerySet[Share]:
    """A cancelled award's share stays on record, in case it is proposed again, but is promised to nobody."""
    person = Coalesce("reporter__same_as", "reporter")
    awards = Award.objects.filter(round=OuterRef("round"))
    declined = awards.alias(person=person).filter(
        declined=True, report__finding=OuterRef("report__finding"), person=OuterRef("holder")
    )
    live = awards.filter(report=OuterRef("report"), reporter=OuterRef("reporter"))
    live = live.exclude(state=Award.State.CANCELLED)
    return shares.annotate(holder=person).filter(~Exists(declined) | Exists(live))


def _tell(change: Change, rules: Rules, round_: Round) -> None:
    """One reply for each report, about that report alone: its readers may not see a reporter's others."""
    amounts: dict[Report, list[Share]] = defaultdict(list)
    for share in (
        uncancelled(round_.shares.all()).select_related("report").defer("report__body").order_by("pk")
    ):
        amounts[share.report].append(share)
    for report, shares in amounts.items():
        lines = [f"- {rules.show(share.amount)}. {share.explanation}" for share in shares]
        body = "\n".join([f"Round “{round_}” is settled. This report has earned:", "", *lines])
        reply_add(change, report=report, body=body, automatic=True)
