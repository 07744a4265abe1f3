"""Source trees and excluded classes."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from triage.common.errors import BadInput
from triage.evidence.configuration import excluded_set, tree_set
from triage.findings.change import Change
from triage.programs.models import Asset
from triage.workflows.configuring.section import Name, Section


class TreeKeys(Section):
    asset: Name
    path: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=1000)]
    ref: str = ""


class Keys(Section):
    source_trees: list[TreeKeys] = []
    excluded_classes: list[Name] | None = None


def apply(change: Change, keys: Keys) -> list[str]:
    lines = []
    for number, given in enumerate(keys.source_trees, 1):
        asset = Asset.objects.filter(program=change.program, name=given.asset).first()
        if asset is None:
            raise BadInput(f"source_trees[{number}].asset: the program has no asset called {given.asset!r}")
        try:
            path = Path(given.path).expanduser().absolute()
            if tree_set(change, asset=asset, path=path, ref=given.ref):
                lines.append(f"asset {asset}: source tree {path}")
        except (BadInput, OSError, RuntimeError) as error:
            raise BadInput(f"source_trees[{number}]: {error}") from error
    if keys.excluded_classes is not None and excluded_set(change, names=keys.excluded_classes):
        lines.append(f"excluded classes: {', '.join(keys.excluded_classes) or 'none'}")
    return lines
