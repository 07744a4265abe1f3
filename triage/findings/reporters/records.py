"""Keeping each person's stored record up to date."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, fields

from django.db.models import Q, QuerySet

from triage.concurrency.tasks import enqueue
from triage.findings.change import Change
from triage.findings.models import Report, Reporter
from triage.findings.reporters.tally import Counts, Outcome, Tally, crowd, tally, trust
from triage.findings.routing.models import Record

COUNTED_AT_ONCE = 300
_COLUMNS = (
    "finding",
    "submitted_at",
    "claimed_severity",
    "disposition",
    "link",
    "finding__state",
    "finding__severity",
)


def identities_of(person_ids: Collection[int]) -> QuerySet[Reporter]:
    return Reporter.objects.filter(Q(pk__in=person_ids) | Q(same_as__in=person_ids))


def outcome_rows(reports: QuerySet[Report]) -> QuerySet:
    """What `tallies` reads, for those of `reports` that have been matched."""
    return reports.filter(known_issue=False, finding__isnull=False).values_list(
        "reporter", "reporter__same_as", "pk", "finding__original", *_COLUMNS
    )


def tallies(rows: QuerySet) -> defaultdict[int, Tally]:
    """By person."""
    outcomes = defaultdict(list)
    for reporter_id, main_id, report_id, original_id, *columns in rows:
        outcomes[main_id or reporter_id].append(Outcome._make([*columns, report_id == original_id]))
    return defaultdict(Tally, {person_id: tally(found) for person_id, found in outcomes.items()})


def records_of(change: Change, person_ids: Collection[int]) -> dict[int, Record]:
    """Someone who has none yet gets an empty, stale one."""
    stored = Record.objects.in_bulk(person_ids)
    return {
        pk: stored.get(pk) or Record(reporter_id=pk, program=change.program, stale=True) for pk in person_ids
    }


def records_update(change: Change, *, records: Collection[Record]) -> list[int]:
    """Recount now, but for long records: the sweep counts those once for many arrivals."""
    long = [record for record in records if record.reports > COUNTED_AT_ONCE]
    if fresh := [record.pk for record in long if not record.stale]:
        Record.objects.filter(pk__in=fresh).update(stale=True)
        enqueue("deadlines.tend", change.program.pk)
    return records_recount([record for record in records if record.reports <= COUNTED_AT_ONCE])


def records_recount(records: Collection[Record]) -> list[int]:
    """Count these again, in place and in the database. Returns those whose claims now weigh otherwise."""
    if not records:
        return []
    identities = identities_of([record.pk for record in records])
    counted = tallies(outcome_rows(Report.objects.filter(reporter__in=identities, finding__embargoed=False)))
    moved = [record.pk for record in records if _weighs_otherwise(record, counted[record.pk])]
    for record in records:
        for name, value in asdict(counted[record.pk]).items():
            setattr(record, name, value)
        record.stale = False
    Record.objects.bulk_create(
        records,
        update_conflicts=True,
        unique_fields=["reporter"],
        update_fields=["stale", *(field.name for field in fields(Tally))],
    )
    return moved


def _weighs_otherwise(before: Counts, after: Counts) -> bool:
    return bool(after.open_claims) and (
        trust(before) != trust(after)
        or bool(before.judged_claims) != bool(after.judged_claims)
        or any(crowd(before, claimed) != crowd(after, claimed) for claimed in after.open_claims)
    )
