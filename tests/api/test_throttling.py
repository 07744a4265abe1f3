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


def test_a_rate_of_zero_is_no_limit(kiln, settings):
    settings.BOUNTY_API_RATE = 0
    assert kiln.api(kiln.lead).get(URL).status_code == 200
