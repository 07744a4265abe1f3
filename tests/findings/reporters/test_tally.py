import pytest

from tests.support.cast import START
from triage.findings.reporters.records import Outcome, Tally, crowd, tally, trust


def outcomes(*kinds):
    return [Outcome(number, START, **kind) for number, kind in enumerate(kinds)]


def report(claimed="high", state="accepted", severity="high", original=True, **rest):
    plain = {"disposition": "open", "link": "confirmed"}
    return {"claimed": claimed, "state": state, "severity": severity, "original": original} | plain | rest


HELD, REJECTED = report(), report(state="not_applicable", severity="")


@pytest.mark.parametrize(
    ("history", "weight", "share"),
    [
        ([], 1.0, None),
        ([HELD], 1.2, 1.0),
        ([HELD] * 4, 1.5, 1.0),
        ([HELD] * 100, 2.0, 1.0),
        ([REJECTED], 0.8, 0.0),
        ([REJECTED] * 4, 0.5, 0.0),
        ([REJECTED] * 100, 0.2, 0.0),
        ([HELD, REJECTED], 1.0, 0.5),
        ([report(claimed="critical")] * 4, 1.0, 1.0),  # One step too high
        ([report(claimed="critical", severity="low")] * 4, 0.6, 1.0),
        ([report(claimed="low")] * 4, 1.5, 1.0),  # Modesty costs nothing
        ([report(original=False)] * 4, 1.5, 1.0),
        ([report(claimed="critical", severity="low", original=False)] * 4, 1.0, 1.0),
        ([report(disposition="spam")], 0.8, 0.0),  # Spam in a valid finding
        ([report(disposition="withdrawn")], 1.0, None),
        ([REJECTED | {"link": "automatic"}], 1.0, None),  # An unchecked link has no verdict
        ([report(state="new", severity="")], 1.0, None),
    ],
)
def test_worked_records(history, weight, share):
    counted = tally(outcomes(*history))
    assert (trust(counted), counted.valid_share) == (weight, share)


def test_repeating_ones_own_valid_report_earns_nothing():
    copies = [Outcome(1, START, **report(original=False))] * 20
    counted = tally([*copies, Outcome(1, START, **HELD)])
    assert (counted.reports, counted.valid, counted.duplicates, trust(counted)) == (21, 1, 0, 1.2)


@pytest.mark.parametrize(
    ("waiting", "claimed", "size"),
    [
        ({"critical": 3}, "critical", 0),
        ({"critical": 4}, "critical", 4),
        ({"critical": 200}, "critical", 128),
        ({"critical": 9000}, "critical", 256),
        ({"low": 199, "critical": 1}, "critical", 0),  # One's own lows do not bury one's critical
        ({"low": 1, "critical": 7}, "low", 8),
    ],
)
def test_crowds(waiting, claimed, size):
    assert crowd(Tally(open_claims=waiting), claimed) == size
