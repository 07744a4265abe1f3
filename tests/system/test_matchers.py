from concurrent.futures import ThreadPoolExecutor

from tests.support.reports import STORY
from tests.support.streams import flood


def test_twenty_copies_at_once_on_three_matchers_make_one_finding(at_scale):
    at_scale.configure()
    at_scale.serve("--matchers", "3")
    at_scale.wait_for_workers()
    title, body = STORY
    copies = [row | {"title": title, "body": body} for row in flood(20, bugs=20)]
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(at_scale.deliver, copies)) == {202}, at_scale.log.read_text()
    at_scale.wait_until_routed(20)
    assert at_scale.query("SELECT report_count FROM findings_finding") == [(20,)]
