"""Everything on its way from accepted to disclosed."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from triage.disclosure.calendar import dates_due
from triage.disclosure.models import Advisory, Cve, Plan, Vendor
from triage.disclosure.viewing import views_log
from triage.findings.embargo import auto_embargoed
from triage.findings.models import Finding, Report
from triage.programs.days import local_day
from triage.web.access import ProgramRequest, program_view

SHOWN = 25


@program_view()
@require_GET
def overview(request: ProgramRequest) -> HttpResponse:
    findings = Finding.objects.live().visible_to(request.user).within(request.program)
    automatic = auto_embargoed(findings)
    followed = Q(embargoed=True) & ~Q(pk__in=automatic)
    for model in (Plan, Vendor, Cve, Advisory):
        followed |= Q(pk__in=model.objects.within(request.program).values("finding"))
    tracked = findings.filter(followed).prefetch_related("plan_set", "cve_set", "vendor_set", "advisory_set")
    page = Paginator(tracked.order_by("-embargoed", "-pk"), 50).get_page(request.GET.get("page"))
    unchecked = Q(finding__in=findings.filter(embargoed=True), link=Report.Link.AUTOMATIC)
    waiting = Report.objects.standing().filter(unchecked | Q(finding__in=automatic)).defer("body").in_line()
    reports = list(waiting[:SHOWN])
    dates = dates_due(findings, local_day(request.program))
    shown = [*page, *reports, *(due.finding for due in dates[:SHOWN])]
    views_log(user=request.user, rows=shown, via=request.path)
    context = {
        "page": page,
        "reports": reports,
        "waiting": waiting.count(),
        "dates": dates[:SHOWN],
        "overdue": sum(due.days_left < 0 for due in dates),
        "embargoed": tracked.filter(embargoed=True).count(),
        "pending_cves": Cve.objects.filter(finding__in=findings).exclude(stage=Cve.Stage.PUBLISHED).count(),
        "disclosed": findings.filter(advisory__disclosed_at__isnull=False).count(),
    }
    return render(request, "disclosure/overview.html", context)
