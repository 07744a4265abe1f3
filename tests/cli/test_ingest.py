import gzip
import json

import pytest

from tests.support import payloads as p
from tests.support.intake import Hook, ingest
from triage.connectors.models import Delivery
from triage.findings.models import Event, Report


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def row(number, **fields):
    return {"id": number, "title": f"Bug {number}", "reporter": "finch", "created_at": p.at(number)} | fields


@pytest.mark.postgres
def test_reports_are_stored_matched_and_routed_once(kiln, other, tmp_path):
    content = gzip.compress(lines(*(row(number, program="other") for number in range(1, 25))).encode())
    assert ingest(kiln, tmp_path, content) == (True, "24 new, 0 already known, 0 refused.\n")
    assert Report.objects.filter(program=kiln.program, finding__owner__isnull=False).count() == 24
    assert json.loads(bytes(Report.objects.get(external_id="3").deliveries.get().body))["title"] == "Bug 3"
    before = Event.objects.count(), Delivery.objects.count()
    assert ingest(kiln, tmp_path, content) == (True, "0 new, 24 already known, 0 refused.\n")
    assert (Event.objects.count(), Delivery.objects.count()) == before


def test_only_an_id_and_a_title_are_required(kiln, tmp_path):
    succeeded, output = ingest(
        kiln, tmp_path, {"id": "a\0", "title": "b\ud800", "body": None, "reporter": None}
    )
    assert succeeded
    assert "1 had no date" in output
    assert Report.objects.values_list("external_id", "title", "body").get() == ("a␀", "b�", "")


@pytest.mark.postgres
def test_a_broken_line_or_file_is_named_and_the_rest_imported(kiln, tmp_path):
    broken = lines(row(1)) + "{oops\n" + lines(row(2), row(3, created_at="\x1b[2J"))
    succeeded, output = ingest(kiln, tmp_path, b"%PDF", broken)
    assert not succeeded
    assert f"{tmp_path}/file-0: this is a PDF" in output
    assert f"{tmp_path}/file-1: line 2: not valid JSON" in output
    assert "2 new, 0 already known, 2 refused" in output
    assert "\x1b" not in output
    assert Report.objects.count() == 2


@pytest.mark.postgres
def test_a_known_id_with_another_reporter_or_date_points_to_source(kiln, tmp_path):
    ingest(kiln, tmp_path, lines(row(1), row(2)), {"data": p.h1_report(3)})
    clashing = lines(
        row(1, reporter="otter"), row(2, created_at=p.at(9)), {"data": p.h1_report(3, reporter="otter")}
    )
    succeeded, output = ingest(kiln, tmp_path, clashing)
    assert not succeeded
    assert "line 1: id 1 is already known from import with another reporter" in output
    assert "line 2: id 2 is already known from import with another date" in output
    assert output.count("--source") == 3
    for summary in ("3 new, 0 already", "0 new, 3 already"):
        assert ingest(kiln, tmp_path, clashing, options=["--source", "second"])[1].startswith(summary)


def test_a_platforms_report_is_one_under_any_source(kiln, tmp_path):
    Hook(kiln, "hackerone", name="h1").deliver(p.h1_event(1))
    for options in ([], ["--source", "backup"]):
        assert ingest(kiln, tmp_path, {"data": p.h1_report(1)}, options=options)[1].startswith(
            "0 new, 1 already"
        )


def test_a_second_audit_does_not_overwrite_the_first(kiln, tmp_path):
    ingest(kiln, tmp_path, "## H-01 Shares round up\nOne.", options=["--known"])
    succeeded, output = ingest(kiln, tmp_path, "## H-01 The fee is skipped\nTwo.", options=["--known"])
    assert (succeeded, "--source" in output) == (False, True)
    assert Report.objects.values_list("title", "known_issue").get() == ("Shares round up", True)


def test_a_known_issue_brings_no_bounty_and_is_matched(kiln, tmp_path):
    finding = kiln.finding()
    issue = row(1, title=finding.title, body=finding.original.body, state="accepted", bounty=500)
    ingest(kiln, tmp_path, issue, options=["--known"])
    assert Report.objects.get(known_issue=True).finding == finding
    assert not Event.objects.filter(action__startswith="award").exists()


def test_decision_lines_are_links(kiln, tmp_path):
    content = lines(row(1, title="Alpha"), row(2, title="Omega"), {"decision": "duplicate", "id": 2, "of": 1})
    assert ingest(kiln, tmp_path, content)[0]
    assert len({report.finding_id for report in Report.objects.all()}) == 1


def test_bad_options_import_nothing(kiln, tmp_path):
    for options in (
        ["--source", "a b"],
        ["--timezone", "Mars"],
        ["--date", "03/04/2026"],
        ["--encoding", "x"],
    ):
        assert not ingest(kiln, tmp_path, row(1), options=options)[0]
    assert not Report.objects.exists()
