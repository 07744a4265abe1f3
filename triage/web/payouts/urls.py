from django.urls import path

from triage.web.payouts import (
    approving,
    award,
    awards,
    bounty,
    dashboard,
    ledger,
    payees,
    paying,
    rounds,
    terms,
    yearly,
)
from triage.workflows.payouts.awards import PLAIN, WITH_A_REASON

urlpatterns = [
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("dashboard/yearly/", yearly.yearly, name="yearly-totals"),
    path("ledger/", ledger.ledger, name="ledger"),
    path("awards/", awards.award_list, name="awards"),
    path("awards/approve/", approving.approve_many, name="awards-approve"),
    path("awards/differences/", awards.differences, name="differences"),
    path("awards/differences/<int:pk>/", awards.difference_decide, name="difference-decide"),
    path("awards/differences/<int:pk>/reopen/", awards.difference_reopen, name="difference-reopen"),
    path("awards/<int:pk>/", award.award_page, name="award"),
    path("awards/<int:pk>/approve/", approving.approve_one, name="award-approve"),
    *(
        path(f"awards/<int:pk>/{action}/", award.award_act, {"action": action}, name=f"award-{action}")
        for action in ("pay", "channel", *WITH_A_REASON, *PLAIN)
    ),
    path("awards/finding/<int:pk>/", bounty.bounty, name="finding-bounty"),
    path("awards/report/<int:pk>/credit/", bounty.credit, name="report-credit"),
    path("payees/", payees.payees, name="payees"),
    path("payees/import/", payees.payees_import, name="payees-import"),
    path("payees/changes/", payees.payee_changes, name="payee-changes"),
    path("payees/changes/release/", payees.changes_release, name="payee-changes-release"),
    path("payees/changes/turn-down/", payees.changes_turn_down, name="payee-changes-turn-down"),
    path("payees/<int:pk>/", payees.payee_page, name="payee"),
    path("payees/<int:pk>/share/", payees.payee_share, name="payee-share"),
    path("payees/<int:pk>/unshare/", payees.payee_unshare, name="payee-unshare"),
    path("payees/<int:pk>/release/", payees.payee_release, name="payee-release"),
    path("batches/", paying.batches, name="batches"),
    path("batches/new/", paying.batch_create, name="batch-create"),
    path("batches/<int:pk>/", paying.batch_page, name="batch"),
    path("batches/<int:pk>/export/", paying.batch_export, name="batch-export"),
    path("batches/<int:pk>/cancel/", paying.batch_cancel, name="batch-cancel"),
    path("batches/<int:pk>/result/", paying.batch_result, name="batch-result"),
    path("rounds/", rounds.rounds, name="rounds"),
    path("rounds/new/", rounds.round_form, name="round-add"),
    path("rounds/<int:pk>/", rounds.round_page, name="round"),
    path("rounds/<int:pk>/edit/", rounds.round_form, name="round-edit"),
    path("rounds/<int:pk>/settle/", rounds.round_settle, name="round-settle"),
    path("rounds/<int:pk>/remove/", rounds.round_remove, name="round-remove"),
    path("rounds/<int:pk>/statements/<int:reporter_id>/", rounds.statement, name="round-statement"),
    path("settings/bounties/", terms.bounties, name="settings-bounties"),
    path("settings/bounties/campaigns/<int:pk>/remove/", terms.campaign_remove, name="campaign-remove"),
]
