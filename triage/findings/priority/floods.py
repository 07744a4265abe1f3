"""Many accounts with no good record, each with an open claim of critical, are weighed as if they were one.

The size of a flood goes in steps and has a limit, so an arrival reorders others only when it takes a step.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta

from django.db.models import BigIntegerField, F, QuerySet
from django.db.models.functions import Coalesce

from triage.findings.deadlines.models import UnprovenClaim
from triage.findings.models import Report
from triage.findings.priority.score import MOST_REPORTERS
from triage.findings.reporters.records import FREE_CLAIMS
from triage.programs.models import Program

NEAR = timedelta(days=7)
"""Only claims this close in time make a flood, so that an old backlog does not silence a newcomer."""
LARGEST = 32

_PERSON = Coalesce("report__reporter__same_as", "report__reporter", -F("pk"), output_field=BigIntegerField())
_BUG = Coalesce("report__finding__stack", -F("report__finding"), output_field=BigIntegerField())


def flood_size(count: int) -> int:
    """1 for a few, then each power of two up to `LARGEST`."""
    return 1 if count <= FREE_CLAIMS else min(1 << (count.bit_length() - 1), LARGEST)


def flood_weight(size: int, reporters: int) -> float:
    """A flood weighs less on a bug that several have found, and not at all on one that very many have."""
    return 1 if reporters >= min(size, MOST_REPORTERS) else reporters / size


def _count(claims: QuerySet[UnprovenClaim], most: int) -> int:
    """Neither one person's many claims nor many reports of one bug are a flood."""
    return min(claims.annotate(key=key).values("key").distinct()[:most].count() for key in (_PERSON, _BUG))


def flood_follow(program: Program, reports: Iterable[Report], unproven: Collection[int]) -> list[int]:
    """Note which of `reports` are open, unproven claims of critical, in place and in the database.

    Those that came while the program was quiet keep their weight, so that nobody can bury one afterwards.
    Returns the findings of the claims whose flood has grown or shrunk.
    """
    involved = [report for report in reports if report.pk in unproven or hasattr(report, "unproven")]
    if not involved:
        return []
    claims = UnprovenClaim.objects.filter(program=program)
    claims.filter(pk__in=[report.pk for report in involved if report.pk not in unproven]).delete()
    for report in involved:
        if report.pk not in unproven:
            report.unproven.flood = 0
        elif not hasattr(report, "unproven"):
            near = claims.filter(
                report__submitted_at__range=(report.submitted_at - NEAR, report.submitted_at + NEAR)
            )
            late = _count(near, FREE_CLAIMS) == FREE_CLAIMS
            report.unproven = claims.create(report=report, program=program, flood=int(late))
    flooded = claims.filter(flood__gt=0)
    size = flood_size(_count(flooded, LARGEST))
    for report in involved:
        report.unproven.flood = report.unproven.flood and size
    stale = flooded.exclude(flood=size)
    if findings := list(dict.fromkeys(stale.order_by("pk").values_list("report__finding", flat=True))):
        stale.update(flood=size)
    return findings
