"""The program itself and its assets."""

from typing import Annotated
from zoneinfo import available_timezones

from babel.numbers import is_currency
from pydantic import Field, field_validator

from triage.findings.change import Change
from triage.findings.wording import template_set
from triage.programs.models import Asset
from triage.workflows.configuring.section import Name, Section, update


class AssetKeys(Section):
    name: Name
    weight: Annotated[float, Field(gt=0, le=100)] | None = None
    patterns: list[Name] | None = None


class Keys(Section):
    slug: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=50)]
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
        if name not in available_timezones():
            raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin")
        return name


def apply(change: Change, keys: Keys) -> list[str]:
    plain = {"name", "currency", "timezone", "require_totp", "automatic_links", "link_threshold"}
    lines = update(change.program, "program", keys.model_dump(include=plain))
    for given in keys.assets:
        asset, created = Asset.objects.get_or_create(program=change.program, name=given.name)
        changes = update(asset, f"asset {asset}", given.model_dump())
        lines += [f"asset {asset}: added"] if created else changes
    for key, text in keys.replies.items():
        if template_set(change, key=key, text=text):
            lines.append(f"reply {key}: reworded")
    return lines
