import base64

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.intake import Hook
from triage.findings.models import Report
from triage.workflows.uploads import upload_continue

pytestmark = pytest.mark.postgres

ROOT = "/api/v1/programs/kiln/"


@pytest.fixture
def api(kiln):
    return kiln.api(kiln.lead)


def post(api, path, **data):
    return api.post(ROOT + path, data, "application/json")


def test_a_report_is_created_once_for_each_id(kiln, api):
    given = {
        "external_id": "T-1",
        "title": "One",
        "body": "a\0\ud800",
        "reporter": "ibis",
        "severity": "high",
    }
    first, again = post(api, "reports/", **given), post(api, "reports/", **given)
    assert (first.status_code, again.status_code) == (201, 200)
    assert (again.json()["id"], again.json()["body"], again.json()["finding"]) == (
        first.json()["id"],
        "a␀�",
        None,
    )
    assert post(api, "reports/", **given | {"reporter": "otter"}).status_code == 409
    assert post(api, "reports/", title=" ").status_code == 400
    assert Report.objects.count() == 1


def test_the_api_cannot_speak_for_a_platform(kiln, api):
    Hook(kiln, "hackerone")
    assert post(api, "reports/", title="Forged", source="hackerone").status_code == 400
    assert not Report.objects.exists()


def test_a_source_is_added_changed_and_never_reads_the_environment(api):
    added = post(api, "sources/", name="h1", kind="hackerone", values={"secret": "hush"}).json()
    assert (added["credentials_set"], added["warning"]) == (["secret"], "")
    url = f"{ROOT}sources/{added['id']}/"
    assert api.patch(url, {"values": {"secret_env": "PATH"}}, "application/json").status_code == 400
    changed = api.patch(url, {"active": False, "values": {"secret": "new"}}, "application/json").json()
    assert (changed["active"], bool(changed["previous_secret_until"])) == (False, True)
    assert post(api, f"sources/{added['id']}/retire-secret/").json()["previous_secret_until"] is None
    assert post(api, "sources/", name="h1", kind="github").status_code == 409


def test_failures_are_listed_with_their_bytes_and_replayed(kiln, api):
    Hook(kiln, "hackerone").deliver(b"\xff\0")
    (listed,) = api.get(f"{ROOT}deliveries/?state=failed").json()["results"]
    assert base64.b64decode(api.get(f"{ROOT}deliveries/{listed['id']}/").json()["body_base64"]) == b"\xff\0"
    assert api.get(f"{ROOT}sources/").json()["results"][0]["failed"] == 1
    assert post(api, f"deliveries/{listed['id']}/replay/").json()["state"] == "waiting"
    assert post(api, f"deliveries/{listed['id']}/dismiss/").status_code == 409


def test_a_file_is_uploaded_previewed_and_imported(api):
    file = SimpleUploadedFile("a.jsonl", b'{"id": 1, "title": "One \\ud800"}\nbroken\n')
    pk = api.post(f"{ROOT}uploads/", {"file": file}).json()["id"]
    preview = post(api, f"uploads/{pk}/preview/", date="2026-03-02").json()
    assert [(row["title"], row["created_at"]) for row in preview["records"]] == [
        ("One �", "2026-03-02T00:00:00Z")
    ]
    assert [post(api, f"uploads/{pk}/start/").status_code for _ in range(2)] == [202, 409]
    while upload_continue(pk):
        pass
    done = api.get(f"{ROOT}uploads/{pk}/").json()
    assert (done["state"], done["counts"]["new"], done["problems"]) == ("done", 1, preview["problems"])
