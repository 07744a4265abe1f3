from datetime import timedelta

import time_machine
from django.utils import timezone

URL = "/api/v1/programs/kiln/"


def test_calls_past_the_rate_get_429_until_retry_after_whichever_token_they_use(kiln, settings):
    settings.BOUNTY_API_RATE = 3
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert [kiln.api(kiln.lead).get(URL).status_code for _ in range(4)] == [200, 200, 200, 429]
        assert kiln.api(kiln.viewer).get(URL).status_code == 200
        clock.shift(timedelta(seconds=45))
        assert kiln.api(kiln.lead).get(URL)["Retry-After"] == "15"
        clock.shift(timedelta(seconds=15))
        assert kiln.api(kiln.lead).get(URL).status_code == 200


def test_calls_without_a_good_token_are_counted_by_address_and_cost_members_nothing(kiln, client, settings):
    settings.BOUNTY_API_RATE = 2
    answers = [client.get(URL, headers={"Authorization": value}) for value in ("", "Bearer a", "Bearer b")]
    assert [(each.status_code, "Retry-After" in each) for each in answers] == [
        (401, False),
        (401, False),
        (429, True),
    ]
    assert client.get(URL, REMOTE_ADDR="192.0.2.1").status_code == 401
    assert kiln.api(kiln.lead).get(URL).status_code == 200


def test_a_rate_of_zero_is_no_limit(kiln, settings):
    settings.BOUNTY_API_RATE = 0
    assert kiln.api(kiln.lead).get(URL).status_code == 200
