"""The program itself, its assets and its replies."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from babel.numbers import is_currency
from django.db.models import Model
from pydantic import Field, field_validator

from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.wording import template_set
from triage.programs.models import Asset
from triage.workflows.configuring.section import Name, Section, update

SLUG = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
HEAVIEST = 100
PLAIN = {"name", "currency", "timezone", "require_totp", "automatic_links", "link_threshold"}


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"Factory", "localtime"})


class AssetKeys(Section):
    name: Name
    weight: Annotated[float, Field(gt=0, le=HEAVIEST)] | None = None
    patterns: Annotated[list[Name], Field(max_length=500)] | None = None


class Keys(Section):
    slug: Annotated[str, Field(pattern=SLUG, max_length=50)]
    name: Name | None = None
    currency: str | None = None
    timezone: str | None = None
    require_totp: bool | None = None
    automatic_links: bool | None = None
    link_threshold: Annotated[float, Field(ge=0.5, le=1)] | None = None
    assets: list[AssetKeys] = []
    replies: dict[str, str] = {}

    @field_validator("currency")
    @classmethod
    def _known_currency(cls, code: str) -> str:
        if not is_currency(code.upper()):
            raise ValueError(f"{code!r} is not an ISO 4217 code such as USD")
        return code.upper()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in time_zones():
            raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin")
        return name


def apply(change: Change, keys: Keys) -> list[str]:
    lines = _update(change, change.program, "program", keys.model_dump(include=PLAIN), Action.PROGRAM_CHANGED)
    for given in keys.assets:
        asset = Asset.objects.filter(program=change.program, name=given.name).first()
        if asset:
            lines += asset_set(change, asset=asset, given=given)
        else:
            lines.append(f"asset {asset_add(change, given=given)}: added")
    for key, text in keys.replies.items():
        if template_set(change, key=key, text=text):
            lines.append(f"reply {key}: reworded")
    return lines


def asset_add(change: Change, *, given: AssetKeys) -> Asset:
    asset = Asset.objects.create(program=change.program, **given.model_dump(exclude_none=True))
    change.record(Action.ASSET_ADDED, asset=asset.pk, name=asset.name)
    return asset


def asset_set(change: Change, *, asset: Asset, given: AssetKeys) -> list[str]:
    return _update(change, asset, f"asset {asset}", given.model_dump(), Action.ASSET_CHANGED, asset=asset.pk)


def _update(
    change: Change, row: Model, label: str, values: Mapping[str, Any], action: str, **data: Any
) -> list[str]:
    before = {name: getattr(row, name) for name in values}
    lines = update(row, label, values)
    if after := {name: values[name] for name in before if getattr(row, name) != before[name]}:
        change.record(action, fields=sorted(after), values=after, **data)
    return lines
