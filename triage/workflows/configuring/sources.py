"""Where reports come from. The file holds no secret, only the names of variables that do."""

import os
from collections.abc import Iterable

from pydantic import ConfigDict

from triage.common.errors import BadInput, under
from triage.connectors.models import Source
from triage.connectors.options import Option
from triage.connectors.registry import OPTIONS
from triage.connectors.sources import secrets_of, source_create, source_update
from triage.findings.change import Change
from triage.workflows.configuring.section import Name, Section, named_once
from triage.workflows.resealing import secrets_reseal


class SourceKeys(Section):
    """Further keys depend on the kind: see `triage.connectors.registry.OPTIONS`."""

    model_config = ConfigDict(extra="allow")

    name: Name
    kind: Source.Kind
    active: bool | None = None


class Keys(Section):
    sources: list[SourceKeys] = []


def apply(change: Change, keys: Keys) -> list[str]:
    lines = []
    named_once("sources", [given.name for given in keys.sources])
    for number, given in enumerate(keys.sources, 1):
        with under(f"sources[{number}]"):
            lines += _source(change, given)
    secrets_reseal(change)
    return lines


def _source(change: Change, given: SourceKeys) -> list[str]:
    known = Source.objects.filter(program=change.program, name=given.name).first()
    source = known or source_create(change, name=given.name, kind=given.kind.value)
    if source.kind != given.kind:
        raise BadInput(
            f"“{source.name}” is of kind {source.kind}; give the new source another name", field="kind"
        )
    values, variables = options_split(OPTIONS[source.kind], given.model_extra or {})
    values |= {name: os.environ[variable] for name, variable in variables.items() if os.environ.get(variable)}
    changed = source_update(
        change, source=source, values=values, active=given.active, secret_env=variables.get("secret")
    )
    if known:
        return [f"source {source.name}: changed {', '.join(changed)}"] if changed else []
    lines = [f"source {source.name}: added as {source.kind}"]
    for name, variable in variables.items():
        if name == "secret" and not secrets_of(source):
            lines.append(f"source {source.name}: webhooks get 401 until the server has {variable} set")
        elif name not in values:
            lines.append(f"source {source.name}: no {name} yet; set {variable} and run this again")
    return lines


def options_split(
    options: Iterable[Option], extra: dict[str, object]
) -> tuple[dict[str, str], dict[str, str]]:
    """The plain values, and the variable named for each credential."""
    credentials = {option.name for option in options if option.credential}
    values, variables = {}, {}
    for key, value in extra.items():
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise BadInput("must be text in quotes", field=key)
        if key in credentials:
            raise BadInput(
                f"keep it out of the file, and name a variable that holds it in {key}_env", field=key
            )
        if key.removesuffix("_env") not in credentials:
            values[key] = str(value).strip()
        elif isinstance(value, str) and value.isascii() and value.isidentifier() and len(value) <= 200:
            variables[key.removesuffix("_env")] = value
        else:
            raise BadInput("must be the name of an environment variable, not its value", field=key)
    return values, variables
