"""Source trees and excluded classes."""

import re
from pathlib import Path

from triage.common.errors import BadInput, under
from triage.evidence.configuration import excluded_set, tree_set
from triage.findings.change import Change
from triage.programs.assets import asset_named
from triage.workflows.configuring.section import Name, Section


class TreeKeys(Section):
    asset: Name
    path: str
    ref: str = ""


class Keys(Section):
    source_trees: list[TreeKeys] = []
    excluded_classes: list[Name] | None = None


def apply(change: Change, keys: Keys) -> list[str]:
    lines = []
    for number, given in enumerate(keys.source_trees, 1):
        with under(f"source_trees[{number}]"):
            asset = asset_named(change.program, given.asset)
            if not re.fullmatch(r"[^\x00-\x1f]+", given.path):
                raise BadInput("give the path of a folder", field="path")
            try:
                path = Path(given.path).expanduser().absolute()
                if tree_set(change, asset=asset, path=path, ref=given.ref):
                    lines.append(f"asset {asset}: source tree {path}")
            except (OSError, RuntimeError) as error:
                raise BadInput(str(error), field="path") from error
    with under("excluded_classes"):
        if keys.excluded_classes is not None and excluded_set(change, names=keys.excluded_classes):
            lines.append(f"excluded classes: {', '.join(keys.excluded_classes) or 'none'}")
    return lines
