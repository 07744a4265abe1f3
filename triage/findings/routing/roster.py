"""Loading what `choice` decides from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Sum

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.findings.models import Finding, Report
from triage.findings.prepared import prepared
from triage.findings.routing.assets import Inference, infer_asset
from triage.findings.routing.choice import LOAD_LIMIT, Candidate, Route, Subject
from triage.findings.routing.counting import count_ranges
from triage.findings.routing.models import Absence, Rule, Team
from triage.programs.access import Right, Role
from triage.programs.days import local_day
from triage.programs.models import Asset, Membership, Program


def triagers(program_id: int) -> QuerySet[Membership]:
    return Membership.objects.having(Right.TRIAGE).filter(program=program_id).order_by("pk")


def triager_named(program: Program, username: str) -> Membership:
    member = triagers(program.pk).filter(user__username=storable(username)).select_related("user").first()
    if member is None:
        raise BadInput(f"The program has no reviewer or lead called “{storable(username)}”.")
    return member


@prepared
def _member_rows(program_ids: list[int], today: date) -> QuerySet:
    absent = Absence.objects.filter(member=OuterRef("pk"), first_day__lte=today, last_day__gte=today)
    members = triagers(program_ids[0]).annotate(away=Exists(absent))
    return members.values_list("user", "user__username", "role", "capacity__limit", "away", "assets")


@prepared
def _rules(program_ids: list[int]) -> QuerySet[Rule]:
    return Rule.objects.filter(program__in=program_ids).select_related("team")


@prepared
def _team_members(team_ids: list[int]) -> QuerySet:
    return Team.objects.filter(pk__in=team_ids).values_list("pk", "members")


@prepared
def assets_in(program_ids: list[int]) -> QuerySet[Asset]:
    return Asset.objects.filter(program__in=program_ids)


@prepared
def _other_owners(ids: list[int]) -> QuerySet:
    program_id, finding_id = ids
    return waiting(Finding.objects.filter(program=program_id).exclude(pk=finding_id)).values_list("owner")


def _links_by_owner(findings: QuerySet[Finding]) -> QuerySet:
    linked = waiting(findings).filter(unconfirmed_count__gt=0)
    return linked.values_list("owner").annotate(Sum("unconfirmed_count")).order_by()


@prepared
def _other_links(ids: list[int]) -> QuerySet:
    program_id, finding_id = ids
    return _links_by_owner(Finding.objects.filter(program=program_id).exclude(pk=finding_id))


def candidates_of(program: Program) -> list[Candidate]:
    """Everyone who may own a finding, as they stand today."""
    rows = _member_rows([program.pk], local_day(program))
    assets: dict[tuple[Any, ...], set[Any]] = defaultdict(set)
    for *member, asset_id in rows:
        assets[tuple(member)].add(asset_id)
    return [
        Candidate(user_id, name, role == Role.LEAD, frozenset(ids - {None}), capacity, away)
        for (user_id, name, role, capacity, away), ids in assets.items()
    ]


def rules_of(program: Program) -> list[Rule]:
    """In order, with the fallback among them."""
    return list(_rules([program.pk]))


def routes_for(rules: Sequence[Rule]) -> list[Route]:
    teams: dict[int | None, set[int]] = defaultdict(set)
    if team_ids := {rule.team_id for rule in rules if rule.team_id}:
        for team_id, user_id in _team_members(team_ids):
            teams[team_id].add(user_id)
    return [
        Route(rule, frozenset([rule.member_id] if rule.member_id else teams[rule.team_id])) for rule in rules
    ]


def waiting(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    """Those that count as their owner's load."""
    return findings.filter(needs_attention=True, held=False)


def each_of(user_ids: Iterable[int]) -> list[tuple[int, int]]:
    """Ranges for `count_ranges` that hold one user each."""
    return [(pk, pk + 1) for pk in user_ids]


def loads_beside(finding: Finding, user_ids: Sequence[int]) -> list[int]:
    """A load is the findings that wait and their unchecked links, so that a stack weighs what it holds."""
    ids = [finding.program_id, finding.pk]
    counts, links = (
        count_ranges(_other_owners(ids), each_of(user_ids), limit=LOAD_LIMIT),
        dict(_other_links(ids)),
    )
    return [count + links.get(pk, 0) for pk, count in zip(user_ids, counts, strict=True)]


def members_with_loads(program: Program, findings: QuerySet[Finding]) -> list[tuple[Candidate, int]]:
    members = candidates_of(program)
    findings = findings.filter(program=program)
    counts = count_ranges(waiting(findings).values_list("owner"), each_of(each.user_id for each in members))
    links = dict(_links_by_owner(findings))
    return [(each, count + links.get(each.user_id, 0)) for each, count in zip(members, counts, strict=True)]


def subject_of(finding: Finding, original: Report | None, *, with_text: bool) -> Subject:
    """Reading the text can take a query and a megabyte, so it is left out unless a rule asks."""
    return Subject(
        number=finding.pk,
        asset_id=finding.asset_id,
        cwe=finding.cwe,
        severity=finding.severity or finding.claimed_severity,
        weakness=original.weakness if original else "",
        sources=(original.source_name, original.platform) if original else (),
        text=f"{original.title}\n{original.body}" if original and with_text else "",
    )


def asset_mentioned(assets: Iterable[Asset], report: Report) -> Inference | None:
    patterns = {asset.pk: [asset.name, *asset.patterns] for asset in assets}
    if not patterns:
        return None
    return infer_asset(patterns, claimed=report.claimed_asset, title=report.title, body=report.body)
