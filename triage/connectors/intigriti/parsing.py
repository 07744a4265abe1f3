"""A submission as Intigriti's company API gives it."""

from triage.common.incoming import IncomingReport
from triage.connectors.base import Context
from triage.connectors.records import DUPLICATE, NO_TITLE, Attached, Record, Verdict
from triage.connectors.shapes import Node
from triage.connectors.words import cwe_of, paid, plain, sections, severity_of, state_of

PLATFORM = "intigriti"
_CLOSE_REASONS = {
    1: "resolved",
    2: DUPLICATE,
    3: "informative",
    4: "informative",
    5: "out_of_scope",
    6: "spam",
    7: "not_applicable",
}


def state_for(status: Node, close_reason: Node) -> str | None:
    if status["value"].text.lower() in {"closed", "archived"}:
        return state_of(close_reason["value"].text) or _CLOSE_REASONS.get(close_reason["id"].number or 0)
    return state_of(status["value"].text)


def submission_record(submission: Node, context: Context) -> Record:
    code, details, progress = submission["code"].required, submission["report"], submission["state"]
    report = IncomingReport(
        external_id=code,
        title=submission["title"].prose or NO_TITLE,
        body=_body(details) if details else None,
        reporter=submission["submitter.userName"].text,
        submitted_at=submission["createdAt"].date(context.dates),
        updated_at=submission["lastUpdated.lastUpdatedAt"].moment or submission["lastUpdatedAt"].moment,
        severity=severity_of(submission["severity.value"].text),
        cvss_vector=submission["severity.vector"].text,
        weakness=details["type.name"].text,
        cwe=cwe_of(details["type.cwe"].text) or details["type.cwe"].number,
        asset=details["domain.name"].text,
        url=submission["webLinks.details"].text,
    )
    state = state_for(progress["status"], progress["closeReason"])
    if state == "new" and submission["awaitingFeedback"]:
        state = "needs_info"
    decided_at = progress["closedAt"].moment or progress["acceptedAt"].moment
    original = progress["duplicateInfo.parentSubmissionCode"].text if state == DUPLICATE else None
    payout = submission["reward.totalPayout"]
    return Record(
        external_id=code,
        report=report,
        verdict=Verdict(state, report.updated_at, decided_at, report.severity, original) if state else None,
        bounties=paid(plain(payout["value"].text), currency=payout["currency"].text, at=decided_at),
        files=tuple(
            Attached(name=f"attachment-{file['code'].text}", url=file["url"].text, key=file["code"].text)
            for file in details["attachments"]
        ),
        platform=PLATFORM,
    )


def _body(details: Node) -> str:
    answers = (f"{item['question'].text}\n{item['answer'].text}".strip() for item in details["questions"])
    parts = {
        "Endpoint": details["endpointVulnerableComponent"].text,
        "Impact": details["impact"].text,
        "Recommended solution": details["recommendedSolution"].text,
        "Questions": "\n\n".join(answers),
    }
    return sections(details["pocDescription"].prose, parts)
