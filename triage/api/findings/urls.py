from django.urls import path
from rest_framework.serializers import Serializer

from triage.api.findings import audits, inputs, queue, stacks, views
from triage.api.findings.actions import Undo, finding_action, row_action
from triage.api.findings.bulk import Bulk
from triage.findings.models import Flag, Merge, Report
from triage.programs.access import Right
from triage.workflows import duplicates, messages, verdicts

FINDING_ACTIONS = {
    "accept": finding_action(verdicts.accept, inputs.Accept, "Accept it, and propose its awards"),
    "reject": finding_action(verdicts.reject, inputs.Reject, "Reject it"),
    "decide": finding_action(verdicts.decide, inputs.Decide, "Set its state, severity or CVSS vector"),
    "describe": finding_action(verdicts.describe, inputs.Describe, "Set its title, CWE, asset or tags"),
    "assign": finding_action(verdicts.assign, inputs.Assign, "Give it to a reviewer or lead"),
    "original": finding_action(
        verdicts.overrule_original, inputs.Overrule, "Choose its original", Right.MANAGE
    ),
    "confirm": finding_action(duplicates.confirm, inputs.Confirm, "Confirm automatic links"),
    "split": finding_action(
        duplicates.split, inputs.Split, "Move reports to a new finding, which is returned"
    ),
    "merge": finding_action(duplicates.merge, inputs.MergeInto, "Merge it into another finding"),
    "dismiss": finding_action(duplicates.dismiss, inputs.Dismiss, "Say that a suggestion is a different bug"),
    "settle-claims": finding_action(
        verdicts.dismiss_claims, inputs.Confirm, "Keep its severity, whatever these reports claim"
    ),
    "correct": finding_action(
        messages.correct, Serializer, "Write to those who were told what no longer holds"
    ),
    "note": finding_action(messages.note, inputs.Text, "Add an internal note"),
}
REPORT_ACTIONS = {
    "reply": row_action(messages.reply, Report, inputs.Text, "Write to its reporter"),
    "dispose": row_action(verdicts.dispose, Report, inputs.Dispose, "Mark it as spam, withdrawn or open"),
    "appeal": row_action(messages.open_appeal, Report, None, "Open an appeal, for a different reviewer"),
    "decide-appeal": row_action(
        messages.decide_appeal, Report, inputs.DecideAppeal, "Uphold or deny its appeal"
    ),
}

urlpatterns = [
    path("audits/", audits.Audits.as_view(), name="audits"),
    path("audits/<slug:name>/", audits.OneAudit.as_view(), name="audit"),
    path("audits/<slug:name>/predates/", audits.Predates.as_view(), name="audit-predates"),
    path("queue/", queue.Queue.as_view(), name="queue"),
    path("queue/views/", queue.SavedViews.as_view(), name="views"),
    path("queue/views/<int:pk>/", queue.OneSavedView.as_view(), name="view"),
    path("stacks/", stacks.Stacks.as_view(), name="stacks"),
    path("stacks/decide/", stacks.Decide.as_view(), name="stacks-decide"),
    path("stacks/assign/", stacks.Assign.as_view(), name="stacks-assign"),
    path("findings/", views.Findings.as_view(), name="findings"),
    path("findings/bulk/", Bulk.as_view(), name="findings-bulk"),
    path("findings/<int:pk>/", views.OneFinding.as_view(), name="finding"),
    path("findings/<int:pk>/messages/", views.Messages.as_view(), name="finding-messages"),
    *(
        path(f"findings/<int:pk>/{verb}/", view, name=f"finding-{verb}")
        for verb, view in FINDING_ACTIONS.items()
    ),
    path("reports/", views.Reports.as_view(), name="reports"),
    path("reports/<int:pk>/", views.OneReport.as_view(), name="report"),
    *(
        path(f"reports/<int:pk>/{verb}/", view, name=f"report-{verb}")
        for verb, view in REPORT_ACTIONS.items()
    ),
    path("attachments/<int:pk>/", views.AttachmentFile.as_view(), name="attachment"),
    path("flags/<int:pk>/clear/", row_action(verdicts.clear_flag, Flag, None, "Clear it"), name="flag-clear"),
    path("merges/<int:pk>/undo/", row_action(duplicates.unmerge, Merge, None, "Undo it"), name="merge-undo"),
    path("changes/<uuid:change>/undo/", Undo.as_view(), name="undo"),
    path("events/", views.Events.as_view(), name="events"),
]
