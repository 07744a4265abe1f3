import pytest

from triage.disclosure.parts import PARTS
from triage.workflows import disclosure

USUAL = {"impact": {"description": "Reads files", "severity": "low", "shown": "replica", "confirmed": True}}


@pytest.fixture
def add(kiln):
    """`add(finding, "impact", severity="high")`, as the lead."""

    def save(finding, kind, part_id=None, **values):
        values = values if part_id else USUAL.get(kind, {}) | values
        part = disclosure.save(
            actor=kiln.lead, finding_id=finding.pk, model=PARTS[kind], values=values, part_id=part_id
        )
        finding.refresh_from_db()
        return part

    return save
