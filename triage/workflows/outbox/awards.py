"""Paying an award on its platform. That has no idempotency key and no undo, so we always read first."""

import time
from decimal import Decimal

from triage.common.errors import Conflict, TriageError
from triage.connectors.http.errors import Refused
from triage.connectors.outbox.models import Job
from triage.connectors.remote import NeedsManualCheck, Platform
from triage.findings.models import Report
from triage.payouts.models import Award
from triage.payouts.platform import (
    Dispatch,
    award_delivered,
    award_dispatch,
    award_preview,
    award_refused,
    award_unsent,
    bounty_import,
)
from triage.workflows.change import begin
from triage.workflows.outbox.attempt import Attempt, Skip
from triage.workflows.outbox.writing import delivered, mode_check, platform_open, report_in

GRACE_SECONDS = 180
"""How long a request that got no answer is given to show on the platform, before it counts as lost."""
BLOCKED_SECONDS = 60
MESSAGE = "Thank you for your report."
LOST = "The request never took effect there."
WITHDRAWN = "The award is not approved any more, or has been paid."


def award(attempt: Attempt) -> None:
    try:
        if attempt.job.uncertain and _last_request_took_effect(attempt):
            return
        _unsent(attempt, LOST)
        mode_check(attempt)
        _send(attempt, platform_open(attempt))
    except Conflict as blocked:
        attempt.save(thread="")  # It may wait for days, and must not hold up the report's replies.
        attempt.postpone(BLOCKED_SECONDS, str(blocked))


def _last_request_took_effect(attempt: Attempt) -> bool:
    """Find out what became of the last request. False means that it never took effect."""
    job, sent = attempt.job, attempt.job.data["sent"]
    bounties = attempt.read(platform_open(attempt).bounties, report_in(job).external_id)
    grown = sum(bounties.values()) - Decimal(sent["total_before"])
    if grown == Decimal(sent["amount"]):
        names = [name for name in bounties if name not in sent["ids_before"]] or bounties
        _record(attempt, ", ".join(names), "The answer was lost, but the platform lists the bounty.")
    elif (left := sent["at"] + GRACE_SECONDS - time.time()) > 0:
        attempt.postpone(left, "The answer was lost. Waiting to see whether the bounty appears.")
    elif grown and not job.data.get("overruled"):
        job.data["doubted_total"] = str(sum(bounties.values()))
        attempt.save(data=job.data)
        raise NeedsManualCheck(
            f"The answer was lost, and the report's bounties then changed by {grown}. Look there."
        )
    else:
        attempt.save(uncertain=False)
        return False
    return True


def _send(attempt: Attempt, platform: Platform) -> None:
    job, external_id = attempt.job, report_in(attempt.job).external_id
    bounties = {} if platform.http.offline else attempt.read(platform.bounties, external_id)
    total = sum(bounties.values(), Decimal(0))
    due = _still_due(job, award_preview(job.data["award"]))
    seen = job.data.pop("overruled", False) and job.data.get("doubted_total") == str(total)
    if total > due.already_paid and not seen:
        attempt.save(data=job.data | {"doubted_total": str(total)})
        raise NeedsManualCheck(
            f"{platform.label} has paid {total} on this report, and we know of only {due.already_paid}."
        )
    if not attempt.dry_run:
        with begin(job.program_id) as change:
            due = _still_due(job, award_dispatch(change, award_id=job.data["award"]))
    job.data["sent"] = {
        "amount": str(due.amount),
        "total_before": str(total),
        "ids_before": list(bounties),
        "at": time.time(),
    }
    try:
        reference = attempt.write(
            platform.award,
            external_id,
            amount=due.amount,
            currency=due.currency,
            message=MESSAGE,
            bonus=due.bonus,
        )
    except TriageError as error:
        if isinstance(error, Refused) and not isinstance(error, NeedsManualCheck) and not attempt.dry_run:
            with begin(job.program_id) as change:
                award_refused(change, award_id=job.data["award"], cause=str(error))
        else:
            _unsent(attempt, str(error))
        raise
    _record(attempt, reference)


def _unsent(attempt: Attempt, cause: str) -> None:
    """Unless a request may have taken effect, the award goes back to where a change can still stop it."""
    job = attempt.job
    if Award.objects.filter(pk=job.data["award"], state=Award.State.SENT).exists():
        with begin(job.program_id) as change:
            if Job.objects.filter(pk=job.pk, attempts=job.attempts, uncertain=False).exists():
                award_unsent(change, award_id=job.data["award"], cause=cause)


def _still_due(job: Job, due: Dispatch | None) -> Dispatch:
    if due is None:
        raise Skip(WITHDRAWN)
    if due.report.pk != job.report_id:
        raise Skip(f"The award is now for {due.report}, so it is not paid on this report.")
    return due


def _record(attempt: Attempt, reference: str, note: str = "") -> None:
    with begin(attempt.job.program_id) as change:
        job = attempt.job
        if not attempt.dry_run and not award_delivered(
            change, award_id=job.data["award"], reference=reference
        ):
            # The money left all the same, so it counts like any bounty that the platform reports.
            total = Decimal(job.data["sent"]["total_before"]) + Decimal(job.data["sent"]["amount"])
            report = Report.objects.get(pk=report_in(job).pk)
            bounty_import(change, report=report, total=total, currency=None, at=None)
        delivered(change, attempt, note)
