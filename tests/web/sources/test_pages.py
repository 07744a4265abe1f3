from datetime import timedelta

import pytest
import time_machine
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support import payloads as p
from tests.support.cast import START
from tests.support.intake import SECRET, Hook, as_bytes
from triage.connectors.models import Delivery, Source, Upload
from triage.findings.models import Report
from triage.workflows import embargoes, uploads

SOURCES, IMPORT = "/p/kiln/sources/", "/p/kiln/import/"
AUDIT = "# Audit\nDate: 2026-01-05\n## H-01 <script>alert(1)</script>\nOne.\n## L-01 Second\nTwo.\n"


@pytest.fixture
def lead(kiln):
    return kiln.client(kiln.lead)


def upload(client, content, name="March audit.md"):
    return client.post(IMPORT, {"file": SimpleUploadedFile(name, as_bytes(content))}).url


def run(client, url, **options):
    client.post(url, {"start": ""} | options)
    while uploads.upload_continue(Upload.objects.latest("pk").pk):
        pass
    return client.get(url).text


def test_credentials_go_in_and_never_come_out(kiln, lead):
    given = {
        "name": "h1",
        "secret": "hush-secret",
        "token": "hush-token",
        "handle": "kiln",
        "username": "api",
    }
    refused = lead.post(f"{SOURCES}new/hackerone/", given | {"handle": "a b"}).text
    assert "Must be letters" in refused
    url = lead.post(f"{SOURCES}new/hackerone/", given).url
    assert "/hooks/kiln/h1/<" in lead.get(url).text
    lead.post(f"{url}edit/", {"handle": "renamed", "active": "on"})
    assert Source.objects.get().credentials == {"secret": "hush-secret", "token": "hush-token"}
    pages = [lead.get(page).text for page in (SOURCES, url, f"{url}edit/", "/api/v1/programs/kiln/sources/")]
    assert "hush-" not in "".join([refused, *pages])


def test_a_new_address_drops_the_token(kiln, lead):
    hook = Hook(kiln, "hackerone", token="hush-token")
    answer = lead.post(f"{SOURCES}{hook.source.pk}/edit/", {"api_url": "https://b.example"}, follow=True)
    assert "enter the token again" in answer.text
    assert Source.objects.get().credentials == {"secret": SECRET}


def test_a_failure_is_listed_shown_as_text_replayed_and_dismissed(kiln, lead):
    hook = Hook(kiln, "hackerone")
    url = f"{SOURCES}deliveries/{hook.deliver(b'<script>1</script>').pk}/"
    assert "not valid JSON" in lead.get(SOURCES).text
    assert "&lt;script&gt;1&lt;/script&gt;" in lead.get(url).text
    lead.post(f"{SOURCES}{hook.source.pk}/replay/")
    assert Delivery.objects.get().state == "waiting"
    hook.work()
    lead.post(f"{url}dismiss/")
    assert "not valid JSON" not in lead.get(SOURCES).text
    assert "not valid JSON" in lead.get(f"{SOURCES}{hook.source.pk}/?state=ignored&before={'9' * 30}").text


def test_the_list_takes_the_same_queries_however_much_has_come(kiln, lead):
    def queries(names):
        for name in names:
            Hook(kiln, "hackerone", name=name).deliver(b"broken")
        lead.get(SOURCES)
        with CaptureQueriesContext(connection) as captured:
            lead.get(SOURCES)
        return len(captured)

    assert queries("a") == queries("bcd")


def test_an_audit_is_previewed_then_imported_then_deleted(lead):
    url = upload(lead, AUDIT)
    page, stored = lead.get(url), Upload.objects.get().file.name
    assert "&lt;script&gt;alert(1)" in page.text
    assert page.context["form"].initial == {"known": True, "source": "march-audit"}
    assert not Report.objects.exists()
    assert "Imported" in run(lead, url, known="on", source="march-audit")
    assert sorted(Report.objects.values_list("platform", "external_id", "known_issue")) == [
        ("march-audit", "H-01", True),
        ("march-audit", "L-01", True),
    ]
    assert not default_storage.exists(stored)


def test_the_preview_says_what_is_ambiguous_and_takes_the_answer(lead):
    url = upload(lead, "id,title,date\n1,One,03/04/2026\n")
    assert "does not settle it; say which with “Date order”" in lead.get(url).text
    assert "3 Apr 2026" in lead.post(url, {"date_order": "dmy"}).text
    assert "no time zone called" in lead.post(url, {"start": "", "timezone": "Mars"}).text
    assert Upload.objects.get().state == "preview"


def test_an_import_goes_on_where_its_last_slice_ended(lead, monkeypatch):
    monkeypatch.setattr(uploads.LeaseHandle, "keep", lambda lease: False)
    page = run(lead, upload(lead, "id,title\n" + "".join(f"{n},Bug {n}\n" for n in range(25)) + "25,\n"))
    counts = Upload.objects.get().tally["counts"]
    assert (counts["new"], counts["known"], counts["refused"], Report.objects.count()) == (25, 0, 1, 25)
    assert "Line 27: it has no title" in page


def test_a_reviewer_imports_no_money_and_nothing_under_embargo(kiln):
    hidden = kiln.finding(external_id="2", reporter="otter", submitted_at=START + timedelta(minutes=2))
    embargoes.embargo(actor=kiln.lead, finding_id=hidden.pk, usernames=["lead"])
    reviewer = kiln.client(kiln.reviewer)
    page = run(reviewer, upload(reviewer, p.H1_CSV))
    assert ("only a lead can import" in page, "pass it to a lead" in page) == (True, True)
    assert Report.objects.get().title == hidden.title


def test_an_upload_is_its_uploaders_alone_and_expires(kiln, lead):
    url = upload(kiln.client(kiln.reviewer), AUDIT)
    assert lead.get(url).status_code == 404
    stored = Upload.objects.get().file.name
    uploads.uploads_expire()
    assert default_storage.exists(stored)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        uploads.uploads_expire()
    assert not Upload.objects.exists()
    assert not default_storage.exists(stored)


def test_a_large_upload_is_refused(lead, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    assert "bounty ingest" in lead.post(IMPORT, {"file": SimpleUploadedFile("a", b"x" * 11)}).text
    assert not Upload.objects.exists()


def test_the_form_makes_one_report_however_often_it_is_sent(kiln):
    kiln.configure(timezone="Europe/Berlin")
    client, url = kiln.client(kiln.reviewer), f"{IMPORT}report/"
    given = {"key": client.get(url).context["form"]["key"].value(), "title": "By phone", "body": "a\r\nb"}
    given |= {"reporter": "ibis", "asset": "app.kiln.example", "submitted_at": "2026-03-02T10:00"}
    assert "in the future" in client.post(url, given | {"submitted_at": "2099-01-01T00:00"}).text
    for _ in range(2):
        answer = client.post(url, given | {"attachments": [SimpleUploadedFile("a.txt", b"proof")]})
    kiln.match()
    report = Report.objects.get()
    assert answer.url.endswith(f"/{report.pk}/")
    assert (report.body, report.submitted_at, report.finding.owner) == ("a\nb", START, kiln.app_reviewer)
    assert report.attachments.get().file.read() == b"proof"
