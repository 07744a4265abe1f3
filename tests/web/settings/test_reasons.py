"""Reasons and exclusions in the pages and the API."""

import pytest
from django.urls import reverse

from tests.support.pages import form_with, version_in
from tests.workflows.test_reasons import ADMIN, HEADER, SELF_XSS, edit, exclusions, reject, told, verdict
from triage.findings.export import export_lines
from triage.findings.models import Report
from triage.workflows import embargoes

API, PAGE = "/api/v1/programs/kiln/", "/p/kiln/settings/replies/"
JSON = "application/json"


def test_a_lead_adds_renames_and_retires_a_reason(kiln):
    lead = kiln.client(kiln.lead)
    new = {"name": "<b>open</b> redirect", "state": "informative", "reply": "No.\r\nReally."}
    assert "&lt;b&gt;open" in lead.post(f"{PAGE}reasons/new/", new, follow=True).text
    again = lead.post(f"{PAGE}reasons/new/", new).text
    assert "already a reason" in again
    assert "Really." in again
    reason = kiln.program.rejection_reasons.get(name=new["name"])
    page = f"{PAGE}reasons/{reason.pk}/"
    form = form_with(lead.get(page), "reply") | {"name": "open redirect"}

    edit(kiln, new["name"], reply="A colleague's words.")
    refused = lead.post(page, form)
    assert "changed while you had it open" in refused.text
    lead.post(page, form_with(refused, "reply"))
    lead.post(f"{page}retire/")

    reason.refresh_from_db()
    assert (reason.name, reason.reply, reason.retired) == ("open redirect", "A colleague's words.", True)
    assert "open redirect" not in lead.get("/p/kiln/queue/rejections/").text
    lead.post(f"{page}restore/")
    assert "open redirect" in lead.get("/p/kiln/queue/rejections/").text


def test_the_lead_sees_how_the_policy_was_split(kiln):
    lead, api = kiln.client(kiln.lead), kiln.api(kiln.lead)
    form = form_with(lead.get(PAGE), "text")

    shown = lead.post(
        f"{PAGE}exclusions/", form | {"text": "# Rules\r\n* Spam\r\n* Old\r\n  browsers"}, follow=True
    )
    assert "Not taken for exclusions: “Rules”" in shown.text
    assert form_with(shown, "text")["text"] == ["- Spam\r\n- Old browsers"]
    stale = lead.post(f"{PAGE}exclusions/", form | {"text": "- Gas"})
    assert "Set the exclusions, of which there are 2" in stale.text
    assert form_with(stale, "text")["text"] == ["- Gas"]

    saved = api.put(f"{API}exclusions/", {"text": "We exclude:\n1. Gas"}, JSON).json()
    assert (saved["text"], saved["left_out"]) == ("- Gas", ["We exclude:"])
    assert [(each["name"], each["state"]) for each in saved["results"]] == [("Gas", "out_of_scope")]
    assert "text" in api.put(f"{API}exclusions/", {"text": "x" * 1001}, JSON).json()
    assert exclusions(kiln) == [("Gas", "Gas")]


@pytest.mark.parametrize(
    ("edited", "difference", "then"),
    [
        ({"reply": "New words."}, "Changed the reply of the reason", (SELF_XSS, "not_applicable")),
        ({"state": "spam"}, "Changed the state of the reason", (SELF_XSS, "spam")),
        ({"name": "own session"}, "now called “own session”", ("own session", "not_applicable")),
        ({"retired": True}, "Retired the reason", (ADMIN, "not_applicable")),
    ],
)
def test_a_reason_that_changed_under_an_open_dialog_is_refused_once(kiln, edited, difference, then):
    finding, reviewer = kiln.finding(), kiln.client(kiln.reviewer)
    page = f"/p/kiln/findings/{finding.pk}/"
    form = {
        "state": "not_applicable",
        "rejection_reason": SELF_XSS,
        "page_version": version_in(reviewer.get(page)),
    }
    edit(kiln, HEADER, reply="Another reason's edit is no obstacle.")
    edit(kiln, SELF_XSS, **edited)

    refused = reviewer.post(f"{page}decide/", form, headers={"HX-Request": "true"})
    assert (refused.status_code, verdict(finding)) == (409, ("new", None))
    assert difference in refused.text

    reviewer.post(f"{page}decide/", form | {"rejection_reason": then[0], "page_version": version_in(refused)})
    assert verdict(finding) == then[::-1]


def test_a_page_lets_a_finding_wait_unasked_only_on_purpose_and_says_so(kiln):
    finding, others = kiln.finding(), [kiln.finding().pk, kiln.finding().pk]
    reviewer, htmx = kiln.client(kiln.reviewer), {"headers": {"HX-Request": "true"}}
    asking = {"state": "needs_info", "ticked": finding.original.reference}

    for name in ("finding-decide", "stack-decide"):
        refused = reviewer.post(reverse(name, args=["kiln", finding.pk]), asking, **htmx)
        assert "Nobody would be asked" in refused.text
    assert verdict(finding) == ("new", None)

    order = {"ids": others, "intent": "move", "state": "needs_info", "silent": "on"}
    assert "2 will wait, with deadlines paused" in reviewer.post("/p/kiln/queue/bulk/", order).text
    sent = {"state": "needs_info", "reply": False}
    answer = kiln.api(kiln.reviewer).post(f"{API}findings/{finding.pk}/decide/", sent, JSON)
    assert (answer.json()["state"], told(finding.original)) == ("needs_info", [])


def test_every_verdict_of_the_api_takes_a_reason(kiln):
    api = kiln.api(kiln.reviewer)
    first, second, third, fourth = (kiln.finding() for _ in range(4))
    calls = {
        f"findings/{first.pk}/reject/": {},
        f"findings/{second.pk}/decide/": {},
        "stacks/decide/": {"reports": [third.original_id]},
        "findings/bulk/": {"findings": [fourth.pk], "action": "decide", "message": "No."},
    }
    for path, sent in calls.items():
        for wrong, field in (({"state": "spam"}, "state"), ({"rejection_reason": "?"}, "rejection_reason")):
            refused = api.post(API + path, sent | {"rejection_reason": HEADER} | wrong, JSON)
            assert (refused.status_code, field in refused.json()) == (400, True)
        assert api.post(API + path, sent | {"rejection_reason": HEADER}, JSON).status_code == 200

    assert "state" in api.post(f"{API}findings/{first.pk}/reject/", {}, JSON).json()
    assert told(fourth.original) == ["No."]
    listed = [api.get(API + path).json()["results"] for path in ("findings/", "reports/", "queue/?view=all")]
    for rows in (*listed, export_lines(Report.objects.all())):
        assert [(row["state"], row["rejection_reason"]) for row in rows] == [("informative", HEADER)] * 4


def test_reasons_are_counted_and_filtered_within_embargoes(kiln):
    shown, hidden, other = (kiln.finding() for _ in range(3))
    kiln.copy(shown, confirm=True)
    for finding, name in ((shown, SELF_XSS), (hidden, SELF_XSS), (other, ADMIN)):
        reject(kiln, finding, name)
    embargoes.embargo(actor=kiln.lead, finding_id=hidden.pk, usernames=["lead"])

    for user, findings, reports in ((kiln.lead, 2, 3), (kiln.viewer, 1, 2)):
        api = kiln.api(user)
        (row,) = (
            each for each in api.get(f"{API}rejection-reasons/").json()["results"] if each["name"] == SELF_XSS
        )
        assert (row["findings"], row["reports"]) == (findings, reports)
        found = [
            api.get(API + path, {"rejection_reason": "SELF-xss"})
            for path in ("findings/", "queue/", "reports/")
        ]
        assert [len(each.json()["results"]) for each in found] == [findings, findings, reports]

    lead, link = kiln.client(kiln.lead), "/p/kiln/queue/?rejection_reason=self-XSS"
    assert f'href="{link}"' in lead.get(PAGE).text
    assert {row.head for row in lead.get(link).context["listed"].rows} == {shown, hidden}


def test_the_api_adds_and_retires_a_reason(kiln):
    api = kiln.api(kiln.lead)
    made = api.post(f"{API}rejection-reasons/", {"name": "Dust", "state": "informative"}, JSON)
    assert made.status_code == 201
    assert api.post(f"{API}rejection-reasons/", {"name": "dust", "state": "spam"}, JSON).status_code == 409
    changed = api.patch(f"{API}rejection-reasons/{made.json()['id']}/", {"retired": True}, JSON)
    assert changed.json() == made.json() | {"retired": True}
