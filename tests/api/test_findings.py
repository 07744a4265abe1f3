import pytest
from django.core.files.base import ContentFile

from triage.findings.models import Finding, Merge
from triage.findings.reports import attachment_add
from triage.workflows import duplicates, embargoes, verdicts
from triage.workflows.change import begin

ROOT = "/api/v1/programs/kiln"


@pytest.fixture
def api(kiln):
    return kiln.api(kiln.reviewer)


def post(client, path, status=200, **data):
    response = client.post(f"{ROOT}/{path}/", data, content_type="application/json")
    assert response.status_code == status, response.content
    return response.json()


def ids(client, path):
    return [row["id"] for row in client.get(f"{ROOT}/{path}").json()["results"]]


@pytest.mark.postgres
def test_lists_page_through_everything_once(kiln, api):
    made = [kiln.submit().pk for _ in range(5)]
    seen, url = [], f"{ROOT}/reports/?limit=2"
    while url:
        page = api.get(url).json()
        seen, url = seen + [row["id"] for row in page["results"]], page["next"]
    assert seen == made


@pytest.mark.postgres
def test_a_finding_is_accepted_filtered_and_undone(kiln, api):
    finding, _ = kiln.finding(), kiln.finding()

    answer = post(api, f"findings/{finding.pk}/accept", severity="high")
    assert (answer["id"], answer["state"], answer["undoable"]) == (finding.pk, "accepted", True)
    assert ids(api, "findings/?state=accepted") == [finding.pk]

    post(api, f"changes/{answer['change']}/undo")
    assert ids(api, "findings/?state=accepted") == []


def test_reports_are_confirmed_split_and_merged(kiln, api):
    finding = kiln.finding()
    kept, stray = kiln.copy(finding), kiln.copy(finding)
    assert ids(api, "reports/?link=automatic") == [kept.pk, stray.pk]

    post(api, f"findings/{finding.pk}/confirm", reports=[kept.pk])
    new = post(api, f"findings/{finding.pk}/split", reports=[stray.pk])
    assert new["original"] == stray.pk

    assert post(api, f"findings/{new['id']}/merge", into=finding.pk)["merged_into"] == finding.pk
    detail = api.get(f"{ROOT}/findings/{finding.pk}/").json()
    assert detail["reports"] == [finding.original_id, kept.pk, stray.pk]
    assert ids(api, "findings/") == [finding.pk]

    post(api, f"merges/{detail['merges'][0]['id']}/undo")
    assert (Finding.objects.live().count(), Merge.objects.filter(undone_at=None).count()) == (2, 0)


def test_notes_and_replies_are_listed_apart_and_leave_history(kiln, api):
    finding = kiln.finding()
    post(api, f"findings/{finding.pk}/note", body="For us")
    post(api, f"reports/{finding.original_id}/reply", body="For them")

    listed = api.get(f"{ROOT}/findings/{finding.pk}/messages/").json()["results"]
    assert [(row["kind"], row["body"]) for row in listed] == [("note", "For us"), ("reply", "For them")]
    [event] = api.get(f"{ROOT}/events/?finding={finding.pk}&action=note.added").json()["results"]
    assert event["actor"] == "api-reviewer"


def test_refusals_name_their_cause(kiln, api):
    path = f"findings/{kiln.finding().pk}"
    assert "severity" in post(api, f"{path}/accept", 400, severity="huge")
    assert "severity" in post(api, f"{path}/accept", 400, severity="\ud800")
    assert "cannot go from" in post(api, f"{path}/decide", 409, state="resolved")["detail"]
    assert "Someone changed" in post(api, f"{path}/accept", 409, severity="low", version=99)["detail"]
    assert "reviewer or lead" in post(kiln.api(kiln.viewer), f"{path}/accept", 403, severity="low")["detail"]


@pytest.mark.postgres
@pytest.mark.parametrize(
    "query", ["reports/?finding=" + "9" * 30, "reports/?reporter=%00", "findings/?state=x"]
)
def test_a_bad_filter_is_400(api, query):
    assert api.get(f"{ROOT}/{query}").status_code == 400


def test_an_unmatched_report_has_no_finding_yet(kiln, api):
    row = api.get(f"{ROOT}/reports/{kiln.store().pk}/").json()
    assert (row["finding"], row["state"], row["original"]) == (None, None, False)


@pytest.mark.parametrize("path", ["findings/", "reports/", "events/"])
def test_a_list_takes_the_same_queries_however_long(kiln, api, path, django_assert_max_num_queries):
    for _ in range(12):
        kiln.submit()
    with django_assert_max_num_queries(11):
        assert len(ids(api, path)) >= 12


@pytest.mark.postgres
def test_q_searches_findings_and_reports(kiln, api):
    report, _ = kiln.submit(body="GET /v1/teams leaks ownerId"), kiln.submit()
    assert ids(api, "findings/?q=ownerId") == [report.finding_id]
    assert ids(api, "reports/?q=/v1/teams") == [report.pk]
    assert ids(api, "reports/?q=%22absent%00") == []


def test_a_bulk_action_previews_then_reports_each_failure(kiln, api):
    first, second = kiln.finding(), kiln.finding()
    post(api, f"findings/{first.pk}/accept", severity="low")
    order = {"findings": [first.pk, second.pk], "action": "decide", "state": "resolved"}

    post(api, "findings/bulk", dry_run=True, **order)
    assert ids(api, "findings/?state=resolved") == []

    done, refused = post(api, "findings/bulk", **order)
    assert (done["error"], done["replies"], refused["change"]) == ("", 1, None)
    assert "cannot go from" in refused["error"]
    assert ids(api, "findings/?state=resolved") == [first.pk]


@pytest.mark.postgres
def test_the_queue_is_in_order_of_priority_and_a_saved_view_filters_it(kiln, api):
    low, critical, high = (kiln.finding(severity=claim).pk for claim in ("low", "critical", "high"))

    first = api.get(f"{ROOT}/queue/?view=team&limit=2").json()
    last = api.get(first["next"]).json()
    assert [row["id"] for row in first["results"] + last["results"]] == [critical, high, low]
    assert (last["next"], first["counts"]["team"]) == (None, 3)

    view = post(api, "queue/views", 201, name="High", query="claimed=high")
    assert ids(api, f"queue/?{view['query']}") == [high]
    assert (ids(api, "queue/views/"), ids(kiln.api(kiln.lead), "queue/views/")) == ([view["id"]], [])
    assert api.delete(f"{ROOT}/queue/views/{view['id']}/").status_code == 204
    assert ids(api, "queue/views/") == []


def test_an_attachment_is_a_download_whatever_it_claims_to_be(kiln, api):
    report = kiln.submit()
    with begin(kiln.program.pk) as change:
        stored = attachment_add(
            change, report=report, name="poc.html", content=ContentFile(b"<p>"), content_type="text/html"
        )

    answer = api.get(f"{ROOT}/attachments/{stored.pk}/", headers={"Accept": "application/octet-stream"})

    assert (answer.getvalue(), answer["Content-Type"]) == (b"<p>", "application/octet-stream")
    assert answer["Content-Disposition"].startswith("attachment;")


@pytest.mark.postgres
def test_notes_follow_a_finding_through_a_chain_of_merges(kiln, api):
    first, second, third = (kiln.finding().pk for _ in range(3))
    post(api, f"findings/{third}/note", body="Reproduced")
    post(api, f"findings/{third}/merge", into=second)
    post(api, f"findings/{second}/merge", into=first)

    assert len(ids(api, f"findings/{first}/messages/")) == 1
    assert "Reproduced" in kiln.client(kiln.lead).get(f"/p/kiln/findings/{first}/").text


@pytest.mark.postgres
def test_history_does_not_name_an_embargoed_finding(kiln, api):
    finding = kiln.finding()
    new = post(api, f"findings/{finding.pk}/split", reports=[kiln.copy(finding).pk])
    assert len(ids(api, "events/?action=finding.split")) == 1
    embargoes.embargo(actor=kiln.lead, finding_id=new["id"], usernames=["lead"])
    assert ids(api, "events/?action=finding.split") == []


@pytest.mark.postgres
def test_an_undone_merge_leaves_no_embargoed_reason_in_the_history(kiln, api):
    secret, public = kiln.finding(), kiln.finding()
    verdicts.decide(
        actor=kiln.lead, finding_id=secret.pk, state="accepted", severity="low", reason="zanzibar"
    )
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    duplicates.merge(actor=kiln.lead, finding_id=secret.pk, into_id=public.pk)
    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)

    history = api.get(f"{ROOT}/events/?finding={public.pk}").text

    assert "finding.unmerged" in history
    assert "zanzibar" not in history


@pytest.mark.parametrize("path", ["findings/", "findings/bulk/", "routing/fallback/", "outbox/retry-all/"])
def test_options_is_answered(kiln, path):
    assert kiln.api(kiln.lead).options(f"/api/v1/programs/kiln/{path}").status_code == 200
