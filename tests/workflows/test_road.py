from datetime import timedelta

import pytest
from django.db import IntegrityError

from tests.support.cast import APP, START
from triage.findings.models import Event, Message
from triage.workflows import verdicts


def test_a_copy_joins_the_finding_and_waits_for_a_check(kiln):
    finding = kiln.finding(asset=APP)
    copy = kiln.copy(finding)
    assert (copy.finding, copy.link) == (finding, "automatic")
    assert (finding.owner, finding.unconfirmed_count) == (kiln.app_reviewer, 1)

    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="high")

    assert [message.report for message in Message.objects.all()] == [finding.original]


def test_the_earliest_submitted_is_the_original_though_it_arrives_last(kiln):
    finding = kiln.finding()
    early = kiln.copy(finding, submitted_at=START - timedelta(days=1))
    assert finding.original == early


def test_history_cannot_be_rewritten(kiln, transactional_db):
    kiln.finding()
    with pytest.raises(IntegrityError, match="append-only"):
        Event.objects.update(action="nothing")
