import shutil
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from tests.support.cast import API, APP
from triage.common.errors import BadInput
from triage.evidence.checks import with_signal
from triage.evidence.models import Check, Signal, SourceTree
from triage.evidence.questions import needs_info_text
from triage.findings.models import Finding, Message
from triage.workflows import embargoes, evidence, verdicts
from triage.workflows.evidence import tree_refresh, trees_due

CITING = "`parse_header()` calls `legacy_reserve()` and `render_comment()`."


def work(kiln):
    for tree in trees_due():
        while tree_refresh(tree.pk):
            pass
    while evidence.check_waiting(kiln.program.pk):
        pass


def attach(kiln, repository, asset=API):
    return kiln.configure(source_trees=[{"asset": asset, "path": str(repository.root)}])


def marks(kiln, report):
    work(kiln)
    answer = kiln.api(kiln.viewer).get(reverse("api:report-evidence", args=["kiln", report.pk])).json()
    assert not answer["waiting"]
    return {citation["cited"]: citation["mark"] for citation in answer["citations"]}


def test_a_report_is_checked_against_its_assets_tree(kiln, clone):
    attach(kiln, clone)
    report = kiln.submit(body=CITING, asset=API)
    assert marks(kiln, report) == {
        "parse_header": "found",
        "legacy_reserve": "older",
        "render_comment": "missing",
    }
    page = kiln.client(kiln.viewer).get(reverse("finding", args=["kiln", report.finding_id])).text
    assert "Only in an older revision" in page
    assert "memcpy(frame-&gt;name" in page


def test_nothing_is_missing_until_the_asset_is_known(kiln, clone):
    attach(kiln, clone)
    report, elsewhere = kiln.submit(body=CITING), kiln.submit(body="`other_thing()`", asset=APP)
    assert "render_comment" not in marks(kiln, report)
    assert marks(kiln, elsewhere) == {}
    verdicts.describe(actor=kiln.lead, finding_id=report.finding_id, asset=API)
    assert marks(kiln, report)["render_comment"] == "missing"


def test_code_in_another_assets_tree_is_not_missing(kiln, clone, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/view.js").write_text("function render_comment() {}\n")
    attach(kiln, clone)
    kiln.configure(source_trees=[{"asset": APP, "path": str(tmp_path / "app")}])
    assert marks(kiln, kiln.submit(body=CITING, asset=API))["render_comment"] == "found"


def test_a_new_revision_rechecks_open_reports_and_leaves_closed_ones(kiln, clone):
    attach(kiln, clone)
    fresh = kiln.submit(body="`parse_header()`", asset=API)
    closed = kiln.submit(body=f"Unrelated words, and {CITING}", asset=API)
    verdicts.reject(actor=kiln.lead, finding_id=closed.finding_id, state="informative")
    work(kiln)
    clone.commit("Rewrite", {"src/parser.c": "int main(void);"})
    SourceTree.objects.update(refresh_at=timezone.now())
    assert marks(kiln, fresh)["parse_header"] == "older"
    assert marks(kiln, closed)["parse_header"] == "found"


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"x" * 9000)])
def test_a_lost_index_is_rebuilt(kiln, clone, damage):
    attach(kiln, clone)
    work(kiln)
    damage(SourceTree.objects.get().index_file)
    assert marks(kiln, kiln.submit(body=CITING, asset=API))["parse_header"] == "found"


def test_a_tree_that_vanishes_says_so_and_holds_no_report_up(kiln, folder):
    attach(kiln, folder)
    shutil.rmtree(folder.root)
    report = kiln.submit(body=CITING, asset=API)
    assert marks(kiln, report) == {}
    assert report.signals.exists()
    assert "cannot be read" in kiln.client(kiln.lead).get(reverse("settings-evidence", args=["kiln"])).text


def test_signals_rank_and_filter_but_close_nothing(kiln):
    bare = kiln.finding(body="It is bad on [insert host here].", severity="high")
    proved = kiln.finding(body="```\nGET /secret HTTP/1.1\n```", severity="high")
    assert (bare.original.evidence_weight, proved.original.evidence_weight) == (0.4, 1)
    work(kiln)
    assert list(Finding.objects.order_by("-priority", "pk")) == [proved, bare]
    assert list(with_signal(Finding.objects.all(), "placeholder")) == [bare]
    assert list(with_signal(Finding.objects.all(), "no_evidence")) == [bare]
    page = kiln.client(kiln.lead).get(reverse("finding", args=["kiln", bare.pk])).text
    assert "Priority ×0.4" in page
    assert "no numbered steps" not in page
    assert set(Finding.objects.values_list("state", flat=True)) == {"new"}
    assert not Message.objects.filter(kind="reply").exists()


def test_an_edit_is_weighed_and_checked_again(kiln):
    report = kiln.submit(external_id="1")
    work(kiln)
    kiln.submit(report.title, f"{report.body} [add details]\n```\nproof\n```", external_id="1")
    work(kiln)
    report.refresh_from_db()
    assert (report.evidence_weight, [each.kind for each in report.signals.all()]) == (
        0.4,
        ["proof", "placeholder"],
    )


def test_an_edit_during_a_check_is_not_lost(kiln, monkeypatch):
    report, check = kiln.submit(external_id="1"), evidence.report_check

    def edited_meanwhile(*arguments, **options):
        kiln.submit(report.title, "```\nproof\n```", external_id="1")
        return check(*arguments, **options)

    monkeypatch.setattr(evidence, "report_check", edited_meanwhile)
    evidence.check_waiting(kiln.program.pk)
    assert Check.objects.get().waiting
    assert not Signal.objects.exists()


def test_a_report_that_breaks_the_check_does_not_block_the_others(kiln, monkeypatch):
    good, bad, check = kiln.submit(), kiln.submit(), evidence.report_check
    monkeypatch.setattr(evidence, "report_check", lambda r, *a, **k: 1 / 0 if r == bad else check(r, *a, **k))
    work(kiln)
    assert dict(Check.objects.values_list("report", "failed")) == {good.pk: False, bad.pk: True}


def test_a_burst_counts_one_accounts_day_without_embargoed_reports(kiln):
    secret, *reports = (kiln.submit(reporter="busy") for _ in range(6))
    kiln.submit(reporter="busy", submitted_at=reports[-1].submitted_at + timedelta(days=1))
    embargoes.embargo(actor=kiln.lead, finding_id=secret.finding_id, usernames=["lead"])
    work(kiln)
    assert [signal.report for signal in Signal.objects.filter(kind="burst")] == reports[-1:]


def test_known_issues_and_reports_without_text_get_no_signal(kiln):
    assert kiln.submit(known_issue=True).evidence_weight == 1
    work(kiln)
    assert not Signal.objects.exists()


def test_a_batch_takes_the_same_queries_whatever_its_size(kiln):
    counts = []
    for size in (1, 1, 6):
        for _ in range(size):
            kiln.submit(reporter=None)
        with CaptureQueriesContext(connection) as queries:
            assert evidence.check_waiting(kiln.program.pk) == size
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_the_reply_asks_about_what_is_wanting_and_quotes_no_report_to_another_reporter(kiln, clone):
    attach(kiln, clone)
    finding = kiln.finding(body=f"{CITING} {' '.join(map(str, range(60)))}", asset=API)
    work(kiln)
    text = needs_info_text(finding)
    assert text.startswith("Thank you, {reporter}.")
    assert "could not find this in our source: render_comment." in text
    kiln.copy(finding, confirm=True)
    assert "render_comment" not in needs_info_text(finding)


@pytest.mark.postgres
def test_a_lead_chooses_only_among_the_operators_folders(kiln, folder, home):
    shelf = home / "sources/kiln"
    shelf.mkdir(parents=True)
    (shelf / "main").symlink_to(folder.root)
    api, url = kiln.api(kiln.lead), reverse("api:trees", args=["kiln"])
    for name in ("..", "../..", str(folder.root), "main/src", "\0"):
        assert api.post(url, {"asset": API, "folder": name}, "application/json").status_code == 400
    kiln.client(kiln.lead).post(reverse("settings-evidence", args=["kiln"]), {"asset": API, "folder": "main"})
    work(kiln)
    assert [(tree["asset"], tree["files"]) for tree in api.get(url).json()["results"]] == [(API, 1)]


def test_removing_a_tree_removes_its_index_and_citations(kiln, clone, django_capture_on_commit_callbacks):
    attach(kiln, clone)
    report, tree = kiln.submit(body=CITING, asset=API), SourceTree.objects.get()
    work(kiln)
    with django_capture_on_commit_callbacks(execute=True):
        evidence.remove_tree(actor=kiln.lead, program_id=kiln.program.pk, tree_id=tree.pk)
    assert marks(kiln, report) == {}
    assert not tree.index_file.exists()


def test_a_pasted_exclusion_marks_the_reports_that_name_it_until_it_is_retired(kiln):
    named, narrower = kiln.submit("Self XSS in the profile"), kiln.submit("Clickjacking deletes an account")

    def marked(**keys):
        kiln.configure(**keys)
        work(kiln)
        return [each for each in (named, narrower) if each.signals.filter(kind="excluded_class").exists()]

    assert marked() == []
    assert marked(exclusions="- Self-XSS.\n- Clickjacking on pages with no sensitive action") == [named]
    assert marked(rejection_reasons=[{"name": "Self-XSS (policy)", "retired": True}]) == []


def test_the_program_file_sets_trees_and_classes_once_and_names_its_mistakes(kiln, folder, tmp_path):
    report = kiln.submit("Clickjacking on the sign-in page")
    work(kiln)
    assert attach(kiln, folder)
    assert kiln.configure(excluded_classes=["clickjacking"])
    assert attach(kiln, folder) == kiln.configure(excluded_classes=["clickjacking"]) == []
    work(kiln)
    assert report.signals.filter(kind="excluded_class").exists()
    for keys, cause in [
        ({"asset": "nothing"}, "no asset called"),
        ({"path": str(tmp_path / "gone")}, "is not a folder"),
        ({"path": str(tmp_path)}, "own data and keys"),
        ({"ref": "--output=x"}, "not the name of a branch"),
    ]:
        with pytest.raises(BadInput, match=cause):
            kiln.configure(source_trees=[{"asset": API, "path": str(folder.root)} | keys])
