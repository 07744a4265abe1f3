import io

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from bounty.demo.webhook import hackerone_body
from tests.support.streams import flood
from triage.connectors.deliveries import delivery_store
from triage.connectors.models import Delivery, Source
from triage.disclosure.models import Advisory, Impact
from triage.findings.models import Report, Reporter
from triage.findings.reports import attachment_add
from triage.findings.search.selectors import search_reports
from triage.payouts.audit import ledger_faults
from triage.payouts.models import Award
from triage.workflows import disclosure, messages, verdicts
from triage.workflows.change import begin
from triage.workflows.intake import parse_waiting
from triage.workflows.payouts import awards
from triage.workflows.payouts.payees import save_payee

pytestmark = pytest.mark.postgres

ROW = flood(1, bugs=1)[0] | {"reporter": "zanzibar", "body": "The export leaks. Found by @Zanzibar."}


def erase(*options):
    out = io.StringIO()
    call_command("erase", "zanzibar", "--program", "kiln", *options, stdout=out)
    return out.getvalue()


def tables_naming_them():
    def text(value):
        return bytes(value) if isinstance(value, memoryview) else value

    return {
        model._meta.label
        for model in apps.get_models()
        for row in model._base_manager.values_list()
        if "zanzibar" in repr([text(value) for value in row]).lower()
    }


@pytest.fixture
def paid(kiln):
    kiln.configure(budget=1000, bounties={"low": 500})
    source = Source.objects.create(program=kiln.program, name="hackerone", kind="hackerone")
    delivery_store(source=source, body=hackerone_body(ROW), origin="webhook", event="report_created")
    parse_waiting(kiln.program.pk)
    kiln.match()
    report = Report.objects.get()
    messages.note(actor=kiln.lead, finding_id=report.finding_id, body="Zanzibar is right.")
    verdicts.accept(actor=kiln.lead, finding_id=report.finding_id, severity="low")
    money = {"actor": kiln.finance, "program": kiln.program}
    save_payee(reporter_id=report.reporter_id, details={"name": "Z. Zanzibar"}, **money)
    awards.approve(award_id=Award.objects.get().pk, **money)
    awards.pay(award_id=Award.objects.get().pk, **money)
    return report


def test_erasing_leaves_no_trace_of_the_person_and_the_ledger_whole(kiln, paid):
    before = tables_naming_them()
    assert before >= {"findings.Reporter", "findings.Report", "findings.Message", "connectors.Delivery"}
    assert "add --yes" in erase()
    assert tables_naming_them() == before

    erase("--yes")

    assert tables_naming_them() == set()
    assert not search_reports(Report.objects.all(), "zanzibar")
    assert Report.objects.get().body == "The export leaks. Found by @[erased]."
    assert (Award.objects.get().state, ledger_faults(kiln.program)) == ("paid", [])


def test_what_members_wrote_about_their_finding_loses_the_name_and_still_fits(kiln):
    kiln.configure(budget=1000, bounties={"low": 500})
    report = kiln.submit(reporter="zanzibar", reporter_email="z@z.io")
    on = {"actor": kiln.lead, "finding_id": report.finding_id}
    verdicts.accept(severity="low", **on)
    disclosure.save(model=Advisory, values={"summary": "z@z.io " + "x" * 193, "details": "By zanzibar"}, **on)
    disclosure.save(
        model=Impact, values={"description": "As zanzibar", "severity": "low", "shown": "theory"}, **on
    )
    verdicts.assign(username="lead", reason="Knows zanzibar", **on)
    hold = {"award_id": Award.objects.get().pk, "action": "hold", "reason": "Ask zanzibar"}
    awards.move(actor=kiln.finance, program=kiln.program, **hold)

    erase("--yes")

    assert tables_naming_them() == {"findings.Event"}  # The typed reasons, in the append-only history.
    assert Advisory.objects.get().summary == "[erased] " + "x" * 191


def test_another_copy_of_their_report_does_not_bring_them_back(kiln, paid):
    erase("--yes")
    kiln.submit(ROW["title"], ROW["body"], external_id=ROW["id"], reporter="zanzibar")
    assert tables_naming_them() == set()


@pytest.mark.parametrize("known", [True, False])
def test_a_report_that_waits_to_be_read_is_kept_and_does_not_bring_them_back(kiln, known):
    source = Source.objects.create(program=kiln.program, name="hackerone", kind="hackerone")
    if known:
        kiln.store(reporter="zanzibar", platform="hackerone")
    delivery_store(source=source, body=hackerone_body(ROW), origin="webhook", event="report_created")
    delivery_store(source=source, body=b'{"username": "zanzibar", "home', origin="webhook")

    erase("--yes")
    parse_waiting(kiln.program.pk)

    assert tables_naming_them() == set()
    assert Report.objects.get(external_id=ROW["id"]).reporter == Reporter.objects.get()


def test_deliveries_that_became_no_report_are_erased_and_another_persons_is_kept(kiln, paid):
    Reporter.objects.update(email="z@zanzibar.example")
    mailbox = Source.objects.create(program=kiln.program, name="email", kind="email")
    hackerone = Source.objects.get(name="hackerone")
    for source, body in [
        (hackerone, b'{"home": "7 Kiln Lane", "email": "z@zanzibar.example"'),
        (hackerone, b'{"username": "Zanzibar", "home": "7 Kiln Lane'),
        (mailbox, b"From: Zed\r\n <Z@zanzibar.example>\r\n\r\n7 Kiln Lane"),
        (hackerone, b'{"username": "bo", "text": "As zanzibar said'),
    ]:
        delivery_store(source=source, body=body, origin="webhook")
    Delivery.objects.waiting().update(state="failed", reason="no id in the report of zanzibar")

    assert "raw deliveries: 4" in erase("--yes")

    assert tables_naming_them() == set()
    [kept] = Delivery.objects.exclude(body=b"")
    assert (bytes(kept.body), kept.state) == (b'{"username": "bo", "text": "As [erased] said', "failed")
    assert Delivery.objects.filter(state="failed").count() == 1


def test_their_text_and_files_go_on_request(paid, django_capture_on_commit_callbacks):
    with begin(paid.program_id) as change:
        stored = attachment_add(change, report=paid, name="passport.png", content=ContentFile(b"x")).file.name

    with django_capture_on_commit_callbacks(execute=True):
        erase("--yes", "--text")

    assert (Report.objects.get().body, default_storage.exists(stored)) == ("[erased]", False)


def test_a_handle_on_two_platforms_is_not_guessed(kiln):
    for platform in ("hackerone", "bugcrowd"):
        kiln.store(reporter="zanzibar", platform=platform)
    with pytest.raises(CommandError, match=r"bugcrowd, hackerone\. Choose one with --platform"):
        erase("--yes")
