"""What is sent out: `[sync.SOURCE]` and `[[channels]]`."""

import os

from pydantic import ConfigDict, StrictInt

from triage.common.errors import BadInput, under
from triage.connectors.models import Source
from triage.connectors.outbox.channels import OUTLETS, channel_new, channel_set, sync_set
from triage.connectors.outbox.models import Channel, Sync
from triage.findings.change import Change
from triage.workflows.configuring.section import Name, Section, named_once
from triage.workflows.configuring.sources import options_split


class SyncKeys(Section):
    write_back: Sync.WriteBack | None = None
    poll_seconds: StrictInt | None = None


class ChannelKeys(Section):
    """Further keys depend on the kind: see each outlet's `options`."""

    model_config = ConfigDict(extra="allow")

    name: Name
    kind: Channel.Kind
    active: bool | None = None


class Keys(Section):
    sync: dict[Name, SyncKeys] = {}
    channels: list[ChannelKeys] = []


def apply(change: Change, keys: Keys) -> list[str]:
    lines = []
    for name, sync in keys.sync.items():
        source = Source.objects.filter(program=change.program, name=name).first()
        if source is None:
            raise BadInput("the program has no source of that name", field=f"sync.{name}")
        with under(f"sync.{name}"):
            changed = sync_set(change, source=source, **sync.model_dump(mode="json"))
        lines += [f"source {name}: {line}" for line in changed]
    named_once("channels", [given.name for given in keys.channels])
    for number, given in enumerate(keys.channels, 1):
        with under(f"channels[{number}]"):
            lines += _channel(change, given)
    return lines


def _channel(change: Change, given: ChannelKeys) -> list[str]:
    known = Channel.objects.filter(program=change.program, name=given.name).first()
    channel = known or channel_new(change, name=given.name, kind=given.kind.value)
    if channel.kind != given.kind:
        raise BadInput(
            f"“{channel}” is of kind {channel.kind}; give the new channel another name", field="kind"
        )
    extra = {key: _text(value) for key, value in (given.model_extra or {}).items()}
    values, variables = options_split(OUTLETS[channel.kind].options, extra)
    for name, variable in variables.items():
        if os.environ.get(variable):
            values[name] = os.environ[variable].strip()
        elif not known:
            raise BadInput(f"the variable {variable} is not set", field=f"{name}_env")
    changed = channel_set(change, channel=channel, values=values, active=given.active)
    if not known:
        return [f"channel {channel}: added as {channel.kind}"]
    return [f"channel {channel}: changed {', '.join(changed)}"] if changed else []


def _text(value: object) -> object:
    """Options are text, however TOML spells them."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else value
