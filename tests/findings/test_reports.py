from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction

from tests.support.cast import START
from triage.findings.models import Event, Report

pytestmark = pytest.mark.postgres

SAME = {"external_id": "7", "reporter": "ada", "submitted_at": START}


def test_storing_a_report_again_changes_nothing(kiln):
    kiln.submit("Title", "Body", **SAME)
    events = Event.objects.count()
    kiln.submit("Title", "Body", **SAME)
    assert (Report.objects.count(), Event.objects.count()) == (1, events)


def test_an_older_copy_never_rolls_a_report_back(kiln):
    kiln.submit("Title", "Second", updated_at=START + timedelta(hours=2), **SAME)
    report = kiln.submit("Title", "First", updated_at=START + timedelta(hours=1), **SAME)
    assert (report.body, report.revision) == ("Second", 1)


def test_an_undated_repeat_of_earlier_text_is_not_an_edit(kiln):
    for body in ("First", "Second", "First"):
        report = kiln.submit("Title", body, **SAME)
    assert (report.body, [revision.body for revision in report.revisions.all()]) == ("Second", ["First"])


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("", ""),
        ("a\x00b", "a␀b"),
        ("a\ud800b", "a\ufffdb"),
        ("漏洞 уязвимость ثغرة 🐛", "漏洞 уязвимость ثغرة 🐛"),
    ],
    ids=["empty", "nul", "surrogate", "scripts"],
)
def test_any_text_is_taken_in_and_routed(kiln, given, stored):
    report = kiln.submit(given, given, reporter=given, weakness=given, asset=given)
    assert report.body == stored
    assert report.finding.owner is not None


def test_ids_that_differ_only_past_the_columns_length_stay_apart(kiln):
    for ending in "ab":
        kiln.store(external_id="x" * 300 + ending)
    assert Report.objects.count() == 2


def test_the_database_refuses_to_rewrite_history(kiln):
    kiln.finding()
    for rewrite in (lambda: Event.objects.update(action="nothing"), Event.objects.all().delete):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            rewrite()
