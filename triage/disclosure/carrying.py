"""Keeping a finding's parts with its reports when findings merge and split."""

from django.db.models import F

from triage.disclosure.models import Impact
from triage.disclosure.parts import PARTS, twin_of
from triage.findings.models import Merge


def parts_carry(merge: Merge) -> None:
    """Where the target has its own plan or advisory, the source's stays behind for an undo."""
    for model in PARTS.values():
        for part in model.objects.filter(finding=merge.source_id):
            if twin_of(part, merge.target_id) is None:
                moved = model.objects.filter(pk=part.pk)
                moved.update(finding=merge.target_id, merges=[*part.merges, merge.pk])


def parts_return(merge: Merge) -> None:
    for model in PARTS.values():
        for part in model.objects.filter(finding=merge.target_id):
            if part.merges[-1:] == [merge.pk]:
                model.objects.filter(pk=part.pk).update(finding=merge.source_id, merges=part.merges[:-1])


def impacts_follow_reports(finding_ids: list[int]) -> None:
    """An impact belongs where the report that showed it is."""
    strays = Impact.objects.filter(finding__in=finding_ids, report__isnull=False)
    for pk, finding_id in strays.exclude(report__finding=F("finding")).values_list("pk", "report__finding"):
        Impact.objects.filter(pk=pk).update(finding=finding_id, merges=[])
