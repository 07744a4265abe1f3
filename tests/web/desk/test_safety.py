"""Every page of the desk, full of hostile text, in a real browser."""

from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.base import ContentFile
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.cast import START, unique_text
from triage.findings.reports import attachment_add
from triage.workflows import messages, saved_views, verdicts
from triage.workflows.change import begin

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("transactional_db")]

# Whatever these load has "pwn" in its address, and they name only the test server.
SHORT = """"'><img src=/pwn onerror=pwn=1>"""
LINE = SHORT + """</textarea></title><script>pwn=1</script><i hx-get="/pwn" hx-trigger="load">"""
BODY = f"""{LINE}

![image](/pwn.png) [link](javascript:pwn=1) <iframe src="/pwn"></iframe> <svg onload="pwn=1">
<link rel="stylesheet" href="/pwn.css"><style>*{{background:url(/pwn)}}</style><base href="/pwn/">
<meta http-equiv="refresh" content="0;url=/pwn"> {{{{ 7*7 }}}} GET /v1/teams/members

```html"><script>pwn=1</script>
{LINE}
```

```python
def check(owner_id): return "yes"  # 1
```

| a | {SHORT} |
|---|---|
| 1 | 2 |

{unique_text("hostile")}"""
ACTIVE = "main :is(script, iframe, style, base, link:not([href^='/static/']), [href^='javascript:'])"


@pytest.fixture
def screens(kiln):
    """Addresses, each with the keys that open its dialogs."""
    claims = dict.fromkeys(("weakness", "asset", "cvss_vector", "reporter", "external_id"), LINE)
    claims |= {"url": "javascript:pwn=1", "severity": "high"}
    report = kiln.submit(LINE, BODY, **claims)
    kiln.submit(LINE, f"{BODY}\n{SHORT}", updated_at=START + timedelta(days=1), **claims)
    finding = report.finding
    copy = kiln.copy(finding, reporter=SHORT)
    verdicts.describe(actor=kiln.lead, finding_id=finding.pk, tags=[SHORT])
    verdicts.assign(actor=kiln.lead, finding_id=finding.pk, username="lead", reason=LINE)
    messages.note(actor=kiln.lead, finding_id=finding.pk, body=BODY)
    messages.reply(actor=kiln.lead, report_id=report.pk, body=BODY)
    saved_views.save(actor=kiln.lead, program_id=kiln.program.pk, name=SHORT, query=LINE)
    with begin(kiln.program.pk) as change:
        attachment_add(change, report=report, name=f"{LINE}.png", content=ContentFile(BODY.encode()))
        messages.hear(change, report=report, body=BODY, external_id="1", at=timezone.now(), author_name=LINE)
    return {
        f"findings/{finding.pk}/?q={SHORT}&view=all": [*"aremg?", "xm"],
        f"reports/{report.pk}/?show=raw": [],
        f"reports/{report.pk}/?show=revisions": [],
        f"reports/{copy.pk}/beside/{report.pk}/": [],
        f"stacks/{finding.pk}/": ["va", *"rido"],
        "reports/": [],
    }


def visit(page, screens):
    """Stop at each page, and at each dialog that it has."""
    for address, dialogs in screens.items():
        page.goto(f"/p/kiln/{address}")
        yield address
        for keys in dialogs:
            for key in keys:
                page.keyboard.press(key)
            expect(page.locator("dialog[open]")).to_be_visible()
            yield f"{address} {keys}"
            page.keyboard.press("Escape")


def test_live_payloads_run_nothing_and_request_nothing_even_with_the_policy_off(kiln, page_as, screens):
    page, requested = page_as(kiln.lead, bypass_csp=True), []
    page.on("request", lambda request: requested.append(request.url.split("?")[0]))
    for screen in visit(page, screens):
        assert SHORT in page.locator("main").inner_text(), screen
        assert page.evaluate("window.pwn") is None, screen
        assert not page.locator(ACTIVE).count(), screen
    assert requested
    assert [url for url in requested if "pwn" in url] == []


def test_the_policy_blocks_inline_script_and_no_page_breaks_it(kiln, page_as, screens):
    page, blocked = page_as(kiln.lead), []
    page.expose_function("blocked", lambda directive: blocked.append(directive))
    page.add_init_script("addEventListener('securitypolicyviolation', (e) => blocked(e.violatedDirective))")
    assert len(list(visit(page, screens))) > len(screens)
    assert blocked == []
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'pwn=1'}))")
    assert page.evaluate("window.pwn") is None


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(kiln, page_as, screens, scheme):
    page = page_as(kiln.lead, color_scheme=scheme)
    # The themes differ in nothing but colour.
    options = {"resultTypes": ["violations"]} | ({"runOnly": ["color-contrast"]} if scheme == "dark" else {})
    serious = [
        (screen, violation["id"], [node["html"][:120] for node in violation["nodes"]])
        for screen in visit(page, screens)
        for violation in Axe().run(page, options=options).response["violations"]
        if violation["impact"] in {"serious", "critical"}
    ]
    assert serious == []
