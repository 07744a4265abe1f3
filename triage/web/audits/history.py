"""How a lead's word on an audit reads in a timeline."""

from triage.findings.audits.predating import STATED, WITHDRAWN

SENTENCES = {
    STATED: "Said that the audit {audit} predates the program",
    WITHDRAWN: "Took back that the audit {audit} predates the program",
}
