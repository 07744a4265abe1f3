from triage.findings.search.models import SearchEntry
from triage.workflows import duplicates, messages, verdicts


def test_the_queue_ranks_unless_it_is_sorted_and_leaves_an_empty_view(kiln, desk):
    body = kiln.finding(body="A <script>quokka</script>\u202e here.", severity="critical")
    title = kiln.finding("Quokka in the title", severity="low")
    assert desk.listed(q="quokka") == desk.listed(q="quokka", sort="relevance") == [title, body]
    assert desk.listed(q="quokka", sort="oldest") == [body, title]
    passage = "A &lt;script&gt;<mark>quokka</mark>&lt;/script&gt;⟦U+202E⟧ here."
    other = kiln.finding()
    for page in (
        desk.get("queue", q="quokka"),
        desk.get("queue", q="quokka", sort="oldest"),
        desk.post("bulk", filters={"q": "quokka"}, target="sheet", intent="reject", ids=body.pk),
        desk.get("reports", q="quokka"),
        desk.get("finding-merge-targets", other.pk, find="quokka"),
        desk.get("stack-search", other.pk, add="quokka"),
    ):
        assert passage in page.text
        assert "incomplete" not in page.text

    for finding in (body, title):
        verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="spam")
    assert passage in desk.get("stack-search", other.pk, add="quokka").text
    assert desk.listed(q="quokka", view="team") == [title, body]
    assert "Nothing in Team" in desk.get("queue", q="quokka", view="team").text
    SearchEntry.objects.update(waiting=True)
    assert all("incomplete" in desk.get(page, q="quokka").text for page in ("queue", "reports"))


def test_a_result_opens_at_the_report_that_matched(kiln, desk):
    finding, later = kiln.finding(), kiln.submit(body="Only this one has a quokka.")
    duplicates.merge(actor=kiln.lead, finding_id=later.finding_id, into_id=finding.pk)
    messages.note(actor=kiln.lead, finding_id=finding.pk, body="A wombat.")
    assert f"Text in {later}" in desk.get("queue", q="quokka").text
    opened = [
        desk.get("finding", finding.pk, q=text).context["report"] for text in ("quokka", "wombat", "no")
    ]
    assert opened == [later, finding.original, finding.original]


def test_the_api_keeps_its_order_and_reach_unless_asked(kiln):
    body, noted, title = kiln.finding(body="A quokka."), kiln.finding(), kiln.finding("Quokka")
    messages.note(actor=kiln.lead, finding_id=noted.pk, body="É quokka?")
    api = kiln.api(kiln.lead)

    def listed(path):
        rows, address = [], f"/api/v1/programs/kiln/{path}&limit=2"
        while address:
            page = api.get(address).json()
            rows, address = rows + page["results"], page["next"]
        return rows

    for path, key in (("findings", "id"), ("reports", "finding"), ("queue", "id")):
        assert [(row[key], "hit" in row) for row in listed(f"{path}/?q=quokka&sort=oldest")] == [
            (body.pk, False),
            (title.pk, False),
        ]
        ranked = listed(f"{path}/?q=quokka&sort=relevance&notes=true")
        assert ranked[0][key] == title.pk
        assert len(ranked) == 3
        assert listed(f"{path}/?q=quokka&sort=oldest&notes=true&passages=true")[1]["hit"] == {
            "where": "note",
            "report": noted.original_id,
            "message": noted.notes.get().pk,
            "passage": "É quokka?",
            "marks": [[2, 8]],
        }
        assert api.get(f"/api/v1/programs/kiln/{path}/?q=quokka&notes=maybe").status_code == 400
    SearchEntry.objects.update(waiting=True)
    assert api.get("/api/v1/programs/kiln/findings/?q=quokka")["Search-Incomplete"] == "true"
