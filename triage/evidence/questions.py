"""A "needs information" reply that asks for what the signals found wanting. A person edits and sends it."""

from triage.evidence.models import Signal
from triage.evidence.signals import Kind
from triage.findings.models import Finding
from triage.findings.wording import templates_of

QUESTIONS: dict[str, str] = {
    Kind.NO_EVIDENCE: "Which steps, in order, show the problem, and what do you see at the last one?",
    Kind.CODE_MISSING: "We could not find this in our source: {}. Which repository and revision is it in?",
    Kind.CODE_ABSENT: "We could not find this in our current source: {}. Which revision did you read?",
    Kind.CODE_OLDER: "This has changed since: {}. Does the problem still occur in the latest revision?",
    Kind.OUT_OF_SCOPE: "The report names {}, which is not in scope. Does it affect a host that is?",
    Kind.EXCLUDED_CLASS: "Our policy excludes “{}”. Can you show an impact that goes beyond it?",
    Kind.CVSS_MISMATCH: "The vector {} gives another severity than the one you chose. Which did you mean?",
    Kind.PLACEHOLDER: "The report still says “{}”. Was something meant to go there?",
}


def needs_info_text(finding: Finding) -> str:
    """The program's template, with its placeholders left in, and a question for each signal.

    The reply goes to every confirmed reporter, so it quotes a report only when that is the only one.
    """
    signals = Signal.objects.filter(report=finding.original_id or 0, kind__in=QUESTIONS)
    if finding.report_count > 1:
        signals = signals.filter(kind__in=(Kind.NO_EVIDENCE, Kind.EXCLUDED_CLASS))
    questions = "\n".join(f"- {QUESTIONS[signal.kind].format(signal.subject)}" for signal in signals)
    return f"{templates_of(finding.program)['needs_info']}\n\n{questions}".strip()
