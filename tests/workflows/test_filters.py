"""A filter selects the same rows on the page and in the API."""

from django.http import QueryDict

from tests.support.cast import API, APP
from triage.workflows import embargoes, verdicts


def from_the_api(kiln, path):
    return {row["id"] for row in kiln.api(kiln.lead).get(f"/api/v1/programs/kiln/{path}").json()["results"]}


def on_the_desk(kiln, query):
    return kiln.client(kiln.lead).get(f"/p/kiln/queue/?{query}").context


def test_each_filter_of_findings_has_one_meaning(kiln):
    claimed = kiln.finding("Leak in /v1/teams", severity="high", asset=API).pk
    raised = kiln.finding(severity="low", asset=APP).pk
    lowered = kiln.finding(severity="high", asset=APP).pk
    verdicts.accept(actor=kiln.lead, finding_id=raised, severity="high")
    verdicts.accept(actor=kiln.lead, finding_id=lowered, severity="low")
    verdicts.describe(actor=kiln.lead, finding_id=raised, tags=["auth"])
    embargoes.embargo(actor=kiln.lead, finding_id=lowered, usernames=["lead"])
    expected = {
        "our_severity=high": {raised},
        "effective_severity=high": {claimed, raised},
        "claimed=high": {claimed, lowered},
        "our_severity=high&our_severity=low": {raised, lowered},
        "state=undecided": {claimed},
        "state=new&state=accepted&asset=&has=": {claimed, raised, lowered},
        "view=accepted&tag=auth": {raised},
        "owner=api-reviewer": {claimed},
        f"asset={APP}&embargoed=false": {raised},
        "has=embargoed": {lowered},
        "needs_attention=true": {claimed},
        "q=/v1/teams": {claimed},
    }
    for query, findings in expected.items():
        listed = {row.head.pk for row in on_the_desk(kiln, query)["listed"].rows}
        assert (
            from_the_api(kiln, f"findings/?{query}") == from_the_api(kiln, f"queue/?{query}") == findings
        ), query
        assert listed == findings, query

    assert from_the_api(kiln, "findings/?severity=high") == {raised}
    assert from_the_api(kiln, "queue/?severity=high") == {claimed, raised}
    saved = on_the_desk(kiln, "severity=high")["base_query"]
    assert "severity" not in QueryDict(saved)
    assert from_the_api(kiln, f"findings/?{saved}") == {claimed, raised}


def test_a_bad_filter_is_refused_by_name(kiln):
    for path in ("findings", "queue"):
        response = kiln.api(kiln.lead).get(f"/api/v1/programs/kiln/{path}/?effective_severity=dire")
        assert (response.status_code, list(response.json())) == (400, ["effective_severity"])


def test_reports_and_awards_name_a_reporter_alike(kiln):
    kiln.configure(bounties={"high": 100, "low": 10})
    ana, bo = kiln.submit(reporter="ana"), kiln.submit(reporter="bo")
    verdicts.accept(actor=kiln.lead, finding_id=ana.finding_id, severity="high")
    verdicts.accept(actor=kiln.lead, finding_id=bo.finding_id, severity="low")
    award = {ana.awards.get().pk}
    for query in ("reporter_handle=ana", f"reporter_id={ana.reporter_id}"):
        assert from_the_api(kiln, f"reports/?{query}") == {ana.pk}
        assert from_the_api(kiln, f"awards/?{query}") == award
        assert kiln.client(kiln.lead).get(f"/p/kiln/reports/?{query}").context["listed"].rows == [ana]
    assert from_the_api(kiln, "reports/?reporter=ana") == {ana.pk}
    assert from_the_api(kiln, f"awards/?reporter={ana.reporter_id}") == award
    assert (
        from_the_api(kiln, "awards/?our_severity=high")
        == from_the_api(kiln, "awards/?severity=high")
        == award
    )
    unmatched = kiln.store()
    assert from_the_api(kiln, "reports/?kind=unmatched") == {unmatched.pk}
