"""Precedent: renewing the claims that it compares."""

import time

from triage.concurrency.leases import try_lease
from triage.findings.models import Report
from triage.findings.precedent.claims import claims_outdated, claims_read, claims_store
from triage.workflows.change import begin

RENEWED_AT_ONCE = 200


def claims_renew(program_id: int) -> int:
    """Make a batch of outdated claims again, the newest first, since those are the ones being compared.

    Returns how many were done: none if another worker holds the program.
    """
    outdated = claims_outdated().filter(program=program_id).values_list("pk", flat=True)
    with try_lease(f"claims:{program_id}") as lease:
        ids = list(outdated.order_by("-pk")[:RENEWED_AT_ONCE]) if lease else []
        if ids:
            claims = claims_read(Report.objects.filter(pk__in=ids).only("title", "body").iterator(20))
            with begin(program_id) as change:
                # An edit or an erasure may have stored the claim of a newer text meanwhile.
                claims_store(change, claims={pk: claims[pk] for pk in outdated.filter(pk__in=ids)})
    return len(ids)


def claims_renew_and_wait(program_id: int) -> None:
    while claims_outdated().filter(program=program_id).exists():
        if not claims_renew(program_id):
            time.sleep(0.2)
