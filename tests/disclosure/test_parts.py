from datetime import date

import pytest
from django.urls import reverse

from triage.common.errors import BadInput, Conflict
from triage.disclosure.models import Cve, Impact, Plan
from triage.findings.models import Event, Finding
from triage.workflows import disclosure, duplicates, embargoes, verdicts


def severity(finding):
    return Finding.objects.get(pk=finding.pk).severity


def test_severity_follows_the_worst_confirmed_impact(kiln, add):
    finding = kiln.finding()
    add(finding, "impact", severity="medium")
    worst = add(finding, "impact", severity="critical", confirmed=False)
    assert finding.severity == "medium"
    add(finding, "impact", worst.pk, confirmed=True)
    assert finding.severity == "critical"
    disclosure.remove(actor=kiln.lead, finding_id=finding.pk, model=Impact, part_id=worst.pk)
    assert severity(finding) == "medium"


def test_another_severity_is_refused_while_an_impact_is_confirmed(kiln, add):
    finding = kiln.finding()
    add(finding, "impact", severity="high")
    with pytest.raises(Conflict, match="worst confirmed impact"):
        verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    assert Finding.objects.values_list("state", "severity").get() == ("new", "high")


def test_parts_follow_a_merge_and_return_with_its_undo(kiln, add):
    source, target = kiln.finding(), kiln.finding()
    add(source, "impact", severity="critical")
    add(source, "cve")
    add(source, "plan", fix_owner="Source team")
    add(target, "impact", severity="low")
    add(target, "plan", fix_owner="Target team")

    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk)
    assert (severity(target), Cve.objects.get().finding) == ("critical", target)
    assert Plan.objects.get(finding=target).fix_owner == "Target team"

    duplicates.unmerge(actor=kiln.lead, merge_id=source.merges_out.get().pk)
    assert (severity(source), severity(target), Cve.objects.get().finding) == ("critical", "low", source)


def test_an_impact_leaves_with_the_report_that_showed_it(kiln, add):
    finding = kiln.finding()
    copy = kiln.copy(finding, confirm=True)
    add(finding, "impact", severity="low")
    add(finding, "impact", severity="critical", report=copy)
    _, new = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert (severity(finding), severity(new)) == ("low", "critical")


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("impact", {"severity": "dire"}, "severity"),
        ("impact", {"description": " "}, "description"),
        ("impact", {"report_id": 10**30}, "not a report of"),
        ("impact", {"finding_id": 1}, "no field called"),
        ("plan", {"fix_url": "javascript:alert(1)"}, "starts with https"),
        ("plan", {"fixed_on": date(2999, 1, 1)}, "in the future"),
        ("plan", {"fixed_on": date.min}, "between 1970 and 2999"),
        ("cve", {"stage": "reserved"}, "needs its id"),
        ("cve", {"identifier": "CVE-26-1"}, "looks like"),
        ("credit", {"reporter_id": 10**6, "name": "N", "agreed_on": date(2026, 1, 1)}, "Only the author"),
        ("advisory", {"references": "https://kiln.example/a\nfile:///etc"}, "not an address"),
    ],
)
def test_bad_values_are_refused_by_name(kiln, add, kind, values, cause):
    with pytest.raises(BadInput, match=cause):
        add(kiln.finding(), kind, **values)


@pytest.mark.postgres
def test_history_gets_values_but_no_free_text_and_nothing_for_a_repeat(kiln, add):
    finding = kiln.finding()
    for _ in range(2):
        add(finding, "plan", fix_owner="Someone Private", fix_due_on=date(2026, 4, 1))
    event = Event.objects.get(action__startswith="plan.")
    assert event.data["fix_due_on"] == "2026-04-01"
    assert "Private" not in str(event.data)


def test_the_api_adds_changes_lists_and_removes(kiln):
    finding, api = kiln.finding(), kiln.api(kiln.reviewer)
    url = reverse("api:impacts", args=["kiln", finding.pk])
    given = {
        "description": "Escapes",
        "severity": "high",
        "shown": "production",
        "report": finding.original_id,
    }
    made = api.post(url, given, "application/json").json()
    assert made == given | {"id": made["id"], "customer_data": "not_assessed", "confirmed": False}
    api.patch(f"{url}{made['id']}/", {"confirmed": True}, "application/json")
    assert api.get(url).json()["results"] == [made | {"confirmed": True}]
    assert severity(finding) == "high"
    elsewhere = reverse("api:impact", args=["kiln", kiln.finding().pk, made["id"]])
    assert api.delete(elsewhere).status_code == 404
    assert api.delete(f"{url}{made['id']}/").status_code == 204


def test_the_forms_save_each_kind_and_keep_what_was_typed(kiln):
    finding, client = kiln.finding(), kiln.client(kiln.reviewer)
    impact = {"severity": "high", "shown": "theory", "customer_data": "no", "report": finding.original_id}
    forms = {
        "impact": ("description", impact),
        "plan": ("fix_owner", {"retest": "passed", "fixed_on": "2026-03-05"}),
        "vendor": ("name", {"status": "notified"}),
        "cve": ("authority", {"stage": "reserved", "identifier": "cve-2026-12345"}),
        "credit": ("name", {"reporter": finding.original.reporter_id, "agreed_on": "2026-03-05"}),
        "advisory": ("summary", {}),
    }
    for kind, (text, rest) in forms.items():
        url = reverse("part-add", args=["kiln", finding.pk, kind])
        assert client.get(url).status_code == 200
        page = client.post(url, rest | {text: f"<i>{kind}"}, follow=True)
        assert page.redirect_chain
        assert f"&lt;i&gt;{kind}" in page.text
    again = {"stage": "reserved", "identifier": "CVE-2026-12345", "authority": "Typed with care"}
    page = client.post(reverse("part-add", args=["kiln", finding.pk, "cve"]), again).text
    assert "has CVE-2026-12345 already" in page
    assert "Typed with care" in page


def test_an_undone_merge_does_not_uncover_what_was_written_under_its_embargo(kiln, add):
    secret, public = kiln.finding(), kiln.finding()
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    duplicates.merge(actor=kiln.lead, finding_id=secret.pk, into_id=public.pk)
    impact = add(public, "impact", description="Root on every host")
    duplicates.unmerge(actor=kiln.lead, merge_id=secret.merges_out.get().pk)
    assert not type(impact).objects.visible_to(kiln.viewer).exists()
