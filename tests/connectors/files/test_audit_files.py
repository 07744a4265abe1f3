import pytest

from triage.common.errors import BadInput
from triage.connectors.files.reader import ReadOptions, read_file

WITH_IDS = """# ERC-20 vault: KILN-2026 review

Date: 5 January 2026
Auditor: Example Audits

## Summary

| ID | Title | Severity |
|---|---|---|
| H-01 | Shares round up | High |

## High Risk Findings

### [H-01] Shares round up

Minting rounds the wrong way (CWE-682).

```sh
# L-09 not a heading
```

#### Recommendation

Round down.

## Low Risk Findings

### L-01: Events are missing

**Status:** Fixed

## Appendix

Not a finding.
"""
WITH_SEVERITIES = """# Review

## 1. Scope
## 2. Severity levels
### High
Funds are lost.
### Low
Nothing is lost.
## 3. Results
### 3.1 Shares round up
**Severity**: High
#### Impact
Bad.
### 3.2 Events are missing
| Severity | Low |
"""
LISTED = (
    "Review\n===\n\nFindings\n---\n\n### Shares round up (High)\nA.\n\n### [Low] Events are missing\nB.\n"
)
BARE = (
    "## Finding 1: Shares round up\nSeverity: High\n\n## Finding 2: Events are missing\n### Severity\nLow\n"
)


def read(tmp_path, text, **options):
    (tmp_path / "audit").write_text(text)
    return list(read_file(tmp_path / "audit", ReadOptions(**options)))


@pytest.mark.parametrize(
    "text", [WITH_IDS, WITH_SEVERITIES, LISTED, BARE], ids=["ids", "severities", "listed", "bare"]
)
def test_a_report_is_split_into_its_findings(tmp_path, text):
    found = [(record.report.title, record.report.severity) for record in read(tmp_path, text)]
    assert found == [("Shares round up", "high"), ("Events are missing", "low")]


def test_a_finding_keeps_its_whole_text_and_the_audits_facts(tmp_path):
    first, second = read(tmp_path, WITH_IDS)
    assert (first.external_id, first.report.reporter, first.report.cwe) == ("H-01", "Example Audits", 682)
    assert first.report.submitted_at.isoformat() == "2026-01-05T00:00:00+00:00"
    assert first.report.body.startswith("Minting")
    assert first.report.body.endswith("#### Recommendation\n\nRound down.")
    assert (second.report.body, second.verdict.state) == ("**Status:** Fixed", "resolved")


def test_an_id_used_twice_loses_no_finding(tmp_path):
    assert [record.external_id for record in read(tmp_path, "# H-1 One\n# H-1 Two\n")] == ["H-1", "H-1#2"]


def test_an_unclear_date_is_asked_for(tmp_path):
    text = WITH_IDS.replace("5 January 2026", "January 2026")
    with pytest.raises(BadInput, match="--date"):
        read(tmp_path, text)
    assert read(tmp_path, text, date="2026-01-31")[0].report.submitted_at.day == 31
