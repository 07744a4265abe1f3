from typing import Any

from django import forms

from triage.connectors.outbox.channels import OUTLETS
from triage.connectors.outbox.models import Channel, Sync
from triage.connectors.outlet import SWITCH
from triage.web.forms import EditForm


class SyncForm(EditForm):
    write_back = forms.ChoiceField(label="Write-back", choices=Sync.WriteBack, widget=forms.RadioSelect)
    poll_seconds = forms.IntegerField(label="Seconds between polls", help_text="0 for webhooks only.")


class ChannelForm(EditForm):
    """The fields of one kind of channel. A stored credential is never shown, and stays if left empty."""

    def __init__(self, data: Any, channel: Channel) -> None:
        super().__init__(data)
        outlet = OUTLETS[channel.kind]
        self._options = outlet.options
        if not channel.pk:
            self.fields["name"] = forms.CharField(initial=channel.kind)
        for option in outlet.options:
            stored, kept = channel.settings.get(option.name, ""), option.credential and channel.pk
            common: dict[str, Any] = {"label": option.label, "help_text": option.hint}
            if option.pattern == SWITCH:
                field: forms.Field = forms.BooleanField(required=False, initial=stored == "true", **common)
            else:
                required = option.name in outlet.required and option.name != "secret" and not kept
                field = forms.CharField(required=required, initial=stored, **common)
            if option.credential:
                hint = "Stored. Leave empty to keep it." if kept else ""
                field.widget = forms.PasswordInput({"autocomplete": "off", "placeholder": hint})
            self.fields[option.name] = field
        if channel.pk:
            self.fields["active"] = forms.BooleanField(
                label="Turned on", required=False, initial=channel.active
            )

    def values(self) -> dict[str, str]:
        given = {option: self.cleaned_data[option.name] for option in self._options}
        return {
            option.name: "true" if value is True else value or ""
            for option, value in given.items()
            if value or not option.credential
        }
