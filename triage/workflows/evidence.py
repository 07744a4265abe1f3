"""Checking the reports that wait for it, and a person's changes to what they are checked against."""

import logging
import time
from collections.abc import Iterable
from contextlib import ExitStack

from django.db import InterfaceError, OperationalError

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.concurrency.leases import try_lease
from triage.concurrency.tasks import enqueue
from triage.evidence import configuration
from triage.evidence.checks import (
    Result,
    Source,
    checks_request,
    checks_waiting,
    policy_of,
    report_check,
    results_store,
)
from triage.evidence.models import Check, SourceTree
from triage.programs.access import Right
from triage.programs.assets import asset_named
from triage.programs.models import Asset, User
from triage.workflows.change import acting, acting_on_report, begin
from triage.workflows.indexing import tree_open

logger = logging.getLogger(__name__)

BATCH = 200
SLICE_SECONDS = 2.0


def check_waiting(program_id: int) -> int:
    """Check a batch outside any transaction, and store it in one. Returns how many were checked."""
    waiting = checks_waiting().filter(program=program_id).select_related("report__finding").order_by("-pk")
    results: dict[Check, Result] = {}
    with try_lease(f"evidence:{program_id}") as lease, ExitStack() as opened:
        batch = list(waiting[:BATCH]) if lease else []
        if not batch:
            return 0
        sources = {}
        for row in (
            SourceTree.objects.filter(asset__program=program_id).exclude(revision="").select_related("asset")
        ):
            if tree := tree_open(row, opened):
                sources[row.asset_id] = Source(row.asset.name, tree)
            elif not row.error:
                return 0  # This host's index is still catching up.
        policy, sole = policy_of(program_id), Asset.objects.filter(program=program_id).count() == 1
        deadline = time.monotonic() + SLICE_SECONDS
        for check in batch:
            try:
                results[check] = report_check(check.report, policy, sources, sole_asset=sole)
            except (OperationalError, InterfaceError):
                raise  # The database's trouble, not the report's: the sweep comes back to it.
            except Exception:
                logger.exception("%s could not be checked.", check.report)
                results[check] = Result(failed=True)
            if time.monotonic() > deadline:
                break
        with begin(program_id) as change:
            results_store(change, results)
    return len(results)


def check_again(*, actor: User, report_id: int) -> None:
    with acting_on_report(actor, report_id) as (change, report):
        checks_request(change, [report.pk])
        enqueue("evidence.check", report.program_id)


def set_tree(*, actor: User, program_id: int, asset: str, folder: str, ref: str = "") -> SourceTree:
    """`folder` is one of those that the operator has put on the program's shelf."""
    with acting(actor, program_id, Right.MANAGE) as change:
        named = asset_named(change.program, asset)
        path = configuration.on_shelf(change.program).get(folder)
        if path is None:
            raise BadInput(
                f"There is no folder “{storable(folder)}” in {configuration.shelf_of(change.program)}."
            )
        configuration.tree_set(change, asset=named, path=path, ref=ref)
        return SourceTree.objects.get(asset=named)


def remove_tree(*, actor: User, program_id: int, tree_id: int) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        tree = SourceTree.objects.within(change.program).get_visible(actor, pk=tree_id)
        configuration.tree_remove(change, tree=tree)


def refresh_tree(*, actor: User, program_id: int, tree_id: int) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        configuration.tree_hurry(SourceTree.objects.within(change.program).get_visible(actor, pk=tree_id))


def set_excluded(*, actor: User, program_id: int, names: Iterable[str]) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        configuration.excluded_set(change, names=names)
