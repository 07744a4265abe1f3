from functools import partial

from django.urls import path

from triage.api.payouts import awards
from triage.api.payouts.awards import award_action
from triage.workflows.payouts.awards import WITH_A_REASON, approve, move, pay, route

MOVES = {
    "hold": "Keep it from being approved or paid",
    "release": "Lift a hold",
    "cancel": "Cancel it, and free its part of the budget",
    "reopen": "Propose again what a person cancelled",
    "fail": "Record that its payment never left",
    "return": "Record that its payment came back",
    "retry": "Let it be paid again after a failure or return",
}
AWARD_ACTIONS = {
    "approve": award_action(approve, awards.ApproveAward, "Approve it, and commit its amount"),
    "pay": award_action(pay, awards.PayAward, "Mark it paid"),
    "channel": award_action(route, awards.RouteAward, "Choose who pays it"),
    **{
        verb: award_action(
            partial(move, action=verb), awards.AwardReason if verb in WITH_A_REASON else None, summary
        )
        for verb, summary in MOVES.items()
    },
}

urlpatterns = [
    path("awards/", awards.Awards.as_view(), name="awards"),
    path("awards/<int:pk>/", awards.OneAward.as_view(), name="award"),
    *(path(f"awards/<int:pk>/{verb}/", view, name=f"award-{verb}") for verb, view in AWARD_ACTIONS.items()),
    path("findings/<int:pk>/bounty/", awards.Bounty.as_view(), name="finding-bounty"),
    path("reports/<int:pk>/bonus/", awards.Bonus.as_view(), name="report-bonus"),
    path("reports/<int:pk>/credit/", awards.ReportCredit.as_view(), name="report-credit"),
    path("differences/", awards.Differences.as_view(), name="differences"),
    path("differences/<int:pk>/decide/", awards.DifferenceDecision.as_view(), name="difference-decide"),
    path("budget/", awards.Budget.as_view(), name="budget"),
    path("ledger/", awards.Ledger.as_view(), name="ledger"),
]
