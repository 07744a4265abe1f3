import pytest

from tests.support.reports import STORY
from triage.common.errors import BadInput, Conflict, Forbidden
from triage.findings.matching.record import track_record
from triage.findings.models import Finding, Report
from triage.workflows import duplicates, embargoes, reclustering, verdicts


def links(cast, *, on):
    reclustering.configure_matching(
        actor=cast.lead, program_id=cast.program.pk, automatic_links=on, threshold=None
    )


def work(cast, run):
    while reclustering.recluster_advance(cast.program.pk):
        pass
    run.refresh_from_db()
    return run


def preview(cast):
    return work(cast, reclustering.preview(actor=cast.lead, program_id=cast.program.pk))


def apply(cast, run):
    return work(cast, reclustering.conclude(actor=cast.lead, recluster_id=run.pk, apply=True))


def placement():
    return dict(Report.objects.values_list("pk", "finding"))


@pytest.fixture
def apart(kiln):
    """Three reports of one bug that came while links were off."""
    links(kiln, on=False)
    reports = [kiln.submit(*STORY) for _ in range(3)]
    links(kiln, on=True)
    return reports


def test_a_preview_moves_nothing_and_applying_it_makes_links_to_check(kiln, apart):
    before = placement()
    run = preview(kiln)
    assert (run.state, run.examined, placement()) == ("ready", 3, before)
    assert [move.report for move in run.moves.all()] == apart[1:]

    assert apply(kiln, run).state == "applied"
    finding = Finding.objects.live().get()
    assert (finding.original, finding.report_count, finding.unconfirmed_count) == (apart[0], 3, 2)
    assert kiln.submit(*STORY).finding == finding
    assert not preview(kiln).moves.exists()


def test_with_links_off_only_unchecked_links_are_withdrawn(kiln):
    finding = kiln.finding()
    confirmed, unchecked = kiln.copy(finding, confirm=True), kiln.copy(finding)
    links(kiln, on=False)
    apply(kiln, preview(kiln))
    assert placement()[confirmed.pk] == finding.pk != placement()[unchecked.pk]
    assert Report.objects.get(pk=unchecked.pk).finding.owner is not None


def split_again(cast, reports):
    duplicates.merge(actor=cast.lead, finding_id=reports[1].finding_id, into_id=reports[0].finding_id)
    duplicates.split(actor=cast.lead, finding_id=reports[0].finding_id, report_ids=[reports[1].pk])


VERDICTS = {
    "accepted": lambda cast, r: verdicts.accept(actor=cast.lead, finding_id=r[1].finding_id, severity="low"),
    "ruled out": lambda cast, r: duplicates.dismiss(
        actor=cast.lead, finding_id=r[1].finding_id, other_id=r[0].finding_id
    ),
    "ruled out from the other side": lambda cast, r: duplicates.dismiss(
        actor=cast.lead, finding_id=r[0].finding_id, other_id=r[1].finding_id
    ),
    "split": split_again,
    "target rejected": lambda cast, r: verdicts.reject(
        actor=cast.lead, finding_id=r[0].finding_id, state="spam", reason="No."
    ),
    "target embargoed": lambda cast, r: embargoes.embargo(
        actor=cast.lead, finding_id=r[0].finding_id, usernames=["lead"]
    ),
}


@pytest.mark.parametrize("late", [False, True], ids=["before the preview", "after it"])
@pytest.mark.parametrize("verdict", VERDICTS)
def test_every_human_verdict_is_kept(kiln, apart, verdict, late):
    run = preview(kiln) if late else None
    VERDICTS[verdict](kiln, apart)
    before = placement()[apart[1].pk]
    apply(kiln, run or preview(kiln))
    assert placement()[apart[1].pk] == before


def test_only_the_latest_finished_preview_can_be_applied_and_only_by_a_lead(kiln, apart):
    old, new = preview(kiln), reclustering.preview(actor=kiln.lead, program_id=kiln.program.pk)
    for run, state in ((old, "discarded"), (new, "planning")):
        with pytest.raises(Conflict, match=state):
            apply(kiln, run)
    with pytest.raises(Forbidden):
        reclustering.conclude(actor=kiln.reviewer, recluster_id=work(kiln, new).pk, apply=True)


@pytest.mark.parametrize("threshold", [0.2, 1.5, float("nan")])
def test_a_threshold_out_of_range_is_refused(kiln, threshold):
    with pytest.raises(BadInput, match=r"^threshold: "):
        reclustering.configure_matching(
            actor=kiln.lead, program_id=kiln.program.pk, automatic_links=True, threshold=threshold
        )


def test_the_record_counts_each_link_once_and_hides_embargoed_ones(kiln):
    finding = kiln.finding()
    kiln.copy(finding, confirm=True)
    kiln.copy(finding)
    duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[kiln.copy(finding).pk])

    total, bands = track_record(user=kiln.lead, program=kiln.program)
    assert (total.confirmed, total.overturned, total.waiting, total.overturned_share) == (1, 1, 1, 0.5)
    assert [band.confirmed for band in bands] == [1, 0, 0, 0, 0, 0]

    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=["api-reviewer"])
    assert track_record(user=kiln.lead, program=kiln.program)[0].overturned_share is None
