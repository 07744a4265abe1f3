from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.support.road import accept_and_pay
from tests.support.streams import flood

REPORTS, BUGS = 40, 8


def test_signed_webhooks_are_grouped_routed_accepted_and_paid(site, browser):
    links = site.configure()
    site.serve("--matchers", "2")
    rows = flood(REPORTS, bugs=BUGS)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(site.deliver, reversed(rows))) == {202}
    site.wait_until_routed(REPORTS)

    findings = defaultdict(list)
    for line in site.export():
        findings[line["finding"]].append(line)
    assert [len({line["body"] for line in lines}) for lines in findings.values()] == [1] * BUGS
    originals = [line for lines in findings.values() for line in lines if line["original"]]
    assert {line["external_id"] for line in originals} == {row["id"] for row in rows[:BUGS]}
    assert {line["assignee"] for line in originals} == {"first-reviewer", "second-reviewer"}

    chosen = originals[0]["finding"]
    everyone = [int(line["reference"].removeprefix("R-")) for line in findings[chosen]]
    site.api("lead").post(f"findings/{chosen}/confirm/", json={"reports": everyone}).raise_for_status()
    accept_and_pay(browser, site, links, chosen).context.close()

    [award] = site.api("finance").get("awards/").json()["results"]
    assert (award["reporter"], award["amount"], award["state"]) == (
        originals[0]["reporter"],
        "10000.00",
        "paid",
    )
    assert "Traceback" not in site.log.read_text()
