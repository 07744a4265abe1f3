import io
import json

import pytest
from django.core.management import CommandError, call_command

from triage.workflows import embargoes

pytestmark = pytest.mark.postgres


def export(*arguments):
    out = io.StringIO()
    call_command("export", "--program", "kiln", *arguments, stdout=out, stderr=io.StringIO())
    return [json.loads(line) for line in out.getvalue().splitlines()]


def test_each_report_is_one_line_with_its_finding(kiln, other):
    finding = kiln.finding("A title", "Line one\u2028line two\nand more " * 20, reporter="ada")
    kiln.copy(finding), kiln.store(), other.submit()

    first, copy, waiting = export()

    assert (
        first.items()
        >= {
            "external_id": "1",
            "title": "A title",
            "body": finding.original.body,
            "reporter": "ada",
            "created_at": "2026-03-02T09:01:00Z",
            "finding": finding.pk,
            "original": True,
            "assignee": finding.owner.username,
            "state": "new",
        }.items()
    )
    assert (copy["finding"], copy["original"], copy["link"]) == (finding.pk, False, "automatic")
    assert (waiting["finding"], waiting["original"], waiting["assignee"]) == (None, False, None)


def test_embargoed_text_is_exported_only_as_a_member_of_the_embargo(kiln):
    embargoes.embargo(actor=kiln.lead, finding_id=kiln.finding("Secret", "Secret").pk, usernames=["lead"])
    kiln.store("Secret too")

    assert [(line["title"], line["withheld"]) for line in export()] == [(None, True), (None, True)]
    assert export("--as", "viewer") == []
    assert [line["title"] for line in export("--as", "lead")] == ["Secret", "Secret too"]


def test_an_unknown_program_is_named_with_the_known_ones(other):
    with pytest.raises(CommandError, match=r"no program 'kiln'\. Programs: other"):
        export()
