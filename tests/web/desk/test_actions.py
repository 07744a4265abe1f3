from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import START
from tests.support.pages import version_in
from triage.findings.models import Finding, Flag, Merge, Message
from triage.workflows import messages, verdicts
from triage.workflows.change import begin


def fresh(finding):
    return Finding.objects.get(pk=finding.pk)


def test_accepting_sends_the_edited_reply_and_opens_the_next_finding(kiln, desk):
    first, second = kiln.finding(reporter="ada"), kiln.finding()
    decision = {"state": "accepted", "severity": "high", "reply": "on", "message": "Well done, {reporter}."}
    response = desk.post(
        "finding-decide", first.pk, filters={"view": "team"}, following=second.pk, **decision
    )
    assert (fresh(first).state, fresh(first).severity) == ("accepted", "high")
    assert Message.objects.get().body == "Well done, ada."
    assert response.context["finding"] == second


def test_a_finding_that_stays_in_the_list_stays_open(kiln, desk):
    first, second = kiln.finding(), kiln.finding()
    response = desk.post(
        "finding-decide", first.pk, filters={"view": "all"}, following=second.pk, state="spam"
    )
    assert response.context["finding"] == first
    assert not Message.objects.exists()


def test_a_refusal_names_its_cause(kiln, desk):
    finding = kiln.finding()
    causes = {
        "takes a severity": desk.post("finding-decide", finding.pk, state="accepted"),
        "Reports: Choose at least one": desk.post("finding-split", finding.pk),
        "Enter a whole number": desk.post("finding-confirm", finding.pk, report_ids="one"),
        "Weakness: Pick one": desk.post("finding-describe", finding.pk, cwe="bad things"),
        "not a valid CVSS vector": desk.post("finding-grade", finding.pk, cvss_vector="CVSS:3.1/AV:Q"),
    }
    assert [cause for cause, response in causes.items() if cause not in response.text] == []
    assert {response.status_code for response in causes.values()} == {422}


def test_undo_goes_back_one_action_at_a_time_and_withdraws_the_reply(kiln, desk):
    first, second = kiln.finding(), kiln.finding()
    for finding in (first, second):
        desk.post("finding-decide", finding.pk, state="informative", reply="on")
    assert desk.post("undo").context["finding"] == second
    assert (fresh(first).state, fresh(second).state) == ("informative", "new")
    desk.post("undo")
    assert fresh(first).state == "new"
    assert not Message.objects.filter(cancelled_at=None).exists()
    assert "nothing recent to undo" in desk.post("undo").text


def test_undo_after_a_note_does_not_take_back_the_decision_before_it(kiln, desk):
    finding = kiln.finding()
    desk.post("finding-decide", finding.pk, state="spam")
    desk.post("finding-note", finding.pk, body="Looks automated.")
    assert "cannot be undone" in desk.post("undo").text
    assert fresh(finding).state == "spam"


@pytest.mark.postgres
def test_a_merged_finding_leads_to_its_target_with_its_notes_until_the_merge_is_undone(kiln, desk):
    target, source = kiln.finding(), kiln.finding()
    desk.post("finding-note", source.pk, body="Seen in staging.")
    assert desk.get("finding-merge-targets", source.pk, find=target.reference).context["targets"] == [target]
    desk.post("finding-merge", source.pk, into_id=target.pk)
    response = desk.get("finding", source.pk)
    assert response.context["finding"] == target
    assert "Seen in staging." in response.text
    assert desk.post("merge-undo", Merge.objects.get().pk).context["finding"] == source


def test_a_lead_overrules_the_original(kiln, desk):
    finding = kiln.finding()
    later = kiln.copy(finding, confirm=True)
    response = desk.post("finding-original", finding.pk, report_id=later.pk, reason="The first had no steps.")
    assert fresh(finding).original == later
    assert "Chosen by a lead: The first had no steps." in response.text


def test_an_appeal_is_decided_by_someone_else(kiln, desk, desk_as):
    finding = kiln.finding()
    verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="informative")
    with begin(kiln.program.pk) as change:
        messages.hear(change, report=finding.original, body="I disagree.", external_id="1", at=timezone.now())
    assert "A reporter disputes the verdict" in desk.get("finding", finding.pk).text
    answer = {"upheld": "true", "message": "You are right."}
    assert "your own verdict" in desk.post("appeal-decide", finding.original_id, **answer).text
    desk_as(kiln.app_reviewer).post("appeal-decide", finding.original_id, **answer)
    assert fresh(finding).state == "new"


def test_a_higher_claim_is_shown_until_its_flag_is_cleared(kiln, desk):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    kiln.copy(finding, severity="critical")
    assert "Claims critical; the finding is low." in desk.get("finding", finding.pk).text
    assert "the finding is low." not in desk.post("flag-clear", Flag.objects.get().pk).text


def test_details_take_a_weakness_as_the_picker_writes_it(kiln, desk):
    finding = kiln.finding()
    assert (
        'value="CWE-918 Server-Side Request Forgery (SSRF)"' in desk.get("finding-details", finding.pk).text
    )
    response = desk.post("finding-describe", finding.pk, cwe="CWE-918 Server-Side", tags="Cloud, auth")
    assert response.context["weakness"] == "CWE-918 Server-Side Request Forgery (SSRF)"
    assert [tag.name for tag in finding.tags.all()] == ["auth", "cloud"]


def test_the_calculator_scores_both_versions_and_saving_sets_the_severity(kiln, desk):
    finding = kiln.finding(cvss_vector="CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N")

    def score(**picks):
        return desk.get("finding-calculator", finding.pk, **picks).context["score"]

    assert score().value == 6.1
    assert score(edition="3.1", C="H", I="H", A="H").value == 9.8
    assert score(edition="4.0", VC="H", VI="H", VA="H", UI="R").value == 9.3
    desk.post("finding-grade", finding.pk, cvss_vector=score().vector, cvss_score="10")
    assert (fresh(finding).cvss_score, fresh(finding).severity) == (6.1, "medium")


def test_a_bulk_action_changes_nothing_until_committed_and_names_each_failure(kiln, desk):
    good, fixed, moved = (kiln.finding() for _ in range(3))
    verdicts.accept(actor=kiln.lead, finding_id=fixed.pk, severity="low")
    verdicts.decide(actor=kiln.lead, finding_id=fixed.pk, state="resolved")
    order = {"ids": [good.pk, fixed.pk, moved.pk], "intent": "reject", "state": "spam", "target": "sheet"}

    preview = desk.post("bulk", **order)
    assert "change 2 findings and write 2 replies" in preview.text
    assert (fresh(good).state, good.original.messages.count()) == ("new", 0)

    verdicts.accept(actor=kiln.reviewer, finding_id=moved.pk, severity="high")
    done = desk.post("bulk", commit="true", page_version=version_in(preview), **order)
    assert [fresh(each).state for each in (good, fixed, moved)] == ["spam", "resolved", "accepted"]
    assert f"{fixed} cannot go from" in done.text
    assert f"{moved}: Set the state to accepted, high" in done.text
    desk.post("undo")
    assert fresh(good).state == "new"


def test_a_bulk_merge_goes_into_the_earliest(kiln, desk):
    late, early = kiln.finding(), kiln.finding(submitted_at=START - timedelta(days=1))
    desk.post("bulk", ids=[late.pk, early.pk], intent="merge", commit="true")
    assert fresh(late).merged_into == early


def test_one_key_undoes_a_merge_of_three(kiln, desk):
    findings = [kiln.finding() for _ in range(3)]
    desk.post("bulk", ids=[each.pk for each in findings], intent="merge", commit="true")
    assert Finding.objects.live().count() == 1
    assert "Undone: " in desk.post("undo").text
    assert Finding.objects.live().count() == 3


def test_an_undone_split_is_not_listed_as_a_merge(kiln, desk):
    finding = kiln.finding()
    desk.post("finding-split", finding.pk, report_ids=kiln.copy(finding, confirm=True).pk)
    assert Finding.objects.live().count() == 2
    desk.post("undo")
    assert (fresh(finding).report_count, "Merged into this" in desk.get("finding", finding.pk).text) == (
        2,
        False,
    )


def test_marking_the_only_report_as_spam_says_so_and_moves_on(kiln, desk):
    spam, following = kiln.finding(), kiln.finding()
    place = {"filters": {"view": "team"}, "following": following.pk}
    response = desk.post("report-dispose", spam.original_id, disposition="spam", **place)
    assert f"{spam} is now spam." in response.text
    assert response.context["finding"] == following
    assert (desk.listed(view="team"), desk.listed(view="closed")) == ([following], [spam])

    desk.post("report-dispose", spam.original_id, disposition="withdrawn")
    assert "Set the state to withdrawn" in desk.get("finding", spam.pk).text


def test_accepting_what_closed_as_spam_shows_the_reply_to_the_report_that_it_restores(kiln, desk):
    finding = kiln.finding()
    verdicts.dispose(actor=kiln.lead, report_id=finding.original_id, disposition="spam")
    page = desk.get("finding", finding.pk).text
    accept, reject = (
        page.split(f'<dialog id="{name}"')[1].split("</dialog>")[0] for name in ("accept", "reject")
    )
    assert f"This restores {finding.original.reference}" in accept
    assert ('name="reply"' in accept, 'name="reply"' in reject) == (True, False)
    desk.post("finding-decide", finding.pk, state="accepted", severity="low", reply="on", message="Sorry.")
    assert Message.objects.get().body == "Sorry."
