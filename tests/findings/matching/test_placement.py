from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import START
from tests.support.reports import STORY
from tests.support.words import unique_text
from triage.findings.models import Event, Finding, Report
from triage.findings.suggestions import suggestions_for
from triage.workflows import duplicates, embargoes, verdicts


def edit(cast, report, title, body):
    same = {"external_id": report.external_id, "reporter": report.reporter.handle}
    return cast.submit(title, body, **same, submitted_at=report.submitted_at, updated_at=timezone.now())


def resolve(cast, finding):
    verdicts.accept(actor=cast.lead, finding_id=finding.pk, severity="low")
    verdicts.decide(actor=cast.lead, finding_id=finding.pk, state="resolved")


def flags(finding):
    return set(finding.flags.filter(cleared_at=None).values_list("kind", flat=True))


def test_a_link_keeps_its_probability_and_reasons(kiln):
    match = kiln.copy(kiln.finding()).matches.get()
    assert match.linked
    assert match.probability > 0.9
    assert match.evidence == {"reasons": ["The same text"], "cautions": []}


def test_a_merge_and_its_undoing_feed_the_next_match(kiln):
    source, target = kiln.finding(*STORY), kiln.finding()
    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    first = kiln.submit(*STORY)
    assert first.finding == target

    duplicates.unmerge(actor=kiln.lead, merge_id=source.merges_out.get().pk)
    assert kiln.submit(*STORY).matches.filter(other__finding=source).exists()


def test_not_a_duplicate_feeds_the_next_match_and_outlasts_an_edit(kiln):
    finding = kiln.finding(*STORY)
    text = (STORY[0], f"{STORY[1]}\nThis one is about gift vouchers, which another service handles.")
    report = kiln.submit(*text)
    assert report.finding == finding
    _, own = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[report.pk])

    assert kiln.submit(*text).finding == own
    assert kiln.submit(*STORY).finding == finding
    assert edit(kiln, report, *STORY).finding == own
    assert finding not in [each.finding for each in suggestions_for(user=kiln.lead, finding=own)]


@pytest.mark.parametrize("keys", [{"automatic_links": False}, {"link_threshold": 1.0}])
def test_with_links_off_a_copy_is_only_suggested(kiln, keys):
    kiln.configure(**keys)
    finding = kiln.finding()
    copy = kiln.copy(finding)
    assert copy.finding != finding
    assert [each.finding for each in suggestions_for(user=kiln.lead, finding=copy.finding)] == [finding]


def test_reports_after_a_fix_gather_in_a_regression_and_earlier_ones_do_not(kiln):
    finding = kiln.finding()
    resolve(kiln, finding)
    first, second = (kiln.copy(finding, submitted_at=timezone.now() + timedelta(hours=n)) for n in (1, 2))
    assert first.finding.regression_of == finding
    assert (second.finding, second.link) == (first.finding, "automatic")
    assert kiln.copy(finding).finding == finding


def test_copies_of_a_rejected_claim_gather_beside_it_with_the_reason(kiln):
    finding = kiln.finding()
    verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="out_of_scope", reason="A vendor's site.")
    first, second = kiln.copy(finding), kiln.copy(finding)
    assert first.finding == second.finding != finding
    [suggestion] = suggestions_for(user=kiln.lead, finding=first.finding)
    assert (suggestion.finding, suggestion.finding.state_reason) == (finding, "A vendor's site.")


@pytest.mark.parametrize(("days", "is_original"), [(-1, True), (1, False)])
def test_a_known_issue_is_matched_and_is_the_original_only_if_dated_earlier(kiln, days, is_original):
    now = timezone.now()
    known = kiln.submit(
        *STORY, known_issue=True, platform="audit", submitted_at=now + timedelta(days=1 + days)
    )
    report = kiln.submit(*STORY, submitted_at=now + timedelta(days=1))
    assert report.finding == known.finding
    assert report.finding.original == (known if is_original else report)


def test_a_member_that_claims_a_higher_severity_is_flagged(kiln):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    kiln.copy(finding, severity="critical", confirm=True)
    assert (flags(finding), finding.needs_attention) == ({"higher_severity"}, True)


def test_a_placeholder_that_is_filled_in_joins_the_finding_behind_its_reporter(kiln):
    placeholder = kiln.submit("Critical bug", "Details to follow.", submitted_at=START - timedelta(days=1))
    honest = kiln.submit(*STORY)
    filled = edit(kiln, placeholder, *STORY)
    assert (filled.finding, filled.link) == (honest.finding, "automatic")
    assert (filled.finding.original, flags(filled.finding)) == (honest, {"edited"})
    assert list(Finding.objects.live()) == [honest.finding]

    _, own = duplicates.split(actor=kiln.lead, finding_id=honest.finding_id, report_ids=[filled.pk])
    assert own.original == filled


def test_a_placeholder_filled_in_after_the_fix_is_not_filed_under_it(kiln):
    placeholder = kiln.submit("Critical bug", "Details to follow.")
    finding = kiln.finding(*STORY)
    resolve(kiln, finding)
    assert edit(kiln, placeholder, *STORY).finding == placeholder.finding


def test_an_edited_report_that_a_person_has_judged_stays_and_gets_suggestions(kiln):
    judged, other = kiln.submit(), kiln.finding(*STORY)
    verdicts.accept(actor=kiln.lead, finding_id=judged.finding_id, severity="low")
    assert edit(kiln, judged, *STORY).finding == judged.finding
    assert [each.finding for each in suggestions_for(user=kiln.lead, finding=judged.finding)] == [other]


def test_an_unchecked_link_follows_its_edits(kiln):
    first, second = kiln.finding(), kiln.finding(*STORY)
    report = kiln.copy(first)
    assert edit(kiln, report, report.title, f"{report.body} typo").finding == first
    assert edit(kiln, report, *STORY).finding == second
    assert edit(kiln, report, "Something else", unique_text("else")).finding not in {first, second}
    assert (
        kiln.submit("Something else", unique_text("else")).finding == Report.objects.get(pk=report.pk).finding
    )


@pytest.mark.postgres
def test_a_report_edited_into_an_embargoed_flaw_is_hidden_with_it(kiln):
    report, secret = kiln.submit(), kiln.finding(*STORY)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    edit(kiln, report, *STORY)
    assert not Report.objects.visible_to(kiln.viewer).exists()
    assert not Event.objects.visible_to(kiln.viewer).filter(action="finding.folded").exists()


def test_a_report_as_like_an_embargoed_finding_as_an_open_one_is_held(kiln):
    kiln.configure(automatic_links=False)
    opened, secret = kiln.finding(*STORY), kiln.finding(*STORY)
    duplicates.dismiss(actor=kiln.lead, finding_id=secret.pk, other_id=opened.pk)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    kiln.configure(automatic_links=True)
    assert kiln.submit(*STORY).finding.embargoed
