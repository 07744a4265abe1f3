from tests.support.reports import templated
from triage.findings.models import Finding
from triage.workflows.reclustering import recluster_advance

URL = "/api/v1/programs/kiln/"


def test_settings_change_one_at_a_time(kiln):
    kiln.copy(kiln.finding(), confirm=True)

    def patch(**body):
        return kiln.api(kiln.lead).patch(f"{URL}matching/", body, content_type="application/json")

    patch(threshold=0.97)
    shown = patch(automatic_links=False).json()
    assert (shown["threshold"], shown["automatic_links"], shown["total"]["confirmed"]) == (0.97, False, 1)
    assert patch(threshold=None).json()["threshold"] is None
    assert patch(threshold=2).status_code == patch(threshold="NaN").status_code == 400


def test_a_reclustering_is_previewed_and_applied(kiln):
    copy = kiln.copy(kiln.finding())
    kiln.configure(automatic_links=False)
    api = kiln.api(kiln.lead)
    run = f"{URL}matching/reclusters/{api.post(f'{URL}matching/reclusters/').json()['id']}/"
    assert api.post(f"{run}apply/").status_code == 409

    recluster_advance(kiln.program.pk, seconds=60)
    [move] = api.get(f"{run}moves/").json()["results"]
    assert (move["report"], move["other"], move["state"]) == (copy.pk, None, "planned")

    api.post(f"{run}apply/")
    recluster_advance(kiln.program.pk, seconds=60)
    assert (api.get(run).json()["state"], Finding.objects.count()) == ("applied", 2)


def test_two_reports_are_compared(kiln):
    a, b = (kiln.submit(*templated(route, "term")) for route in ("/cabins/search", "/help/ask"))
    shown = kiln.api(kiln.viewer).get(f"{URL}reports/{a.pk}/compare/{b.pk}/").json()
    assert [fact["value"] for fact in shown["only_b"]] == ["/help/ask"]
