from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triage.findings.deadlines.clocks import next_step
from triage.findings.deadlines.policy import ROUND_THE_CLOCK, Calendar, public_holidays, rota_order

BERLIN = ZoneInfo("Europe/Berlin")
WEEK = Calendar(BERLIN, range(5), (public_holidays("DE"), {date(2026, 6, 10)}))


def at(text, zone=BERLIN):
    return datetime.fromisoformat(f"2026-{text}").replace(tzinfo=zone)


@pytest.mark.parametrize(
    ("start", "days", "due"),
    [
        ("03-02 09:00", 1, "03-03 09:00"),  # Monday
        ("03-06 15:00", 1, "03-09 15:00"),  # Friday to Monday
        ("03-05 15:00", 2, "03-09 15:00"),
        ("03-07 11:00", 1, "03-10 00:00"),  # Saturday: all of Monday
        ("03-06 00:00", 1, "03-07 00:00"),  # All of Friday, and not the weekend too
        ("03-06 18:00", 0.5, "03-09 06:00"),
        ("03-27 15:00", 1, "03-30 15:00"),  # Summer time begins
        ("10-23 15:00", 1, "10-26 15:00"),  # and ends
        ("04-02 10:00", 1, "04-07 10:00"),  # Good Friday and Easter Monday
        ("06-09 10:00", 1, "06-11 10:00"),  # The program's own day off
        ("01-05 09:00", 30, "02-16 09:00"),
    ],
)
def test_business_days(start, days, due):
    assert WEEK.add(at(start), timedelta(days=days)) == at(due)
    assert WEEK.between(at(start), at(due)) == timedelta(days=days)


def test_the_day_is_the_programs_not_the_servers():
    sunday_in_utc = at("03-01 20:00", UTC)
    auckland = Calendar(ZoneInfo("Pacific/Auckland"), range(5))
    assert auckland.add(sunday_in_utc, timedelta(days=1)) == at("03-02 20:00", UTC)


def test_a_week_from_sunday_to_thursday():
    assert Calendar(BERLIN, {6, 0, 1, 2, 3}).add(at("03-05 10:00"), timedelta(days=1)) == at("03-08 10:00")


def test_clock_hours_are_real_hours_across_a_change_of_time():
    assert ROUND_THE_CLOCK.add(at("03-29 00:00"), timedelta(hours=4)) == at("03-29 05:00")


@pytest.mark.parametrize(
    ("pauses", "due"),
    [
        ([], "03-04 09:00"),
        ([("03-02 10:00", "03-02 13:00")], "03-04 12:00"),
        ([("03-03 09:00", "03-07 12:00")], "03-10 00:00"),  # The answer came on a Saturday
        ([("03-02 10:00", "03-03 10:00"), ("03-04 12:00", "03-05 12:00")], "03-06 09:00"),
        ([("03-04 10:00", "03-20 10:00")], "03-04 09:00"),  # Asking late does not undo being late
        ([("02-20 10:00", "02-23 10:00")], "03-04 09:00"),
    ],
)
def test_pauses_move_the_deadline(pauses, due):
    spans = [(at(paused), at(resumed)) for paused, resumed in pauses]
    assert WEEK.due(at("03-02 09:00"), timedelta(days=2), spans) == at(due)


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 365 * 24), st.integers(1, 500), st.integers(1, 500))
def test_adding_in_two_steps_is_adding_once(offset, first, second):
    start = at("01-01 00:00", UTC) + timedelta(hours=offset)
    a, b = timedelta(hours=first), timedelta(hours=second)
    assert WEEK.add(WEEK.add(start, a), b) == WEEK.add(start, a + b)


@pytest.mark.parametrize(
    ("today", "order"), [(2, [1, 2, 3]), (8, [1, 2, 3]), (9, [2, 3, 1]), (23, [1, 2, 3]), (1, [3, 1, 2])]
)
def test_the_rota_turns_each_shift(today, order):
    assert rota_order([1, 2, 3], starts=date(2026, 3, 2), shift_days=7, today=date(2026, 3, today)) == order


@pytest.mark.parametrize(("moment", "step"), [("03-02 09:00", "03-02 09:00"), ("03-02 09:01", "03-02 10:00")])
def test_escalations_gather_on_the_hour(moment, step):
    assert next_step(at(moment), timedelta(hours=1)) == at(step)
