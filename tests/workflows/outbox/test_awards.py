"""Awards that a platform pays: once, whatever becomes of the request."""

import pytest

from tests.support.fakes.bugcrowd import FakeBugcrowd
from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.intigriti import FakeIntigriti
from tests.support.fakes.server import ACT_THEN_DROP, HANG, Reply
from tests.support.pages import form_with
from triage.connectors.models import Delivery
from triage.findings.models import Report
from triage.payouts.audit import ledger_faults
from triage.payouts.ledger import budget_of
from triage.payouts.models import Award, Payment
from triage.workflows import duplicates, verdicts
from triage.workflows.outbox import awards as sending
from triage.workflows.outbox import managing
from triage.workflows.payouts import awards

PAYING = {FakeHackerOne: "/bounties", FakeBugcrowd: "/monetary_rewards", FakeIntigriti: "/state"}


def approved(wired, kind=FakeHackerOne, write_back="on"):
    wired.cast.configure(
        budget=100_000, bounties={"high": "1500.10"}, payouts={"platform_channels": [kind.kind]}
    )
    fake = wired.source(kind, write_back)
    report = wired.arrive(fake)
    verdicts.accept(actor=wired.lead, finding_id=report.finding_id, severity="high")
    wired.later(40)
    assert payments(fake) == []
    awards.approve(actor=wired.cast.finance, program=wired.program, award_id=Award.objects.get().pk)
    wired.sync(fake, poll_seconds=0)
    return fake, report.external_id


def payments(fake):
    return [request for request in fake.writes if request.path.endswith(PAYING[type(fake)])]


def move(wired, action):
    award_id = Award.objects.get().pk
    awards.move(
        actor=wired.cast.finance, program=wired.program, award_id=award_id, action=action, reason="Why."
    )


def states():
    return [(award.state, award.amount) for award in Award.objects.all()]


@pytest.mark.parametrize(
    ("kind", "amount"),
    [
        (FakeHackerOne, b'"amount": 1500.1'),
        (FakeBugcrowd, b'"amount_cents": 150010'),
        (FakeIntigriti, b'"value": 1500.1'),
    ],
)
def test_an_approved_award_is_paid_there_and_its_echo_adds_nothing(wired, kind, amount):
    fake, _ = approved(wired, kind)
    wired.sync(fake, poll_seconds=120)
    wired.later(150, times=3)
    assert len(payments(fake)) == sum(amount in request.body for request in fake.writes) == 1
    assert (states(), ledger_faults(wired.program)) == ([("paid", 150_010)], [])


@pytest.mark.parametrize("kind", PAYING)
def test_after_a_lost_answer_it_is_found_and_not_sent_again(wired, kind):
    fake, _ = approved(wired, kind)
    fake.once(ACT_THEN_DROP, path=PAYING[kind])
    wired.later(40)
    assert states() == [("sent", 150_010)]
    fake.once(Reply(status=503), "GET")
    wired.later(600, times=3)
    assert (len(payments(fake)), states()) == (1, [("paid", 150_010)])


def test_a_bounty_that_shows_up_late_is_waited_for(wired, settings):
    fake, name = approved(wired)
    settings.BOUNTY_HTTP_SECONDS = 0.5
    fake.once(HANG, "POST")
    wired.later(40, times=2)
    settings.BOUNTY_HTTP_SECONDS = 20
    wired.retry(wired.jobs(kind="award").get())
    bounty = fake.pay(name, 1500.10)
    wired.later(600)
    assert (len(payments(fake)), Award.objects.get().payment_reference) == (1, bounty["id"])


def test_one_that_never_arrived_is_sent_again(wired):
    fake, name = approved(wired)
    fake.once(Reply(status=502), "POST")
    wired.later(200, times=2)
    assert (len(fake.related(name, "bounties")), states()) == (1, [("paid", 150_010)])


def test_a_worker_that_dies_after_paying_does_not_pay_again(wired, monkeypatch):
    def die(*args, **kwargs):
        raise SystemExit

    fake, _ = approved(wired)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(sending, "award_delivered", die)
        wired.later(40)
    wired.later(1)
    assert (len(payments(fake)), states()) == (1, [("paid", 150_010)])


@pytest.mark.parametrize("timed_out", [False, True])
def test_a_bounty_that_someone_gave_by_hand_stops_ours_until_a_lead_insists(wired, timed_out):
    fake, name = approved(wired)
    if timed_out:
        fake.once(Reply(status=504), "POST")
        wired.later(40)
    fake.pay(name, 700)
    wired.later(600)
    failure = wired.jobs(state="failed", doubted=True).get()
    assert managing.failures_retry(actor=wired.lead, program_id=wired.program.pk) == 0

    fake.pay(name, 1)  # The lead's word covers only what they were shown.
    wired.retry(failure)
    assert len(fake.related(name, "bounties")) == 2
    wired.retry(failure)
    assert (len(fake.related(name, "bounties")), states()) == (3, [("paid", 150_010)])


def test_a_refusal_fails_the_award_until_finance_retries_it(wired):
    fake, name = approved(wired)
    fake.once(Reply({"errors": [{"status": 403, "detail": "Not eligible"}]}, 403), "POST")
    wired.later(600, times=2)
    assert "Not eligible" in Award.objects.get(state="failed").note
    move(wired, "retry")
    wired.later(40)
    assert (len(fake.related(name, "bounties")), states()) == (1, [("paid", 150_010)])


def test_an_award_that_is_held_in_time_does_not_leave(wired):
    fake, _ = approved(wired)
    move(wired, "hold")
    wired.later(40)
    assert (payments(fake), states()) == ([], [("held", 150_010)])


@pytest.mark.parametrize(("write_back", "state"), [("off", "skipped"), ("dry_run", "dry_run")])
def test_without_write_back_it_stays_approved_until_a_lead_sends_it(wired, write_back, state):
    fake, _ = approved(wired, write_back=write_back)
    wired.sync(fake, write_back="on")
    wired.later(40)
    assert (payments(fake), states()) == ([], [("approved", 150_010)])
    wired.retry(wired.jobs(kind="award", state=state).get())
    assert (len(payments(fake)), states()) == (1, [("paid", 150_010)])


def test_euros_are_never_sent_as_dollars(wired):
    wired.cast.configure(currency="EUR")
    fake, _ = approved(wired)
    wired.later(40)
    assert (payments(fake), states()) == ([], [("failed", 150_010)])


@pytest.mark.parametrize("waited", [0, 40])
def test_an_award_that_moves_to_an_earlier_report_is_paid_on_that_one(wired, waited):
    wired.cast.configure(bounties={"high": "1500.10"}, payouts={"platform_channels": ["hackerone"]})
    fake = wired.source(FakeHackerOne, "on")
    earlier = wired.arrive(fake)
    name = fake.add()
    fake.reports[name]["relationships"]["reporter"] = fake.reports[earlier.external_id]["relationships"][
        "reporter"
    ]
    wired.later(150)
    later = Report.objects.get(external_id=name)
    verdicts.accept(actor=wired.lead, finding_id=later.finding_id, severity="high")
    approval = {"actor": wired.cast.finance, "program": wired.program, "award_id": Award.objects.get().pk}
    awards.approve(**approval)
    duplicates.merge(actor=wired.lead, finding_id=earlier.finding_id, into_id=later.finding_id)
    wired.later(waited)
    awards.approve(**approval)
    wired.later(150, times=3)
    assert [request.path for request in payments(fake)] == [f"/reports/{earlier.external_id}/bounties"]
    assert states() == [("paid", 150_010)]


@pytest.mark.parametrize("write_back", ["on", "dry_run"])
def test_an_approval_that_is_taken_back_sends_nothing_and_the_next_says_what_it_sends(wired, write_back):
    fake, _ = approved(wired, write_back=write_back)
    move(wired, "unapprove")
    wired.later(40)
    assert (payments(fake), states()) == ([], [("proposed", 150010)])

    client, award = wired.cast.client(wired.cast.finance), Award.objects.get()
    assert f"awards/{award.pk}/approve/" not in client.get(f"/p/kiln/awards/{award.pk}/").text
    url, sends = f"/p/kiln/awards/approve/?warned={award.pk}", write_back == "on"
    page = client.get(url)
    assert ("Approving sends <strong>$1,500.10</strong> to hackerone" in page.text) == sends
    client.post(url, form_with(page, "awards"))
    wired.later(40)
    assert len(payments(fake)) == sends


def reject(wired):
    finding_id = Report.objects.get().finding_id
    verdicts.decide(actor=wired.lead, finding_id=finding_id, state="informative", reason="Not a flaw.")


@pytest.mark.parametrize("status", [429, 502])
@pytest.mark.parametrize("stop", ["reject", "hold"])
def test_what_never_took_effect_is_checked_again_before_the_retry(wired, status, stop):
    fake, name = approved(wired)
    fake.once(Reply(status=status, headers={"Retry-After": "120"}), "POST", path="/bounties")
    wired.later(40)
    assert states() == [("approved" if status == 429 else "sent", 150_010)]
    assert Payment.objects.get().state == ("dropped" if status == 429 else "unknown")
    reject(wired) if stop == "reject" else move(wired, "hold")
    wired.later(200, times=4)
    assert (fake.related(name, "bounties"), ledger_faults(wired.program)) == ([], [])
    assert states() == [("cancelled" if stop == "reject" else "held", 150_010)]


def test_an_award_that_was_throttled_is_paid_once(wired):
    fake, name = approved(wired)
    fake.once(Reply(status=429, headers={"Retry-After": "120"}), "POST", path="/bounties")
    wired.later(200, times=3)
    assert len(fake.related(name, "bounties")) == 1
    assert list(Payment.objects.values_list("state", "platform_report")) == [
        ("dropped", name),
        ("paid", name),
    ]


@pytest.mark.parametrize("replacement", [2_500_00, 0])
def test_a_reward_that_bugcrowd_cancels_leaves_the_ledger(wired, replacement):
    fake = wired.source(FakeBugcrowd, "off")
    name = wired.arrive(fake).external_id
    wrong = fake.put(name, "monetary_reward", amount_cents=25_000_00, cancelled=False)
    wired.later(150)
    assert budget_of(wired.program).paid == 25_000_00
    stale = Delivery.objects.last()

    wrong["attributes"]["cancelled"] = True
    if replacement:
        fake.put(name, "monetary_reward", amount_cents=replacement, cancelled=False)
    wired.later(150)
    Delivery.objects.filter(pk=stale.pk).update(state="waiting")
    wired.later(150)
    assert Delivery.objects.get(pk=stale.pk).state != "waiting"
    assert (budget_of(wired.program).paid, ledger_faults(wired.program)) == (replacement, [])
    assert Payment.objects.first().state == "returned"


def test_our_own_reward_that_is_cancelled_there_is_owed_again_but_not_sent_unasked(wired):
    fake, name = approved(wired, FakeBugcrowd)
    wired.sync(fake, poll_seconds=120)
    wired.later(150, times=2)
    fake.related(name, "monetary_rewards")[0]["cancelled"] = True
    wired.later(150, times=3)
    assert (len(payments(fake)), states()) == (1, [("returned", 150_010)])
    move(wired, "retry")
    wired.later(150, times=3)
    assert (len(payments(fake)), states()) == (2, [("paid", 150_010)])
    assert ledger_faults(wired.program) == []


def test_a_page_from_before_write_back_was_on_approves_nothing(wired):
    fake, _ = approved(wired, write_back="dry_run")
    move(wired, "unapprove")
    client, url = wired.cast.client(wired.cast.finance), "/p/kiln/awards/approve/?all=1"
    form = form_with(client.get(url), "awards")
    wired.sync(fake, write_back="on")
    page = client.post(url, form, follow=True)
    assert ("Approving sends" in page.text, states()) == (True, [("proposed", 150010)])


def test_a_bounty_that_turns_up_after_it_was_marked_failed_is_counted(wired):
    fake, _ = approved(wired)
    fake.once(ACT_THEN_DROP, path="/bounties")
    wired.later(40)
    move(wired, "fail")
    wired.later(200, times=2)
    assert (len(payments(fake)), states(), ledger_faults(wired.program)) == (1, [("paid", 150_010)], [])
