import gzip
import io
from datetime import UTC, datetime

import pytest

from tests.support.fakes.server import HANG, Reply, Sink
from triage.connectors.http import client
from triage.connectors.http.client import Http
from triage.connectors.http.errors import Refused, Throttled, Unavailable


@pytest.fixture
def home(serve):
    return serve(Sink)


@pytest.fixture
def http(home):
    return Http(home.url, credentials={"Authorization": "Bearer hunter2"})


def redirect(url):
    return Reply(status=302, headers={"Location": url})


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_unless_allowed(home, settings, host):
    settings.BOUNTY_ALLOWED_NETWORKS = []
    with pytest.raises(Refused, match="private address"):
        Http(f"http://{host}:{home.port}").get("/")
    assert home.requests == []


def test_credentials_follow_a_redirect_at_home(home, http):
    home.once(redirect("/there"))
    assert http.get("/here", {"a[]": "b c"}).body == b"ok"
    assert home.requests[0].query == {"a[]": "b c"}
    assert [request.headers["authorization"] for request in home.requests] == ["Bearer hunter2"] * 2


def test_a_call_never_leaves_its_host(serve, home, http):
    away = serve(Sink)
    home.once(redirect(away.url))
    home.once(redirect("/again"), "POST")
    for call in (
        lambda: http.get("/"),
        lambda: http.follow(f"{away.url}/2"),
        lambda: http.follow(f"//127.0.0.1:{away.port}"),
    ):
        with pytest.raises(Refused, match="another host"):
            call()
    with pytest.raises(Refused, match="302"):
        http.send("POST", "/", {})
    assert away.requests == []


def test_a_download_leaves_its_credentials_behind_for_good(serve, home, http):
    away = serve(Sink)
    home.once(redirect(away.url))
    away.once(redirect(f"{home.url}/secrets"))
    sink = io.BytesIO()
    http.download("/file", sink)
    assert sink.getvalue() == b"ok"
    assert ["authorization" in request.headers for request in home.requests + away.requests] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "link", ["ftp://127.0.0.1/", "http://me:pw@127.0.0.1/", "http://[", "http://127.0.0.1:99999"]
)
def test_a_link_that_is_no_plain_web_address_is_refused(http, link):
    with pytest.raises(Refused):
        http.download(link, io.BytesIO())


def test_redirects_end(home, http):
    for _ in range(9):
        home.once(redirect("/"))
    with pytest.raises(Refused, match="more than 5 times"):
        http.get("/")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"x" * 20_001),
        Reply(iter([b"x" * 15_000] * 2)),
        Reply(gzip.compress(bytes(10_000_000)), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_an_answer_has_a_size_limit(home, http, settings, reply):
    settings.BOUNTY_MAX_ANSWER_BYTES = 20_000
    home.once(reply)
    with pytest.raises(Refused, match="more than 20,000 bytes"):
        http.get("/")


def test_a_compressed_answer_is_unpacked(home, http):
    home.once(Reply(gzip.compress(b"[1]"), headers={"Content-Encoding": "gzip"}))
    assert http.get("/").json() == [1]


def test_silence_and_a_trickle_both_time_out(home, http, settings):
    def trickle():
        while not home.closing.wait(0.02):
            yield b" "

    settings.BOUNTY_HTTP_SECONDS = 0.2
    for fault in (HANG, Reply(trickle())):
        home.once(fault)
        with pytest.raises(Unavailable, match=r"in 0\.2 seconds"):
            http.get("/")


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "7"}, 7),
        (429, {"Retry-After": "Mon, 02 Mar 2026 09:02:00 GMT"}, 120),
        (429, {"Retry-After": "soon"}, 60),
        (429, {"Retry-After": "9" * 400}, 6 * 3600),
        (429, {}, 60),
        (429, {"x-ratelimit-remaining": "0"}, 60),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1772442300"}, 300),
        (503, {"Retry-After": "3"}, 3),
    ],
)
def test_a_request_to_wait_is_understood(home, http, time_machine, status, headers, seconds):
    time_machine.move_to(datetime(2026, 3, 2, 9, tzinfo=UTC), tick=False)
    home.once(Reply(status=status, headers=headers))
    with pytest.raises(Throttled) as caught:
        http.get("/")
    assert caught.value.seconds == seconds


def test_an_error_gives_the_cause_but_no_credential(home, http):
    home.once(Reply({"message": "hunter2 has expired"}, 401))
    with pytest.raises(Refused) as caught:
        http.get("/")
    assert str(caught.value) == "127.0.0.1 answered 401: … has expired. Check the credentials."


def test_a_dry_run_notes_writes_and_sends_none(home):
    http = Http(home.url)
    http.dry_run = True
    http.send("PUT", "/state", {"to": "café"})
    assert (http.transcript, home.requests) == (['PUT /state\n{\n  "to": "café"\n}'], [])


def test_the_certificate_must_be_trusted_and_name_the_host(serve, certificate, monkeypatch):
    serving, trusting = certificate
    port = serve(Sink, tls=serving).port
    with pytest.raises(Unavailable, match="certificate"):
        Http(f"https://localhost:{port}").get("/")
    monkeypatch.setattr(client, "tls", lambda: trusting)
    assert Http(f"https://localhost:{port}").get("/").body == b"ok"
    with pytest.raises(Unavailable, match="certificate"):
        Http(f"https://127.0.0.1:{port}").get("/")
