"""A named reason gives the state and the reply, and follows the verdict wherever that goes."""

from importlib import import_module

import pytest
from django.apps import apps

from triage.common.errors import BadInput, Conflict, TriageError
from triage.findings.history import sentence
from triage.findings.models import Finding, Message
from triage.findings.reasons.stock import STOCK
from triage.findings.replies import reporters_answer
from triage.findings.wording import DEFAULTS
from triage.workflows import bulk, duplicates, reasons, stacks, undo, verdicts
from triage.workflows.change import begin

SELF_XSS, HEADER, ADMIN = "self-XSS", "missing header with no impact", "needs a trusted admin"


def verdict(finding):
    finding = Finding.objects.get(pk=finding.pk)
    return finding.state, finding.rejection_reason and finding.rejection_reason.name


def told(report):
    replies = Message.objects.filter(report=report, kind=Message.Kind.REPLY, cancelled_at=None)
    return [reply.body for reply in replies]


def reply_of(kiln, name, report):
    return kiln.program.rejection_reasons.get(name=name).reply.replace("{reporter}", report.reporter.handle)


def reject(kiln, finding, name, **given):
    return verdicts.decide(actor=kiln.lead, finding_id=finding.pk, rejection_reason=name, **given)


def test_a_reason_gives_the_state_and_the_reply_and_is_undone_with_them(kiln):
    finding = kiln.finding()

    change = reject(kiln, finding, " SELF-xss ")

    assert verdict(finding) == ("not_applicable", SELF_XSS)
    assert told(finding.original) == [reply_of(kiln, SELF_XSS, finding.original)]
    assert sentence(change.events[0]) == "Set the state to not applicable: self-XSS"
    undo.undo(actor=kiln.lead, change_id=change.id)
    assert (verdict(finding), told(finding.original)) == (("new", None), [])


def test_a_stack_and_a_selection_take_a_reason(kiln):
    first, second, third = (kiln.submit() for _ in range(3))

    _, finding = stacks.decide(
        actor=kiln.lead, program_id=kiln.program.pk, report_ids=[first.pk, second.pk], rejection_reason=HEADER
    )
    order = bulk.Order("decide", rejection_reason=ADMIN, message="No, {reporter}.")
    bulk.apply(actor=kiln.lead, program=kiln.program, finding_ids=[third.finding_id], order=order)

    assert verdict(finding) == ("informative", HEADER)
    assert [told(each) for each in (first, second)] == [[reply_of(kiln, HEADER, r)] for r in (first, second)]
    assert verdict(third.finding) == ("not_applicable", ADMIN)
    assert told(third) == [f"No, {third.reporter.handle}."]


def test_a_reason_that_is_unknown_retired_or_at_odds_with_the_state_is_refused(kiln):
    finding = kiln.finding()
    kiln.program.rejection_reasons.filter(name=ADMIN).update(retired=True)

    with pytest.raises(BadInput, match="no reason called “self”"):
        reject(kiln, finding, "self")
    with pytest.raises(BadInput, match="rejects as not applicable"):
        reject(kiln, finding, SELF_XSS, state="accepted", severity="low")
    with pytest.raises(Conflict, match="has been retired"):
        reject(kiln, finding, ADMIN)
    assert verdict(finding) == ("new", None)


def edit(kiln, called, **values):
    reason = kiln.program.rejection_reasons.get(name=called)
    return reasons.edit(actor=kiln.lead, reason_id=reason.pk, **values)


def test_another_reason_replaces_an_unsent_reply_and_follows_one_that_left(kiln):
    finding = kiln.finding()
    report = finding.original
    reject(kiln, finding, SELF_XSS, message="My own words.")

    change = reject(kiln, finding, ADMIN)
    assert (verdict(finding), told(report)) == (("not_applicable", ADMIN), [reply_of(kiln, ADMIN, report)])
    assert sentence(change.events[0]) == f"Changed the reason: {ADMIN}"
    undo.undo(actor=kiln.lead, change_id=change.id)
    assert (verdict(finding), told(report)) == (("not_applicable", SELF_XSS), ["My own words."])

    kiln.send_replies()
    assert not reject(kiln, finding, SELF_XSS).events
    reject(kiln, finding, "works as designed", reply=False)
    assert told(report) == ["My own words."]
    reject(kiln, finding, ADMIN)
    assert told(report) == ["My own words.", reply_of(kiln, ADMIN, report)]


def test_a_reason_stays_for_as_long_as_its_state(kiln):
    finding = kiln.finding()
    reject(kiln, finding, SELF_XSS)
    reject(kiln, finding, None, state="not_applicable")
    reject(kiln, finding, None, severity="low")
    assert verdict(finding) == ("not_applicable", SELF_XSS)

    reopened = reject(kiln, finding, None, state="new")
    assert (verdict(finding), told(finding.original)) == (("new", None), [])
    undo.undo(actor=kiln.lead, change_id=reopened.id)
    assert verdict(finding) == ("not_applicable", SELF_XSS)
    assert told(finding.original) == [reply_of(kiln, SELF_XSS, finding.original)]

    plain = reject(kiln, finding, "", state="not_applicable")
    assert sentence(plain.events[0]) == "Took its named reason away"
    assert verdict(finding) == ("not_applicable", None)
    assert "not a vulnerability" in told(finding.original)[0]


def test_what_joins_a_rejected_finding_reads_its_reason_and_what_leaves_has_none(kiln):
    finding, late, merged = kiln.finding(), kiln.submit(), kiln.finding()
    reject(kiln, finding, SELF_XSS)
    reject(kiln, merged, ADMIN)
    joining = {
        "actor": kiln.lead,
        "program_id": kiln.program.pk,
        "report_ids": [late.pk],
        "into_id": finding.pk,
    }

    with pytest.raises(Conflict, match=r"is not applicable \(self-XSS\)"):
        stacks.decide(**joining, rejection_reason=ADMIN)
    stacks.decide(**joining)
    merge = duplicates.merge(actor=kiln.lead, finding_id=merged.pk, into_id=finding.pk)
    for report in (late, merged.original):
        assert told(report) == [reply_of(kiln, SELF_XSS, report)]

    undo.undo(actor=kiln.lead, change_id=merge.id)
    assert verdict(merged) == ("not_applicable", ADMIN)
    assert told(merged.original) == [reply_of(kiln, ADMIN, merged.original)]
    _, apart = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[late.pk])
    assert (verdict(apart), told(late)) == (("new", None), [])


def test_editing_a_reason_leaves_past_verdicts_and_rewords_what_has_not_left(kiln):
    finding = kiln.finding()
    reject(kiln, finding, SELF_XSS)

    edit(kiln, SELF_XSS, name="Own session", state="spam", reply="Only you, {reporter}.", retired=True)
    with begin(kiln.program.pk) as change:  # As the outbox does before a reply leaves.
        reporters_answer(change, finding=change.finding(finding.pk))

    assert verdict(finding) == ("not_applicable", "Own session")
    assert told(finding.original) == [f"Only you, {finding.original.reporter.handle}."]
    edit(kiln, "Own session", retired=False)
    with pytest.raises(Conflict, match="now called “Own session”"):
        reject(kiln, finding, SELF_XSS)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"name": "SELF-xss"}, "already a reason called “self-XSS”"),
        ({"name": " "}, "blank"),
        ({"name": "?!"}, "letter or digit"),
        ({"name": "a\u202eb"}, "invisible"),
        ({"name": "x" * 81}, "at most 80"),
        ({"state": "accepted"}, "A rejection is one of"),
        ({"reply": "Dear {name}"}, "not a placeholder"),
        ({"reply": "x" * 4001}, "at most 4000"),
    ],
)
def test_a_mistake_in_a_reason_is_named(kiln, values, cause):
    with pytest.raises(TriageError, match=cause) as refusal:
        edit(kiln, ADMIN, **values)
    assert refusal.value.field in values


def exclusions(kiln):
    return list(kiln.program.rejection_reasons.exclusions().values_list("name", "exclusion"))


def test_pasting_again_keeps_what_remains_and_retires_what_went(kiln):
    kiln.configure(
        exclusions="Out of scope:\n- Self-XSS\n- Guessing /users/{id}\n- Spam (by mail)\n- Spam (by SMS)"
    )
    assert [name for name, _ in exclusions(kiln)] == [
        "Self-XSS (policy)",
        "Guessing /users/{id}",
        "Spam",
        "Spam (policy)",
    ]
    finding = kiln.finding()
    reject(kiln, finding, "guessing /users/{id}")
    assert verdict(finding) == ("out_of_scope", "Guessing /users/{id}")
    assert "Kiln excludes this:\n\n“Guessing /users/{id}”" in told(finding.original)[0]
    edit(kiln, "Self-XSS (policy)", name="Own XSS", state="informative", reply="We say: “Self-XSS”.")

    again = ["spam, by SMS", "Self-XSS, unless it can be forced", "Gas"]
    assert "reason Guessing /users/{id}: retired" in kiln.configure(exclusions=again)
    assert exclusions(kiln) == list(zip(["Spam (policy)", "Own XSS", "Gas"], again, strict=True))
    own = kiln.program.rejection_reasons.get(name="Own XSS")
    assert (own.state, own.reply) == ("informative", f"We say: “{again[1]}”.")
    assert kiln.configure(exclusions=again) == kiln.configure() == []
    assert verdict(finding) == ("out_of_scope", "Guessing /users/{id}")

    assert "reason Guessing /users/{id}: brought back" in kiln.configure(exclusions="Guessing /users/{id}")
    kiln.configure(exclusions="")
    assert (exclusions(kiln), kiln.program.rejection_reasons.offered().count()) == ([], len(STOCK))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x" * 20_001, "can have 20,000 characters"),
        ("x" * 1001, "can have 1,000 characters"),
        ("".join(f"- Kind {number}\n" for number in range(101)), "this text has 101"),
        ("# Out of scope", "No exclusion was found"),
    ],
    ids=["text", "one", "many", "none"],
)
def test_a_text_past_the_limits_changes_nothing(kiln, text, cause):
    kiln.configure(exclusions="Spam")
    with pytest.raises(BadInput, match=f"^exclusions: .*{cause}"):
        kiln.configure(exclusions=text)
    assert exclusions(kiln) == [("Spam", "Spam")]


def test_the_program_file_sets_what_it_names_and_removes_nothing(kiln):
    given = [
        {"name": "Größe", "state": "spam"},
        {"name": "own session", "was": SELF_XSS},
        {"name": ADMIN, "retired": True},
    ]
    assert kiln.configure(rejection_reasons=given) == [
        "reason Größe: added",
        "reason own session: name changed",
        f"reason {ADMIN}: retired",
    ]
    assert kiln.configure(rejection_reasons=given) == kiln.configure(rejection_reasons=[]) == []
    assert kiln.program.rejection_reasons.count() == len(STOCK) + 1
    finding = kiln.finding()
    reject(kiln, finding, "GRÖSSE")
    assert told(finding.original) == [DEFAULTS["spam"]]
    with pytest.raises(BadInput, match=r"rejection_reasons\[1\].state: .* a new one takes a state"):
        kiln.configure(rejection_reasons=[{"name": "typo"}])
    with pytest.raises(BadInput, match="given twice"):
        kiln.configure(rejection_reasons=[{"name": ADMIN}, {"name": ADMIN.upper()}])


def test_an_upgrade_gives_the_stock_to_each_program_that_has_none(kiln, other):
    kiln.program.rejection_reasons.all().delete()

    import_module("triage.findings.migrations.0017_stock_reasons").fill(apps, None)

    assert [each.program.rejection_reasons.count() for each in (kiln, other)] == [len(STOCK)] * 2
    assert reject(kiln, kiln.finding(), "the cited code does not exist").events
