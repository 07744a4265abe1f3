"""Adding and changing a program's reasons. None is ever deleted, since verdicts point to them."""

from collections.abc import Collection
from itertools import chain, count
from typing import Any

from triage.common.errors import BadInput, Conflict
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import RejectionReason
from triage.findings.reasons.policy import Split, identity, short_name, split
from triage.findings.reasons.stock import STOCK, key_of
from triage.findings.states import REJECTED, State
from triage.findings.wording import placeholders_check
from triage.programs.models import Program
from triage.programs.validation import length_check, validate

MOST_REASONS = 200
"""In use at once, beside the exclusions. Every dialog lists them all."""
MOST_EXCLUSIONS = 100
LONGEST_POLICY = 20_000
LONGEST_EXCLUSION = 1_000
LONGEST_REPLY = 4_000


def reasons_stock(program: Program) -> None:
    RejectionReason.objects.bulk_create(
        RejectionReason(program=program, key=key_of(values["name"]), **values) for values in STOCK
    )


def reason_set(
    change: Change,
    *,
    reason: RejectionReason,
    name: str | None = None,
    state: str | None = None,
    reply: str | None = None,
    retired: bool | None = None,
    exclusion: str | None = None,
) -> list[str]:
    """Save a new reason, or what is given of an old one, and say what changed. Past verdicts stay."""
    given = {
        "name": name and " ".join(storable(name).split()),
        "state": state,
        "reply": reply and storable(reply).replace("\r\n", "\n").strip(),
        "exclusion": exclusion,
        "retired": retired,
    }
    new, was = reason.pk is None, reason.name
    changed = {key: value for key, value in given.items() if value not in {None, getattr(reason, key)}}
    if not (changed or new):
        return []
    for key, value in changed.items():
        setattr(reason, key, value)
    reason.key = key_of(reason.name)
    _check(reason, given if new else changed)
    reason.save()

    about: dict[str, Any] = {"reason_id": reason.pk, "name": reason.name}
    said = []
    if new:
        change.record(Action.REASON_ADDED, **about)
        return [f"reason {reason}: added"]
    if fields := [key for key in changed if key != "retired"]:
        change.record(Action.REASON_CHANGED, fields=fields, was=was, **about)
        said.append(f"reason {reason}: {', '.join(fields)} changed")
    if "retired" in changed:
        change.record(Action.REASON_RETIRED if reason.retired else Action.REASON_RESTORED, **about)
        said.append(f"reason {reason}: {'retired' if reason.retired else 'brought back'}")
    return said


def _check(reason: RejectionReason, changed: Collection[str]) -> None:
    validate(reason, "name")
    if not identity(reason.name) or not reason.name.isprintable():
        raise BadInput("A name has at least one letter or digit, and no invisible characters.", field="name")
    if reason.state not in REJECTED:
        raise BadInput(f"A rejection is one of {', '.join(sorted(REJECTED))}.", field="state")
    if "reply" in changed:
        length_check("reply", reason.reply, LONGEST_REPLY)
        placeholders_check(reason.reply, field="reply", quoting=reason.exclusion)
    others = RejectionReason.objects.filter(program=reason.program_id).exclude(pk=reason.pk)
    if taken := others.filter(key=reason.key).first():
        retired = ", which is retired. Bring that one back, or rename it" * taken.retired
        raise Conflict(f"There is already a reason called “{taken}”{retired}.", field="name")
    if "retired" in changed and not reason.retired:
        alike, most = others.offered().filter(exclusion=""), MOST_REASONS
        if reason.exclusion:
            alike, most = others.exclusions(), MOST_EXCLUSIONS
        if alike.count() >= most:
            raise Conflict(f"There can be {most} of these in use. Retire one first.")


def exclusions_text(program: Program) -> str:
    """The present exclusions, as a text that splits into the same again."""
    return "\n".join(f"- {each.exclusion}" for each in RejectionReason.objects.within(program).exclusions())


def exclusions_set(change: Change, *, text: str) -> tuple[Split, list[str]]:
    """Make the program's exclusions those of this text. Returns how it was split, and what changed."""
    parts = _split(text)
    reasons = list(RejectionReason.objects.within(change.program))
    earlier = [each for each in reasons if each.exclusion]
    kept = _recognised(parts.exclusions, earlier)
    said = []
    for gone in earlier:
        if gone not in kept.values():
            said += reason_set(change, reason=gone, retired=True)
    taken, moved = {each.key for each in reasons}, False
    for place, sentence in enumerate(parts.exclusions):
        reason = kept.get(sentence) or RejectionReason(program=change.program, state=State.OUT_OF_SCOPE)
        name = reason.name or _free_name(sentence, taken)
        taken.add(key_of(name))
        reply = _reply(sentence) if reason.pk is None else _requoted(reason, sentence)
        said += reason_set(change, reason=reason, name=name, reply=reply, exclusion=sentence, retired=False)
        if reason.place != place:
            reason.place, moved = place, True
            reason.save(update_fields=["place"])
    if said or moved:
        change.record(Action.EXCLUSIONS_PASTED, count=len(parts.exclusions))
    return parts, said or ["exclusions: reordered"] * moved


def _split(text: str) -> Split:
    if len(text) > LONGEST_POLICY:
        raise BadInput(
            f"The text can have {LONGEST_POLICY:,} characters, and has {len(text):,}. "
            "Paste only the exclusions."
        )
    parts = split(storable(text))
    if text.strip() and not parts.exclusions:
        raise BadInput("No exclusion was found in this text. Put each on a line that starts with “- ”.")
    if len(parts.exclusions) > MOST_EXCLUSIONS:
        raise BadInput(
            f"There can be {MOST_EXCLUSIONS} exclusions, and this text has {len(parts.exclusions)}."
        )
    if long := next((each for each in parts.exclusions if len(each) > LONGEST_EXCLUSION), None):
        raise BadInput(f"An exclusion can have {LONGEST_EXCLUSION:,} characters. Split “{long[:60]}…”.")
    return parts


def _recognised(sentences: list[str], earlier: list[RejectionReason]) -> dict[str, RejectionReason]:
    """The reason that each sentence has already: one with its words, or else one that it only rewords."""
    found: dict[str, RejectionReason] = {}
    for mark in (identity, lambda sentence: key_of(short_name(sentence))):
        free = [each for each in earlier if each not in found.values()]
        marked = {mark(each.exclusion): each for each in sorted(free, key=lambda each: not each.retired)}
        for sentence in sentences:
            if sentence not in found and (reason := marked.pop(mark(sentence), None)):
                found[sentence] = reason
    return found


def _free_name(sentence: str, taken: Collection[str]) -> str:
    """A reason that has the name already stays as it is."""
    printable = "".join(char for char in sentence if char.isprintable())
    name = short_name(printable)
    names = chain([name, f"{name} (policy)"], (f"{name} (policy {number})" for number in count(2)))
    return next(each for each in names if key_of(each) not in taken)


def _reply(sentence: str) -> str:
    return (
        f"Thank you, {{reporter}}. The policy of {{program}} excludes this:\n\n“{sentence}”\n\n"
        "If your report has an impact that goes beyond that exclusion, show us how and we will look again."
    )


def _requoted(reason: RejectionReason, sentence: str) -> str:
    """A reply that a lead reworded keeps their words around the quotation."""
    return reason.reply.replace(f"“{reason.exclusion}”", f"“{sentence}”")
