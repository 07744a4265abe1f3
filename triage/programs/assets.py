"""Finding a program's assets by the names that a person gave."""

from collections.abc import Collection

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.programs.models import Asset, Program


def assets_named(program: Program, names: Collection[str], field: str = "assets") -> list[Asset]:
    assets = {asset.name: asset for asset in Asset.objects.within(program)}
    wanted = [storable(name) for name in names]
    if unknown := [name for name in wanted if name not in assets]:
        raise BadInput(f"The program has no asset called “{unknown[0]}”.", field=field)
    return [asset for name, asset in assets.items() if name in wanted]


def asset_named(program: Program, name: str) -> Asset:
    return assets_named(program, [name], "asset")[0]
