"""Everything that can happen, with what follows from it. An Event stores its action's value."""

from enum import Enum, Flag, StrEnum, auto
from typing import Any, NamedTuple, Self


class Trait(Flag):
    """What an action affects, and what kind of thing it is. `workflows.effects` acts on these."""

    MONEY = auto()
    """Who is owed what for its finding may change."""
    OWES = auto()
    """It may put an award beside a bounty that a platform has paid and the ledger does not count."""
    REPLIES = auto()
    """What its finding's reporters should be told may change."""
    SEARCH = auto()
    """A report's text was written, so it is indexed and its evidence checked."""
    PRIORITY = auto()
    """The record of every reporter in its finding may change, and so the priority of their other findings."""
    STACKS = auto()
    """The backlog must be stacked again."""
    INDEX = auto()
    """Reports arrived or moved, which the stacker learns from the matcher's index."""
    IMPACTS = auto()
    """Its finding's impacts, and the severity that follows from them, may change."""
    TEAM = auto()
    """Someone may have gained or lost a right."""
    IDENTITY = auto()
    """Two identities became one person, or ceased to be."""
    ALARM = auto()
    """Whoever does it has seen the finding, which ends its alarm."""
    NEWS = auto()
    """The team's channels may hear of it, though webhooks do not."""

    SECRET = auto()
    """It leaves words on a finding that an embargo must go on hiding, as does any reason that was typed."""
    EMBARGO = auto()
    """It says why a finding is under an embargo, or is no longer."""
    AWARD = auto()
    """It is about one award, and changes nothing that a reviewer decides on."""
    PRICE = auto()
    """It names a bounty outside the table."""
    MESSAGE = auto()
    """A timeline shows its message in its place."""
    REPORTER = auto()
    """It is a decision about a reporter."""
    CLEARS = auto()
    """It finishes a reviewer's work on a row of the queue."""
    JUDGES = auto()
    """It sets a state or a severity."""

    VERDICT = JUDGES | REPLIES | MONEY | PRIORITY | ALARM
    REGROUPS = REPLIES | MONEY | PRIORITY | IMPACTS


class Undo(Enum):
    """How an action is taken back. `workflows.undo` has the steps."""

    NOTHING = auto()
    """It stays, or follows by itself from the rest of its change."""
    NEVER = auto()
    """Its whole change is final."""
    WITH_MERGE = auto()
    ASSIGNMENT = auto()
    CONFIRMATION = auto()
    DISMISSAL = auto()
    DISPOSITION = auto()
    FLAG = auto()
    MERGE = auto()
    REPLY = auto()
    SPLIT = auto()
    STACK = auto()
    VERDICT = auto()
    WAIVER = auto()


T = Trait


class _Is(NamedTuple):
    value: str
    sentence: str = ""
    """How it reads in a timeline, with the keys of its event's data in braces."""
    traits: Trait = Trait(0)
    undo: Undo = Undo.NOTHING
    other: str = ""
    """The key of its event's data that names another finding, whose embargo hides the event too."""
    webhook: tuple[str, ...] | None = None
    """If webhooks hear of it, the keys of its event's data that they get."""


class Action(StrEnum):
    sentence: str
    traits: Trait
    undo: Undo
    other: str
    webhook: tuple[str, ...] | None

    def __new__(cls, value: str, *declared: Any) -> Self:
        action = str.__new__(cls, value)
        action._value_, action.sentence, action.traits, action.undo, action.other, action.webhook = _Is(
            value, *declared
        )
        return action

    @classmethod
    def _missing_(cls, value: object) -> Self:
        """An outside script may record an action of its own, from which nothing follows."""
        action = cls._new_member_(cls, str(value))  # type: ignore[attr-defined]
        action._name_ = str(value)
        return action

    @classmethod
    def having(cls, trait: Trait) -> list["Action"]:
        return [action for action in cls if trait in action.traits]

    # Reports
    REPORT_RECEIVED = _Is("report.received", traits=T.SEARCH)
    REPORT_UPDATED = _Is("report.updated", traits=T.SEARCH | T.MONEY)
    REPORT_EDITED = _Is("report.edited", "Edited by its reporter (revision {revision})", T.SEARCH | T.MONEY)
    REPORT_ATTACHED = _Is("report.attached", "Received an attachment")
    REPORT_DISPOSED = _Is(
        "report.disposed", "Marked as {disposition}", T.REPLIES | T.MONEY | T.STACKS, undo=Undo.DISPOSITION
    )
    REPORT_RELEASED = _Is("report.released", "Released a report from the embargo")
    FLAG_RAISED = _Is("flag.raised", "Flagged: {kind}", T.NEWS)
    FLAG_CLEARED = _Is("flag.cleared", "Cleared the flag: {kind}", undo=Undo.FLAG)
    AUDIT_PREDATING_STATED = _Is("audit.predating_stated", "Said that the audit {audit} predates the program")
    AUDIT_PREDATING_WITHDRAWN = _Is(
        "audit.predating_withdrawn", "Took back that the audit {audit} predates the program"
    )

    # Grouping
    FINDING_OPENED = _Is("finding.opened", "Opened the finding", T.INDEX, webhook=())
    FINDING_FOLDED = _Is("finding.folded", "Joined F-{into} when it was matched again", other="into")
    FINDING_MERGED = _Is(
        "finding.merged",
        "Merged into F-{into}",
        T.MONEY | T.OWES | T.CLEARS,
        webhook=("into",),
        other="into",
        undo=Undo.MERGE,
    )
    FINDING_ABSORBED = _Is(
        "finding.absorbed",
        "Merged F-{source} into this finding",
        T.REGROUPS | T.INDEX | T.EMBARGO,
        other="source",
        undo=Undo.WITH_MERGE,
    )
    FINDING_UNMERGED = _Is("finding.unmerged", "Undid a merge", T.REGROUPS | T.STACKS, undo=Undo.NEVER)
    FINDING_SPLIT = _Is(
        "finding.split",
        "Split reports off into F-{into}",
        T.REGROUPS | T.INDEX,
        webhook=("into",),
        other="into",
        undo=Undo.SPLIT,
    )
    FINDING_ORIGINAL_CHANGED = _Is(
        "finding.original_changed", "Became the original", T.REPLIES | T.MONEY | T.PRIORITY
    )
    FINDING_ORIGINAL_OVERRULED = _Is(
        "finding.original_overruled", "Overruled the original", T.REPLIES | T.MONEY | T.PRIORITY
    )
    LINK_AUTOMATIC = _Is("link.automatic", "Linked automatically", T.INDEX, webhook=("probability",))
    LINK_CONFIRMED = _Is(
        "link.confirmed",
        "Confirmed as a duplicate",
        T.REPLIES | T.MONEY | T.INDEX,
        webhook=(),
        undo=Undo.CONFIRMATION,
    )
    LINK_UNCONFIRMED = _Is("link.unconfirmed", "Left to be checked again", T.REPLIES | T.MONEY)
    LINK_IMPORTED = _Is("link.imported", "Linked as a duplicate, as on its platform", T.REPLIES | T.MONEY)
    LINK_WITHDRAWN = _Is("link.withdrawn", "Lost its automatic link in a reclustering")
    SUGGESTION_DISMISSED = _Is(
        "suggestion.dismissed",
        "Ruled out F-{other} as a duplicate",
        T.STACKS | T.CLEARS,
        other="other",
        undo=Undo.DISMISSAL,
    )
    STACK_DECIDED = _Is("stack.decided", "Reviewed its stack", T.CLEARS, undo=Undo.STACK)

    # Verdicts
    FINDING_STATE_CHANGED = _Is(
        "finding.state_changed",
        "Set the state to {state}",
        T.VERDICT | T.STACKS | T.CLEARS,
        webhook=("state", "severity"),
        other="source",
        undo=Undo.VERDICT,
    )
    FINDING_GRADED = _Is(
        "finding.graded",
        "Set the severity to {severity}",
        T.VERDICT,
        webhook=("state", "severity"),
        other="source",
        undo=Undo.VERDICT,
    )
    FINDING_DESCRIBED = _Is("finding.described", "Changed the {changed}", T.MONEY | T.SECRET)
    FINDING_ASSET_INFERRED = _Is(
        "finding.asset_inferred", "Took the asset to be {asset}, since the report mentions {pattern}", T.MONEY
    )
    FINDING_ASSIGNED = _Is(
        "finding.assigned", "Assigned to {owner}", T.STACKS, webhook=("owner",), undo=Undo.ASSIGNMENT
    )
    APPEAL_DECIDED = _Is("appeal.decided", "Decided the appeal (upheld: {upheld})", undo=Undo.NEVER)
    CHANGE_UNDONE = _Is("change.undone", "Undid a change", T.REPLIES | T.STACKS, undo=Undo.NEVER)

    # Messages
    NOTE_ADDED = _Is("note.added", "Added a note", T.MESSAGE | T.SECRET)
    MESSAGE_RECEIVED = _Is("message.received", "A message arrived", T.MESSAGE)
    REPLY_ADDED = _Is("reply.added", "Replied", T.MESSAGE | T.ALARM | T.SECRET, undo=Undo.REPLY)
    REPLY_CANCELLED = "reply.cancelled"
    REPLY_SWITCHED_OFF = _Is("reply.switched_off", "Switched the reply off", undo=Undo.WAIVER)
    REPLY_SWITCHED_ON = _Is("reply.switched_on", undo=Undo.WAIVER)

    # Embargo and disclosure
    FINDING_EMBARGOED = _Is(
        "finding.embargoed", "Limited it to named members", T.EMBARGO | T.REPLIES | T.PRIORITY | T.STACKS
    )
    FINDING_EMBARGO_LIFTED = _Is(
        "finding.embargo_lifted", "Lifted the embargo", T.EMBARGO | T.PRIORITY | T.STACKS | T.NEWS
    )
    IMPACT_ADDED = _Is("impact.added", "Added a {severity} impact", T.IMPACTS | T.SECRET)
    IMPACT_CHANGED = _Is("impact.changed", "Changed an impact, which is {severity}", T.IMPACTS | T.SECRET)
    IMPACT_REMOVED = _Is("impact.removed", "Removed a {severity} impact", T.IMPACTS | T.SECRET)
    PLAN_ADDED = _Is("plan.added", "Began to track the fix and disclosure", T.SECRET)
    PLAN_CHANGED = _Is("plan.changed", "Updated the fix or the disclosure date", T.SECRET)
    PLAN_REMOVED = _Is("plan.removed", "Stopped tracking the fix", T.SECRET)
    VENDOR_ADDED = _Is("vendor.added", "Added an upstream vendor", T.SECRET)
    VENDOR_CHANGED = _Is("vendor.changed", "Updated an upstream vendor", T.SECRET)
    VENDOR_REMOVED = _Is("vendor.removed", "Removed an upstream vendor", T.SECRET)
    CVE_ADDED = _Is("cve.added", "Added a {stage} CVE id", T.SECRET)
    CVE_CHANGED = _Is("cve.changed", "Updated a CVE id, which is {stage}", T.SECRET)
    CVE_REMOVED = _Is("cve.removed", "Removed a CVE id", T.SECRET)
    CREDIT_ADDED = _Is("credit.added", "Recorded a reporter's agreement to be credited", T.SECRET)
    CREDIT_CHANGED = _Is("credit.changed", "Changed a credit", T.SECRET)
    CREDIT_REMOVED = _Is("credit.removed", "Removed a credit", T.SECRET)
    ADVISORY_ADDED = _Is("advisory.added", "Drafted an advisory", T.SECRET)
    ADVISORY_CHANGED = _Is("advisory.changed", "Edited the advisory", T.SECRET)
    ADVISORY_REMOVED = _Is("advisory.removed", "Discarded the advisory", T.SECRET)
    CREDIT_ASKED = _Is("credit.asked", "Asked a reporter how they want to be credited")
    ADVISORY_DISCLOSED = _Is("advisory.disclosed", "Marked the advisory as disclosed", T.SECRET)
    ADVISORY_WITHDRAWN = _Is("advisory.withdrawn", "Made the advisory a draft again", T.SECRET)
    DISCLOSURE_REMINDED = _Is("disclosure.reminded", "Sent a reminder of the {subject} date, {day}")

    # Awards
    AWARD_PROPOSED = _Is("award.proposed", "Proposed A-{award} for {amount} {currency}", T.AWARD | T.OWES)
    AWARD_RECOMPUTED = _Is(
        "award.recomputed",
        "Recomputed A-{award}: {amount} {currency}, to be approved afresh",
        T.AWARD | T.OWES,
    )
    AWARD_APPROVED = _Is(
        "award.approved", "Approved A-{award} for {amount} {currency}", T.AWARD, webhook=("award", "amount")
    )
    AWARD_WARNING_OVERRIDDEN = _Is(
        "award.warning_overridden", "Overrode a warning that A-{award} may go to the wrong person", T.AWARD
    )
    AWARD_SENT = _Is("award.sent", "Sent A-{award} for payment", T.AWARD)
    AWARD_RECALLED = _Is("award.recalled", "Took A-{award} back from a cancelled batch", T.AWARD | T.MONEY)
    AWARD_PAID = _Is("award.paid", "Marked A-{award} paid", T.AWARD, webhook=("award", "amount"))
    AWARD_PAID_ON_PLATFORM = _Is(
        "award.paid_on_platform",
        "A-{award} was paid on {channel}: {amount} {currency}",
        T.AWARD | T.MONEY,
        webhook=("award", "amount"),
    )
    AWARD_HELD = _Is("award.held", "Held A-{award}", T.AWARD)
    AWARD_RELEASED = _Is("award.released", "Released A-{award}", T.AWARD)
    AWARD_CANCELLED = _Is("award.cancelled", "Cancelled A-{award}", T.AWARD)
    AWARD_REOPENED = _Is("award.reopened", "Proposed A-{award} again", T.AWARD | T.MONEY | T.OWES)
    AWARD_FAILED = _Is("award.failed", "The payment of A-{award} failed", T.AWARD | T.MONEY)
    AWARD_RETURNED = _Is("award.returned", "The payment of A-{award} came back", T.AWARD | T.MONEY)
    AWARD_RETRIED = _Is("award.retried", "Let A-{award} be paid again", T.AWARD)
    AWARD_RECOVERED = _Is("award.recovered", "An overpayment of A-{award} was paid back", T.AWARD)
    AWARD_CHANNEL_SET = _Is("award.channel_set", "Changed who pays A-{award}", T.AWARD)
    AWARD_PERIOD_CHANGED = _Is(
        "award.period_changed", "A new budget period changed whether A-{award} counts", T.AWARD
    )
    AWARD_FEE = "award.fee"
    DIFFERENCE_RAISED = _Is("difference.raised", "A-{award}: {paid} was paid, but {due} is due", T.AWARD)
    DIFFERENCE_DECIDED = _Is(
        "difference.decided", "Decided the difference on A-{award}: {outcome}", T.AWARD | T.MONEY
    )
    DIFFERENCE_LAPSED = _Is("difference.lapsed", "The difference on A-{award} no longer holds", T.AWARD)
    BOUNTY_SET = _Is(
        "bounty.set", "Set the bounty to {amount} {currency}, outside the table", T.MONEY | T.PRICE | T.SECRET
    )
    BOUNTY_CARRIED = _Is(
        "bounty.carried",
        "The merge brought a bounty of {amount} {currency}, outside the table",
        T.PRICE | T.SECRET,
    )
    BOUNTY_OVERRULED = _Is(
        "bounty.overruled", "The merged finding's bounty of {amount} {currency} gave way to this one's"
    )
    BOUNTY_RESET = _Is("bounty.reset", "Went back to the bounty table", T.MONEY)
    BOUNTY_FROZEN = _Is("bounty.frozen", "Settled its round")
    CREDIT_SET = _Is("credit.set", "Changed the report's credit", T.MONEY | T.SECRET)

    # Terms and payments
    BUDGET_SET = "budget.set"
    TERMS_CHANGED = "terms.changed"
    TABLE_SET = "table.set"
    CAMPAIGN_SET = "campaign.set"
    CAMPAIGN_REMOVED = "campaign.removed"
    ROUND_SET = "round.set"
    ROUND_REMOVED = "round.removed"
    ROUND_SETTLED = "round.settled"
    PAYEE_ADDED = "payee.added"
    PAYEE_CHANGED = "payee.changed"
    PAYEE_RELEASED = "payee.released"
    PAYEE_ERASED = "payee.erased"
    BATCH_CREATED = "batch.created"
    BATCH_EXPORTED = "batch.exported"
    BATCH_CANCELLED = "batch.cancelled"
    BATCH_RESULT_IMPORTED = "batch.result_imported"

    # Reporters
    REPORTER_LINKED = _Is("reporter.linked", "Linked an identity", T.REPORTER | T.IDENTITY | T.OWES)
    REPORTER_UNLINKED = _Is("reporter.unlinked", "Unlinked an identity", T.REPORTER | T.IDENTITY)
    REPORTER_STANDING_CHANGED = _Is("reporter.standing_changed", "Set the standing to {standing}", T.REPORTER)
    REPORTER_ERASED = "reporter.erased"

    # Routing and deadlines
    ALARM_RAISED = _Is("alarm.raised", "Called {called} about a likely critical", T.NEWS)
    ALARM_ACKNOWLEDGED = _Is("alarm.acknowledged", "Acknowledged the likely critical")
    ALARM_ESCALATED = _Is(
        "alarm.escalated", "Told the leads that nobody had acknowledged the likely critical"
    )
    DEADLINE_ESCALATED = _Is("deadline.escalated", "Told the leads that the {deadline} deadline had passed")
    DEADLINES_CHANGED = "deadlines.changed"
    ROUTING_ABSENCE_ADDED = "routing.absence_added"
    ROUTING_ABSENCE_REMOVED = "routing.absence_removed"
    ROUTING_CAPACITY_SET = "routing.capacity_set"
    ROUTING_FALLBACK_SET = "routing.fallback_set"
    ROUTING_RULE_SAVED = "routing.rule_saved"
    ROUTING_RULE_REMOVED = "routing.rule_removed"
    ROUTING_RULES_ORDERED = "routing.rules_ordered"
    ROUTING_TEAM_SAVED = "routing.team_saved"
    ROUTING_TEAM_REMOVED = "routing.team_removed"

    # Sources and the outbox
    SOURCE_CREATED = "source.created"
    SOURCE_CHANGED = "source.changed"
    SOURCE_SYNC_CHANGED = "source.sync_changed"
    SOURCE_BACKFILL_STARTED = "source.backfill_started"
    SOURCE_UPLOAD_STARTED = "source.upload_started"
    SOURCE_REPLAYED = "source.replayed"
    SOURCE_FAILURE_DISMISSED = "source.failure_dismissed"
    CHANNEL_CREATED = "channel.created"
    CHANNEL_CHANGED = "channel.changed"
    CHANNEL_REMOVED = "channel.removed"
    OUTBOX_RETRIED = _Is("outbox.retried", "Retried sending ({kind})")
    OUTBOX_ALL_RETRIED = "outbox.all_retried"
    OUTBOX_DISCARDED = _Is("outbox.discarded", "Discarded something unsent ({kind})")
    OUTBOX_INSISTED = _Is("outbox.insisted", "Sent our verdict to the platform again")
    TICKET_OPENED = _Is("ticket.opened", "Opened {key} in {channel}")

    # The program
    PROGRAM_CREATED = "program.created"
    PROGRAM_CHANGED = "program.changed"
    PROGRAM_CONFIGURED = _Is("program.configured", traits=T.TEAM)
    PROGRAM_REPLY_CHANGED = "program.reply_changed"
    PROGRAM_EXCLUSIONS_SET = "program.exclusions_set"
    PROGRAM_TREE_SET = "program.tree_set"
    PROGRAM_TREE_REMOVED = "program.tree_removed"
    ASSET_ADDED = "asset.added"
    ASSET_CHANGED = "asset.changed"
    ASSET_REMOVED = "asset.removed"
    MEMBER_ADDED = _Is("member.added", traits=T.TEAM)
    MEMBER_CHANGED = _Is("member.changed", traits=T.TEAM)
    MEMBER_REMOVED = _Is("member.removed", traits=T.TEAM)
    INVITATION_CREATED = "invitation.created"
    INVITATION_ACCEPTED = "invitation.accepted"
    INVITATION_WITHDRAWN = "invitation.withdrawn"
    MATCHING_CONFIGURED = "matching.configured"
    RECLUSTER_STARTED = "recluster.started"
    RECLUSTER_ACCEPTED = "recluster.accepted"
    RECLUSTER_APPLIED = "recluster.applied"
    RECLUSTER_DISCARDED = "recluster.discarded"
    VIEW_SAVED = "view.saved"
    VIEW_DELETED = "view.deleted"
