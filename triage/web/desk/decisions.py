"""Verdicts, owners, details and conversation."""

from typing import Any

from django import forms

from triage.findings.models import Finding, Flag, Report
from triage.findings.states import VALID, Severity, State
from triage.programs.access import Right
from triage.programs.models import User
from triage.web.desk.acting import Done, desk_action, id_field, moved
from triage.workflows import messages, verdicts


class DecisionForm(forms.Form):
    state = forms.TypedChoiceField(choices=State.choices, required=False, empty_value=None)
    severity = forms.ChoiceField(choices=Severity.choices, required=False)
    reason = forms.CharField(required=False)
    reply = forms.BooleanField(required=False)
    message = forms.CharField(required=False)


class OwnerForm(forms.Form):
    username = forms.CharField(label="Owner")
    reason = forms.CharField(required=False)


class TextForm(forms.Form):
    body = forms.CharField(label="Text")


class DispositionForm(forms.Form):
    disposition = forms.CharField()


class OriginalForm(forms.Form):
    report_id = id_field(required=False)
    reason = forms.CharField()


class AppealForm(forms.Form):
    upheld = forms.BooleanField(required=False)
    message = forms.CharField(label="Reply")


@desk_action(Finding.objects, DecisionForm)
def decide(actor: User, finding: Finding, **values: Any) -> Done:
    change = verdicts.decide(actor=actor, finding_id=finding.pk, **values)
    now = change.finding(finding.pk)
    grade = f", {now.severity}" if now.state in VALID else ""
    return Done(change, f"{finding}: {now.get_state_display().lower()}{grade}.", finding.pk)


@desk_action(Finding.objects, OwnerForm)
def assign(actor: User, finding: Finding, **values: Any) -> Done:
    change = verdicts.assign(actor=actor, finding_id=finding.pk, **values)
    return Done(change, f"Assigned {finding} to {values['username']}.", finding.pk)


@desk_action(Finding.objects, OriginalForm, Right.MANAGE)
def overrule_original(actor: User, finding: Finding, **values: Any) -> Done:
    change = verdicts.overrule_original(actor=actor, finding_id=finding.pk, **values)
    return Done(
        change, f"The original of {finding} is R-{change.finding(finding.pk).original_id}.", finding.pk
    )


@desk_action(Finding.objects, TextForm)
def note(actor: User, finding: Finding, body: str) -> Done:
    while finding.merged_into_id:
        finding = Finding.objects.get_visible(actor, pk=finding.merged_into_id)
    return Done(
        messages.note(actor=actor, finding_id=finding.pk, body=body),
        f"Added the note to {finding}.",
        finding.pk,
    )


@desk_action(Report.objects, TextForm)
def reply(actor: User, report: Report, body: str) -> Done:
    return Done(messages.reply(actor=actor, report_id=report.pk, body=body), f"Answered {report}.")


@desk_action(Finding.objects)
def correct(actor: User, finding: Finding) -> Done:
    return Done(messages.correct(actor=actor, finding_id=finding.pk), "Wrote the correction.", finding.pk)


@desk_action(Report.objects, DispositionForm)
def dispose(actor: User, report: Report, disposition: str) -> Done:
    change = verdicts.dispose(actor=actor, report_id=report.pk, disposition=disposition)
    follows = (
        f" {finding} is now {finding.get_state_display().lower()}." if (finding := moved(change)) else ""
    )
    return Done(change, f"Marked {report} as {disposition}.{follows}")


@desk_action(Report.objects)
def appeal_open(actor: User, report: Report) -> Done:
    return Done(messages.open_appeal(actor=actor, report_id=report.pk), f"Opened an appeal for {report}.")


@desk_action(Report.objects, AppealForm)
def appeal_decide(actor: User, report: Report, **values: Any) -> Done:
    change = messages.decide_appeal(actor=actor, report_id=report.pk, **values)
    return Done(change, f"{'Upheld' if values['upheld'] else 'Denied'} the appeal of {report}.")


@desk_action(Flag.objects)
def flag_clear(actor: User, flag: Flag) -> Done:
    return Done(verdicts.clear_flag(actor=actor, flag_id=flag.pk), "Cleared the flag.", flag.finding_id)
