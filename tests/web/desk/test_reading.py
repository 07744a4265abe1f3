from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone
from django.utils.html import escape

from tests.support.cast import START, unique_text
from triage.findings.models import Match, RejectionReason, Report
from triage.findings.reports import attachment_add
from triage.web.desk.timeline import DEPTH
from triage.workflows import duplicates, embargoes, messages, verdicts
from triage.workflows.change import begin


def test_a_report_is_shown_rendered_raw_and_as_its_edits(kiln, desk):
    shared = unique_text("shared")
    report = kiln.submit("Title", f"**old** line\n{shared}", external_id="7")
    kiln.submit("Title", f"**new** line\n{shared}", external_id="7", updated_at=START + timedelta(days=1))
    assert "<strong>new</strong> line" in desk.get("report", report.pk).text
    assert "**new** line" in desk.get("report", report.pk, show="raw").text
    assert (
        "<del>**old** line</del><ins>**new** line</ins>"
        in desk.get("report", report.pk, show="revisions").text
    )


@pytest.mark.parametrize(
    ("name", "content", "served_as"),
    [
        ("poc.html", b"<script>alert(1)</script>", "application/octet-stream"),
        ("poc.png", b"<svg onload=alert(1)>", "application/octet-stream"),
        ('a"\r\nSet-Cookie: b.svg', b"\x89PNG\r\n\x1a\n<script>", "image/png"),
    ],
)
def test_an_attachment_is_never_active_content(kiln, desk, name, content, served_as):
    report = kiln.submit()
    with begin(kiln.program.pk) as change:
        stored = attachment_add(
            change, report=report, name=name, content=ContentFile(content), content_type="text/html"
        )
    response = desk.get("attachment", stored.pk)
    assert b"".join(response.streaming_content) == content
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == (served_as, "nosniff")
    assert response["Content-Disposition"].startswith("attachment;")
    assert "sandbox" in response["Content-Security-Policy"]


def test_side_by_side_marks_what_is_shared_and_what_differs(kiln, desk):
    a = kiln.submit("One", "Send GET /v1/teams/members and then GET /v1/billing/export")
    b = kiln.submit("Two", "A call to `GET /v1/teams/members` leaks")
    left, right = (side["body"] for side in desk.get("compare", a.pk, b.pk).context["sides"])
    assert '<mark class="differs">/v1/billing/export</mark>' in left
    assert all("/v1/teams/members</mark>" in side and 'class="shared"' in side for side in (left, right))


def test_a_match_with_a_rejected_finding_shows_why_it_was_rejected(kiln, desk):
    rejected = kiln.finding()
    verdicts.reject(
        actor=kiln.lead, finding_id=rejected.pk, state="out_of_scope", reason="A partner runs it."
    )
    again = kiln.copy(rejected)
    for response in (
        desk.get("finding", again.finding_id),
        desk.get("compare", again.pk, rejected.original_id),
    ):
        assert "Rejected as out of scope:</strong> A partner runs it." in response.text


def test_a_regression_names_the_fixed_finding_unless_that_is_under_embargo(kiln, desk, desk_as):
    fixed = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=fixed.pk, severity="low")
    verdicts.decide(actor=kiln.lead, finding_id=fixed.pk, state="resolved")
    again = kiln.copy(fixed, submitted_at=timezone.now() + timedelta(days=1))
    assert desk.get("finding", again.finding_id).context["regression_of"] == fixed
    embargoes.embargo(actor=kiln.lead, finding_id=fixed.pk, usernames=["lead"])
    assert f">{fixed}<" not in desk_as(kiln.viewer).get("finding", again.finding_id).text


def test_the_timeline_does_not_name_a_finding_under_embargo(kiln, desk, desk_as):
    finding = kiln.finding()
    _, secret = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[kiln.copy(finding).pk])
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    assert f"into {secret}" in desk.get("finding", finding.pk).text
    assert f"into {secret}" not in desk_as(kiln.viewer).get("finding", finding.pk).text


def test_a_flood_of_links_is_one_line_and_hides_no_note(kiln, desk):
    finding = kiln.finding()
    messages.note(actor=kiln.lead, finding_id=finding.pk, body="Reproduced.")
    for _ in range(DEPTH + 2):
        kiln.copy(finding)
    response = desk.get("finding", finding.pk)
    assert "Reproduced." in response.text
    assert response.text.count("Linked automatically") == 1
    assert "Opened the finding" not in response.text
    assert "Opened the finding" in desk.get("finding", finding.pk, history=response.context["earlier"]).text


def test_an_unchecked_link_is_shown_with_the_confirmed_original_even_if_it_is_earlier(kiln, desk):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    links = {kiln.copy(finding, submitted_at=START - timedelta(days=1)), kiln.copy(finding)}
    screen = desk.get("stack", finding.pk).context
    assert {line.report for line in (screen["main"], *screen["lines"])} == links
    assert [(line.report, line.ticked) for line in screen["decided"]] == [
        (Report.objects.get(link="confirmed"), True)
    ]


def test_only_suggestions_that_could_change_something_are_shown(kiln, desk):
    finding, weak, unsure, waiting, accepted, rejected, of_member = (kiln.finding() for _ in range(7))
    verdicts.accept(actor=kiln.lead, finding_id=accepted.pk, severity="low")
    verdicts.reject(actor=kiln.lead, finding_id=rejected.pk, state="informative")
    member = kiln.copy(finding, confirm=True)
    Match.objects.all().delete()
    for other, probability in {weak: 0.09, unsure: 0.3, waiting: 0.6, accepted: 0.7, rejected: 0.9}.items():
        Match.objects.create(report=finding.original, other=other.original, probability=probability)
    Match.objects.create(report=member, other=of_member.original, probability=0.8)

    def shown():
        context = desk.get("finding", finding.pk).context
        return [each.finding for each in context["likely"] + context["other_matches"]]

    assert shown() == [rejected, of_member, accepted, waiting, unsure]
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    assert shown() == [accepted, waiting]
    verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="spam")
    assert shown() == [accepted]


def test_what_is_empty_or_no_news_is_not_drawn(kiln, desk):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    pane = desk.client.get(desk.url("finding", finding.pk), headers={"HX-Target": "pane"}).text
    assert [
        text for text in (">–<", "<dt>Tags", "Awards", "to be checked", "warning-detail") if text in pane
    ] == []


def test_a_rejected_finding_names_its_reason(kiln, desk):
    finding, reason = kiln.finding(), RejectionReason.objects.filter(state="informative").first()
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, rejection_reason=reason.name)
    assert f"Rejected as informative ({escape(reason.name)})." in desk.get("finding", finding.pk).text
