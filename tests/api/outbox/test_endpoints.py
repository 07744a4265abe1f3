import pytest

from tests.support.fakes.hackerone import FakeHackerOne
from tests.support.fakes.server import Reply, Sink
from triage.workflows import verdicts

pytestmark = pytest.mark.postgres


@pytest.fixture
def call(wired):
    client = wired.cast.api(wired.lead)

    def call(method, path, body=None):
        send = getattr(client, method)
        return send(f"/api/v1/programs/kiln/{path}", body or {}, content_type="application/json")

    return call


def test_a_source_is_tested_backfilled_and_written_to(wired, call):
    fake = wired.source(FakeHackerOne)
    source = f"sources/{fake.source.pk}"
    assert call("post", f"{source}/test/").json() == {"detail": "The token can read kiln on HackerOne."}
    assert call("patch", f"{source}/sync/", {"write_back": "maybe"}).status_code == 400
    assert call("patch", f"{source}/sync/", {"write_back": "on"}).json()["poll_seconds"] == 120
    assert call("post", f"{source}/backfill/").json()["backfill"] == "pending"
    report = wired.arrive(fake)
    assert call("get", f"{source}/sync/").json()["backfill"] == "done"

    verdicts.reject(actor=wired.lead, finding_id=report.finding_id, state="spam")
    fake.once(Reply(status=403), "POST")
    wired.later(40)
    [job] = call("get", "outbox/", {"state": "failed"}).json()["results"]
    assert (job["kind"], job["report"], job["destination"], job["can_retry"]) == (
        "state",
        report.pk,
        "hackerone",
        True,
    )
    assert call("post", "outbox/retry-all/").json() == {"retried": 1, "left": 0}
    wired.later(1)
    assert fake.state_of(report.external_id) == "spam"
    assert call("post", f"outbox/{job['id']}/discard/").status_code == 409


def test_a_channel_is_managed(call, serve):
    endpoint = serve(Sink)
    made = call(
        "post", "channels/", {"name": "tools", "kind": "webhook", "values": {"url": endpoint.url}}
    ).json()
    channel = f"channels/{made['id']}/"
    assert made["secret"].startswith("whsec_")
    assert call("post", f"{channel}rotate/").json()["secret"] != made["secret"]
    assert call("post", f"{channel}test/").status_code == 200
    assert call("patch", channel, {"active": False}).json() == {
        "id": made["id"],
        "name": "tools",
        "kind": "webhook",
        "active": False,
        "settings": {},
    }
    for values in ({"\0\ud800": "x"}, {"url": ""}, {"secret": "short"}, {"previous_until": "1"}):
        assert call("patch", channel, {"values": values}).status_code == 400
    assert call("post", "channels/", {"name": "tools", "kind": "owners"}).status_code == 409
    assert call("delete", channel).status_code == 204
