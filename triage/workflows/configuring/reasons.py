"""The reasons for rejecting, and the policy's exclusions."""

from triage.common.errors import BadInput, under
from triage.findings.change import Change
from triage.findings.models import RejectionReason
from triage.findings.reasons.editing import exclusions_set, reason_set
from triage.findings.reasons.stock import key_of
from triage.workflows.configuring.section import Name, Section, named_once


class ReasonKeys(Section):
    name: Name
    was: Name | None = None
    """The name that it has had until now."""
    state: str | None = None
    reply: str | None = None
    retired: bool | None = None


class Keys(Section):
    exclusions: str | list[str] | None = None
    rejection_reasons: list[ReasonKeys] = []


def apply(change: Change, keys: Keys) -> list[str]:
    """The exclusions come first, so that the file can give one of them another state or reply."""
    lines: list[str] = []
    if (text := keys.exclusions) is not None:
        listed = text if isinstance(text, str) else "\n".join(f"- {' '.join(each.split())}" for each in text)
        with under("exclusions"):
            parts, lines = exclusions_set(change, text=listed)
        lines += [f"exclusions: left out “{line}”" for line in parts.left_out if lines]
    named_once("rejection_reasons", [key_of(given.name) for given in keys.rejection_reasons])
    for number, given in enumerate(keys.rejection_reasons, 1):
        with under(f"rejection_reasons[{number}]"):
            values = given.model_dump(exclude={"was"})
            lines += reason_set(change, reason=_meant(change, given), **values)
    return lines


def _meant(change: Change, given: ReasonKeys) -> RejectionReason:
    reasons = RejectionReason.objects.within(change.program)
    for name in filter(None, (given.name, given.was)):
        if reason := reasons.filter(key=key_of(name)).first():
            return reason
    if given.state is None:
        raise BadInput(
            f"there is no reason called “{given.name}”, and a new one takes a state", field="state"
        )
    return RejectionReason(program=change.program)
