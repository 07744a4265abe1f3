"""Adding and changing a program's reasons. None is ever deleted, since verdicts point to them."""

from triage.findings.models import RejectionReason
from triage.findings.reasons.stock import STOCK, key_of
from triage.programs.models import Program


def reasons_stock(program: Program) -> None:
    RejectionReason.objects.bulk_create(
        RejectionReason(program=program, key=key_of(values["name"]), **values) for values in STOCK
    )
