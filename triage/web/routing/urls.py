from django.urls import path

from triage.web.routing import deadlines, members, policy, reporters, rules, workload

urlpatterns = [
    path("deadlines/", deadlines.deadlines, name="deadlines"),
    path("findings/<int:pk>/acknowledge/", deadlines.acknowledge, name="acknowledge"),
    path("findings/<int:pk>/reroute/", rules.reroute, name="reroute"),
    path("reporters/", reporters.reporters, name="reporters"),
    path("reporters/<int:pk>/", reporters.reporter, name="reporter"),
    path("reporters/<int:pk>/standing/", reporters.standing, name="reporter-standing"),
    path("reporters/<int:pk>/link/", reporters.link, name="reporter-link"),
    path("reporters/<int:pk>/unlink/", reporters.unlink, name="reporter-unlink"),
    path("workload/", workload.dashboard, name="workload"),
    path("workload/rows/", workload.rows, name="workload-rows"),
    path("deadlines/away/", members.away, name="away"),
    path("deadlines/away/<int:pk>/remove/", members.away_remove, name="away-remove"),
    path("settings/routing/", rules.overview, name="settings-routing"),
    path("settings/routing/fallback/", rules.fallback, name="routing-fallback"),
    path("settings/routing/preview/", rules.preview_all, name="routing-preview"),
    path("settings/routing/rules/new/", rules.edit, name="rule-new"),
    path("settings/routing/rules/<int:pk>/", rules.edit, name="rule"),
    path("settings/routing/rules/<int:pk>/move/", rules.move, name="rule-move"),
    path("settings/routing/rules/<int:pk>/remove/", rules.remove, name="rule-remove"),
    path("settings/routing/teams/new/", members.team, name="team-new"),
    path("settings/routing/teams/<int:pk>/", members.team, name="team"),
    path("settings/routing/teams/<int:pk>/remove/", members.team_remove, name="team-remove"),
    path("settings/routing/capacity/", members.capacity, name="routing-capacity"),
    path("settings/deadlines/", policy.edit, name="settings-deadlines"),
]
