from datetime import UTC, datetime

import pytest

from triage.common.dates import Dates, zone_named
from triage.common.errors import BadInput

MOMENT = datetime(2026, 3, 25, 21, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-25T21:15:00.000Z",
        "2026-03-25 21:15:00 UTC",
        "2026-03-25 22:15:00 +0100",
        "2026/3/25 21:15",
        "25/03/2026 21:15",
        "3/25/26 9:15 PM",
        "25.03.2026, 22:15 CET",
        "25-Mar-26 21:15",
        "Wed, 25 Mar 2026 14:15:00 -0700 (PDT)",
        "March 25th, 2026 at 10:15 pm GMT+1",
        "1774473300",
        "1774473300000",
        "46106.8854166667",
    ],
)
def test_spellings(text):
    assert Dates().read(text) == MOMENT


@pytest.mark.parametrize(
    "text",
    [
        "03/04/2026",
        "March 2026",
        "25 March",
        "2026",
        "12:30",
        "31/02/2026",
        "0",
        "yesterday",
        "2026-03-25 9:00 IST",
    ],
)
def test_what_would_take_a_guess_is_refused(text):
    with pytest.raises(BadInput, match=text):
        Dates().read(text)


def test_a_file_that_mixes_both_orders_settles_nothing():
    dates = Dates()
    dates.learn("25/03/2026")
    assert dates.read("03/04/2026").month == 4
    dates.learn("03/25/2026")
    with pytest.raises(BadInput, match="--date-order"):
        dates.read("03/04/2026")


def test_a_time_with_no_zone():
    assumed, told = Dates(), Dates(zone=zone_named("Asia/Tokyo"))
    assert assumed.read("2026-03-25 21:15") == told.read("2026-03-26 06:15") == MOMENT
    assert (assumed.assumed_utc, told.assumed_utc) == (True, False)


@pytest.mark.parametrize("text", ["26-03-02", "25-03-26 09:15", "26/03/02", "26.03.02"])
def test_a_short_year_that_could_come_first_is_not_guessed(text):
    with pytest.raises(BadInput, match="could start or end with its year"):
        Dates().read(text)
    assert Dates(order="dmy").read(text).month == 3
