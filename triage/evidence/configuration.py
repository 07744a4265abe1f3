"""A program's source trees and excluded classes."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.concurrency.tasks import enqueue
from triage.evidence.checks import open_checks_request
from triage.evidence.models import ExcludedClass, SourceTree
from triage.evidence.trees.index import index_delete
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.programs.models import Asset, Program

NAME_LIMIT = 200
MOST_CLASSES = 200


def shelf_of(program: Program) -> Path:
    """Where the operator puts the trees that the program's leads may choose from.

    A lead cannot name any path: citations would then show them any file on the server.
    """
    return Path(settings.BOUNTY_HOME) / "sources" / program.slug


def on_shelf(program: Program) -> dict[str, Path]:
    entries = sorted(shelf_of(program).glob("*"))
    return {entry.name: entry for entry in entries if entry.name.isprintable() and entry.is_dir()}


def tree_set(change: Change, *, asset: Asset, path: Path, ref: str = "") -> bool:
    """Returns whether anything changed."""
    ref = storable(ref).strip()
    if len(ref) > NAME_LIMIT or ref.startswith("-") or not ref.isprintable():
        raise BadInput(f"“{ref[:50]}” is not the name of a branch or tag.", field="ref")
    if SourceTree.objects.filter(asset=asset, path=str(path), ref=ref).exists():
        return False
    if not path.is_dir():
        raise BadInput(f"{path} is not a folder.")
    if Path(settings.BOUNTY_HOME).resolve().is_relative_to(path.resolve()):
        raise BadInput(f"{path} holds this installation's own data and keys, so it cannot be a source tree.")
    _drop(asset)
    tree = SourceTree.objects.create(asset=asset, path=str(path), ref=ref)
    change.record(Action.PROGRAM_TREE_SET, asset=asset.name)
    enqueue("evidence.index", tree.pk)
    return True


def tree_remove(change: Change, *, tree: SourceTree) -> None:
    _drop(tree.asset)
    change.record(Action.PROGRAM_TREE_REMOVED, asset=tree.asset.name)
    open_checks_request(change)


def _drop(asset: Asset) -> None:
    for tree in SourceTree.objects.filter(asset=asset):
        transaction.on_commit(partial(index_delete, tree.index_file))
        tree.delete()


def tree_hurry(tree: SourceTree) -> None:
    SourceTree.objects.filter(pk=tree.pk).update(refresh_at=timezone.now())
    enqueue("evidence.index", tree.pk)


def excluded_set(change: Change, *, names: Iterable[str]) -> bool:
    """Replace the list. Returns whether anything changed."""
    wanted = list(dict.fromkeys(filter(None, (storable(name).strip() for name in names))))
    if len(wanted) > MOST_CLASSES or any(len(name) > NAME_LIMIT for name in wanted):
        raise BadInput(f"There can be {MOST_CLASSES} excluded classes, of {NAME_LIMIT} characters each.")
    stored = ExcludedClass.objects.filter(program=change.program)
    if wanted == [row.name for row in stored]:
        return False
    stored.delete()
    ExcludedClass.objects.bulk_create(ExcludedClass(program=change.program, name=name) for name in wanted)
    change.record(Action.PROGRAM_EXCLUSIONS_SET, classes=wanted)
    open_checks_request(change)
    return True
