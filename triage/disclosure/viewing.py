"""The log of who looked at an embargoed finding."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from triage.common.text import fitted
from triage.disclosure.models import View
from triage.findings.models import Finding
from triage.programs.models import User


def views_log(*, user: User, rows: Iterable[object], via: str) -> None:
    """Note that `user` was shown `rows`: findings, or anything with a `finding_id` or a `report_id`."""
    seen, findings, reports = set(), set(), set()
    for row in rows:
        if isinstance(row, Finding):
            seen |= {row.pk} if row.embargoed else set()
        elif finding_id := getattr(row, "finding_id", None):
            findings.add(finding_id)
        elif report_id := getattr(row, "report_id", None):
            reports.add(report_id)
    if findings or reports:
        shown = Q(pk__in=findings) | Q(reports__in=reports) if reports else Q(pk__in=findings)
        seen.update(Finding.objects.filter(shown, embargoed=True).values_list("pk", flat=True))
    View.objects.bulk_create([View(finding_id=pk, user=user, via=fitted(via, 255)) for pk in sorted(seen)])


def views_of(user: User, finding: Finding) -> QuerySet[View]:
    """Newest first, with those of the findings that were merged into it."""
    about = Q(finding=finding) | Q(finding__merged_into=finding)
    return View.objects.visible_to(user).filter(about).select_related("user").order_by("-pk")
