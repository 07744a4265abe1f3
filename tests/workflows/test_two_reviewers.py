"""Two members decide, merge, split, embargo and undo from stale pages, while the outbox runs."""

import copy
import itertools
from collections import Counter

from django.db import transaction
from django.db.models import Q
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fuzzing import seeded
from triage.findings.models import Event, Finding, Merge, Message, Report
from triage.findings.states import VALID

API = "/api/v1/programs/kiln/"
REPORTS = 4
MEMBER, REPORT = st.integers(0, 1), st.integers(0, REPORTS - 1)
SAYS = {
    "spam": "not a security report",
    "informative": "useful to know",
    "needs_info": "cannot reproduce",
    "resolved": "now fixed",
    "new": "disregard",
}


def picture():
    """For each report: its finding, and all that a reviewer decides on."""
    fields = ("finding", "link", "finding__state", "finding__severity", "finding__original")
    rows = list(Report.objects.order_by("pk").values_list("pk", *fields))
    return {pk: (*row, [other for other, home, *_ in rows if home == row[0]]) for pk, *row in rows}


class Desk(RuleBasedStateMachine):
    def __init__(self, wired, platform, clients, counts):
        super().__init__()
        self.wired, self.platform, self.counts = wired, platform, counts
        *self.members, self.outsider = clients
        self.savepoint, self.on_platform = transaction.savepoint(), copy.deepcopy(platform.reports)
        self.start = picture()
        self.ids = list(self.start)
        self.words = (f"marker{number}x" for number in itertools.count())
        self.secrets, self.changes, self.pages, self.final = [], [], {}, False
        for member in (0, 1):
            self.look(member)

    @rule(member=MEMBER)
    def look(self, member):
        self.pages[member] = self.members[member].get(API + "budget/")["ETag"], picture()

    def shown(self, member, report):
        return self.pages[member][1][self.ids[report]][0]

    def write(self, member, reports, verb, typed=(), /, **body):
        """Act on the first report's finding, as the member's page shows it."""
        (version, saw), now = self.pages[member], picture()
        body |= {field: next(self.words) for field in typed}
        finding = self.shown(member, reports[0])
        answer = self.members[member].post(
            f"{API}findings/{finding}/{verb}/", body, "application/json", headers={"If-Match": version}
        )
        assert answer.status_code in {200, 400, 409, 412}, answer.text
        self.counts[answer.status_code] += 1
        if answer.status_code != 200:
            assert picture() == now
        elif verb != "note":
            assert all(saw[self.ids[report]] == now[self.ids[report]] for report in reports)
        if answer.status_code == 200:
            self.check_kept([body[field] for field in typed], self.ids[reports[0]])
            if answer.json().get("undoable"):
                self.changes.append((member, answer.json()["change"]))
        self.look(member)

    def check_kept(self, words, report_id):
        for word in words:
            kept = Message.objects.filter(body__contains=word), Event.objects.filter(reason__contains=word)
            assert any(rows.exists() for rows in kept), word
        if Finding.objects.get(reports=report_id).embargoed:
            self.secrets += words

    @rule(
        member=MEMBER,
        report=REPORT,
        state=st.sampled_from(["accepted", "accepted", *SAYS]),
        severity=st.sampled_from(["low", "critical"]),
        how=st.sampled_from([(), (), ("message",), ("reason",), "reply off"]),
    )
    def decide(self, member, report, state, severity, how):
        verdict = {"state": state, **({"severity": severity} if state == "accepted" else {})}
        typed = () if how == "reply off" else how
        self.write(member, [report], "decide", typed, reply=how != "reply off", **verdict)

    @rule(member=MEMBER, report=REPORT, other=REPORT)
    def merge(self, member, report, other):
        self.write(member, [report, other], "merge", into=self.shown(member, other))

    @rule(member=MEMBER, report=REPORT, verb=st.sampled_from(["split", "split", "confirm"]))
    def split_or_confirm(self, member, report, verb):
        self.write(member, [report], verb, reports=[self.ids[report]])

    @rule(member=MEMBER, report=REPORT, verb=st.sampled_from(["embargo", "note", "correct"]))
    def embargo_note_or_correct(self, member, report, verb):
        body = {"members": ["lead", "api-reviewer"]} if verb == "embargo" else {}
        self.write(member, [report], verb, ["body"] * (verb == "note"), **body)

    @rule(member=MEMBER, button=st.sampled_from([False, False, False, True]))
    def undo(self, member, button):
        if button and (merge := Merge.objects.filter(undone_at=None).last()):
            self.final |= self.members[member].post(f"{API}merges/{merge.pk}/undo/").status_code == 200
        elif own := [change for change in self.changes if change[0] == member]:
            self.take_back(own[-1])
        self.look(member)

    def take_back(self, change):
        answer = self.members[change[0]].post(f"{API}changes/{change[1]}/undo/")
        assert answer.status_code in {200, 409}, answer.text
        if answer.status_code == 200:
            self.changes.remove(change)
        return answer

    @initialize(pauses=st.lists(st.sampled_from([40, 20, 0]), min_size=3, max_size=5))
    def set_the_pace(self, pauses):
        self.pauses = itertools.cycle(pauses)

    @invariant()
    def time_passes(self):
        if seconds := next(self.pauses):
            self.outbox_runs(seconds)

    def outbox_runs(self, seconds):
        unsent = list(Message.objects.filter(kind="reply", sent_at=None).values_list("pk", flat=True))
        self.wired.later(seconds)
        for reply in Message.objects.filter(pk__in=unsent).exclude(sent_at=None):
            self.counts["sent"] += 1
            self.check_true(reply, reply.report, reply.report.finding)

    def check_true(self, reply, report, finding):
        assert report.link == "confirmed"
        if "same root cause" in reply.body:
            assert (finding.state in VALID, finding.original_id != report.pk) == (True, True)
            assert (f"{finding.original} " in reply.body.replace(",", " ")) != finding.embargoed
        elif reply.verdict == "accepted":
            assert (finding.state in VALID, finding.original) == (True, report)
            assert reply.wording or f"rated it {finding.severity}" in reply.body
        else:
            assert reply.verdict == finding.state
            assert reply.wording or SAYS[finding.state] in reply.body

    def check_nobody_was_told_twice(self):
        for report in Report.objects.all():
            sent = list(report.messages.filter(kind="reply").exclude(sent_at=None).exclude(verdict=""))
            bodies = [reply.body for reply in sent]
            assert [
                text for text in self.platform.public_texts(report.external_id) if text in bodies
            ] == bodies
            for earlier, later in itertools.pairwise(sent):
                assert earlier.body != later.body or later.verdict == "needs_info"

    def check_nothing_leaks(self):
        paths = ["events/", "findings/", *(f"reports/{pk}/" for pk in self.ids)]
        paths += [f"findings/{pk}/" for pk in Finding.objects.values_list("pk", flat=True)]
        seen = " ".join(self.outsider.get(API + path, {"page_size": 500}).text for path in paths)
        assert [word for word in self.secrets if word in seen] == []

    def teardown(self):
        """All can be undone, unless a reply of its own has left or a merge was taken apart by its button."""
        try:
            if self.secrets:
                self.check_nothing_leaks()
            for change in self.changes[::-1]:
                answer = self.take_back(change)
                self.final |= "gone out" in answer.text
                assert self.final or answer.status_code == 200, answer.text
            assert self.final or picture() == self.start
            if self.secrets:
                self.check_nothing_leaks()
            self.outbox_runs(40)
            self.check_nobody_was_told_twice()
            assert not Message.objects.filter(Q(sent_at=None, cancelled_at=None), kind="reply").exists()
        finally:
            transaction.savepoint_rollback(self.savepoint)
            self.platform.reports = self.on_platform


def test_nothing_is_untrue_repeated_lost_or_leaked_and_all_can_be_undone(wired):
    platform, cast = wired.source(FakeHackerOne, "on"), wired.cast
    for text in ("one", "two", "three", "three"):
        wired.arrive(platform, text=text)
    wired.sync(platform, poll_seconds=0)
    clients = [cast.api(user) for user in (cast.lead, cast.reviewer, cast.app_reviewer)]
    counts = Counter()

    run_state_machine_as_test(
        lambda: Desk(wired, platform, clients, counts),
        settings=settings(
            seeded,
            max_examples=10,
            stateful_step_count=20,
            phases=[Phase.generate],
            report_multiple_bugs=False,
        ),
    )

    assert min(counts[200], counts[412], counts["sent"]) >= 5, counts
