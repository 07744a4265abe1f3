from tests.support.reports import STORY
from triage.findings.models import Finding
from triage.workflows import tasks

URL = "/p/kiln/settings/matching/"


def test_a_lead_sets_the_threshold_and_turns_links_off(kiln):
    client = kiln.client(kiln.lead)
    assert "greater than or equal to 0.5" in client.post(URL, {"threshold": "0.1"}).text
    assert client.post(URL, {"threshold": "0.97"}).status_code == 302
    kiln.program.refresh_from_db()
    assert (kiln.program.link_threshold, kiln.program.automatic_links) == (0.97, False)


def test_a_lead_previews_a_reclustering_and_applies_it(kiln):
    kiln.configure(automatic_links=False)
    for _ in range(2):
        kiln.submit("<script>alert(1)</script>", STORY[1])
    kiln.configure(automatic_links=True)
    client = kiln.client(kiln.lead)

    page = client.post(f"{URL}recluster/").url
    assert "matched 0 of 2" in client.get(page).text
    tasks.recluster(kiln.program.pk)
    preview = client.get(page).text
    assert "1 of the 2 reports" in preview
    assert "&lt;script&gt;alert(1)" in preview

    client.post(f"{page}apply/")
    while "so far" in client.get(page).text:
        tasks.recluster(kiln.program.pk)
    assert "Moves made: 1." in client.get(page).text
    assert Finding.objects.live().count() == 1
