"""New reports that must not slip past an embargo."""

import pytest

from tests.disclosure.test_embargo import embargo, members, sees
from tests.support.reports import STORY
from triage.findings.embargo import is_held
from triage.findings.models import Report
from triage.workflows import matching


def test_a_report_that_is_set_aside_is_held_for_those_on_every_list(kiln):
    embargo(kiln, kiln.finding(), "lead", "api-reviewer")
    embargo(kiln, kiln.finding(), "lead", "viewer")
    report = kiln.store()
    Report.objects.filter(pk=report.pk).update(match_attempts=matching.MAX_CRASHES)

    kiln.match()

    report.refresh_from_db()
    assert members(report.finding) == ["lead"]
    assert is_held(report.finding)
    assert not sees(kiln.reviewer, report)


@pytest.mark.parametrize("rivals", [1, 7])
def test_a_copy_among_open_rival_copies_is_held(kiln, rivals):
    kiln.configure(automatic_links=False)
    copies = [kiln.finding(*STORY) for _ in range(rivals + 1)]
    embargo(kiln, copies[-1])
    assert members(kiln.finding(*STORY)) == ["lead"]
