"""Keeping each source tree's index up to date."""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.concurrency.leases import try_lease
from triage.evidence.checks import open_checks_request
from triage.evidence.models import SourceTree
from triage.evidence.trees.index import Progress, index_build, index_delete
from triage.evidence.trees.lookup import Tree, open_tree
from triage.workflows.change import begin

REFRESH_EVERY = timedelta(minutes=15)
SLICE_SECONDS = 20.0


def trees_due() -> QuerySet[SourceTree]:
    return SourceTree.objects.filter(refresh_at__lte=timezone.now())


def _build(row: SourceTree, keep: Callable[[], bool] = lambda: True) -> Progress:
    build = partial(index_build, row.index_file, Path(row.path), row.ref, seconds=SLICE_SECONDS, keep=keep)
    try:
        try:
            return build()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                index_delete(row.index_file)
                return build()
            raise
    except (OSError, sqlite3.DatabaseError) as error:
        raise BadInput(f"The index cannot be written: {error}.") from error


def tree_refresh(tree_id: int) -> bool:
    """Index one slice of a tree that is due. Returns whether there is more to do."""
    with try_lease(f"tree:{tree_id}") as lease:
        row = trees_due().select_related("asset").filter(pk=tree_id).first()
        if lease is None or row is None:
            return False
        stored, later = SourceTree.objects.filter(pk=tree_id), timezone.now() + REFRESH_EVERY
        try:
            progress = _build(row, lease.keep)
        except BadInput as error:
            stored.update(error=storable(str(error)), refresh_at=later)
            return False
        if not progress.files_left:
            with begin(row.asset.program_id) as change:
                stored.update(
                    revision=progress.revision,
                    files=progress.files,
                    commits=progress.commits,
                    commits_left=progress.commits_left,
                    has_history=progress.has_history,
                    indexed_at=timezone.now(),
                    refresh_at=later if progress.done else row.refresh_at,
                    error="",
                )
                if (progress.revision, progress.has_history) != (row.revision, row.has_history):
                    open_checks_request(change)
    return not progress.done


def tree_open(row: SourceTree, opened: ExitStack) -> Tree | None:
    """This host's index. It catches up first if it was deleted, or the tree was indexed on another host."""
    tree = opened.enter_context(open_tree(row.index_file))
    if tree and tree.progress.revision == row.revision and tree.progress.has_history >= row.has_history:
        return tree
    try:
        _build(row)
    except BadInput as error:
        row.error = storable(str(error))
        SourceTree.objects.filter(pk=row.pk).update(error=row.error)
    return opened.enter_context(open_tree(row.index_file))
