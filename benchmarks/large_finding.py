"""What approving costs the web server, in the database that Django is set up for."""

import json
import time
from collections.abc import Callable
from typing import Any

from django.db import connection, transaction
from django.test import override_settings

from tests.support.cast import Cast
from tests.support.money import Bank
from triage.common.amounts import plain
from triage.payouts.models import Award
from triage.workflows import duplicates

WAITING = 20
"""Unchecked links, each of which would share the money and so has to be warned of."""
PAGES, API = "/p/kiln/awards", "/api/v1/programs/kiln/awards"


def _fill(cast: Cast, reporters: int) -> list[int]:
    """Returns the reports that wait."""
    bank = Bank(cast)
    cast.configure(duplicate_policy="window")
    first = cast.submit()
    copies = [cast.store(first.title, first.body).pk for _ in range(reporters - 1 + WAITING)]
    cast.match()
    duplicates.confirm(actor=cast.reviewer, finding_id=first.finding_id, report_ids=copies[WAITING:])
    bank.accept(first.finding)
    return copies[:WAITING]


def _cost(send: Callable[[], Any], approves: int) -> tuple[float, int]:
    """CPU seconds and queries. It is rolled back, so that each measure starts from the same awards."""
    queries = []

    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        queries.append(None)
        return execute(*arguments)

    with transaction.atomic():
        with connection.execute_wrapper(count):
            started = time.process_time()
            send()
            seconds = time.process_time() - started
        if (approved := Award.objects.filter(state=Award.State.APPROVED).count()) != approves:
            raise SystemExit(f"{approved} awards were approved, not {approves}.")
        transaction.set_rollback(True)
    return seconds, len(queries)


@override_settings(ALLOWED_HOSTS=["testserver"], BOUNTY_API_RATE=0)
def costs(reporters: int) -> str:
    cast = Cast("kiln")
    overridden = "".join(f":{pk}" for pk in _fill(cast, reporters))
    pages, api = cast.client(cast.finance), cast.api(cast.finance)
    seen = {award.pk: plain(award.amount, "USD") for award in Award.objects.order_by("pk")}
    hundred = list(seen)[:100]

    def on_the_page(ids: list[int]) -> None:
        pages.post(f"{PAGES}/approve/", {"awards": [f"{pk}:{seen[pk]}{overridden}" for pk in ids]})

    def in_the_api() -> None:
        body = {"awards": [{"id": pk, "amount": seen[pk]} for pk in hundred]}
        api.post(f"{API}/approve/", body, content_type="application/json")

    pages.get(f"{PAGES}/approve/?all=1")  # The first request loads the views and templates.
    measures = {
        "100 one at a time, API": (lambda: [api.post(f"{API}/{pk}/approve/") for pk in hundred], 100),
        "100 at once, API": (in_the_api, 100),
        "100 at once, page": (lambda: on_the_page(hundred), 100),
        "The page that asks first": (lambda: pages.get(f"{PAGES}/approve/?all=1"), 0),
    }
    if reporters > len(hundred):
        measures["All at once, page"] = (lambda: on_the_page(list(seen)), reporters)
    return json.dumps({name: _cost(*measure) for name, measure in measures.items()})
