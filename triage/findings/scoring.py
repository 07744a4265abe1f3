"""CVSS 3.x and 4.0. A score is always computed from its vector, never taken on trust."""

from dataclasses import dataclass

from cvss import CVSS3, CVSS4
from cvss.exceptions import CVSSError

from triage.common.errors import BadInput


@dataclass(frozen=True)
class Score:
    vector: str
    value: float
    severity: str


def score_vector(vector: str) -> Score:
    vector = vector.strip()
    if not vector.startswith(("CVSS:3.", "CVSS:4.0/")):
        raise BadInput("A CVSS vector starts with CVSS:3.1/ or CVSS:4.0/.")
    try:
        parsed = CVSS4(vector) if vector.startswith("CVSS:4") else CVSS3(vector)
    except CVSSError as error:
        raise BadInput(f"That is not a valid CVSS vector: {error}.") from error
    return Score(parsed.clean_vector(), float(parsed.base_score), parsed.severities()[0].lower())
