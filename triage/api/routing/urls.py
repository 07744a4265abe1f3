from django.urls import path

from triage.api.routing import deadlines, members, reporters, rules, workload

urlpatterns = [
    path("routing/rules/", rules.Rules.as_view(), name="rules"),
    path("routing/rules/<int:pk>/", rules.OneRule.as_view(), name="rule"),
    path("routing/rules/<int:pk>/move/", rules.MoveRule.as_view(), name="rule-move"),
    path("routing/fallback/", rules.Fallback.as_view(), name="routing-fallback"),
    path("routing/preview/", rules.Preview.as_view(), name="routing-preview"),
    path("routing/teams/", members.Teams.as_view(), name="teams"),
    path("routing/teams/<int:pk>/", members.OneTeam.as_view(), name="team"),
    path("routing/capacities/", members.Capacities.as_view(), name="capacities"),
    path("routing/absences/", members.Absences.as_view(), name="absences"),
    path("routing/absences/<int:pk>/", members.OneAbsence.as_view(), name="absence"),
    path("findings/<int:pk>/reroute/", rules.reroute, name="finding-reroute"),
    path("findings/<int:pk>/acknowledge/", deadlines.acknowledge, name="finding-acknowledge"),
    path("deadlines/", deadlines.Deadlines.as_view(), name="deadlines"),
    path("deadlines/policy/", deadlines.DeadlinePolicy.as_view(), name="deadline-policy"),
    path("alarms/", deadlines.Alarms.as_view(), name="alarms"),
    path("reporters/", reporters.Reporters.as_view(), name="reporters"),
    path("reporters/<int:pk>/", reporters.OneReporter.as_view(), name="reporter"),
    path("reporters/<int:pk>/standing/", reporters.set_standing, name="reporter-standing"),
    path("reporters/<int:pk>/link/", reporters.link, name="reporter-link"),
    path("reporters/<int:pk>/unlink/", reporters.unlink, name="reporter-unlink"),
    path("workload/", workload.Workload.as_view(), name="workload"),
]
