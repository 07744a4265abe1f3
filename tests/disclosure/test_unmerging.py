"""Taking a merge apart lifts the embargo that it brought, unless that would show words written under it."""

import pytest
from django.urls import reverse

from triage.findings.models import Finding, Merge
from triage.workflows import duplicates, embargoes, messages, verdicts
from triage.workflows.undo import remains

SECRET = "zanzibar"
WORDS = {
    "a reason": lambda who, pk, report: verdicts.decide(
        actor=who, finding_id=pk, state="accepted", severity="high", reason=SECRET
    ),
    "a typed reply": lambda who, pk, report: verdicts.decide(
        actor=who, finding_id=pk, state="informative", message=SECRET
    ),
    "a reply": lambda who, pk, report: messages.reply(actor=who, report_id=report, body=SECRET),
    "a note": lambda who, pk, report: messages.note(actor=who, finding_id=pk, body=SECRET),
    "a title": lambda who, pk, report: verdicts.describe(actor=who, finding_id=pk, title=SECRET),
    "a hand-over": lambda who, pk, report: verdicts.assign(
        actor=who, finding_id=pk, username="lead", reason=SECRET
    ),
    "a withdrawal": lambda who, pk, report: verdicts.dispose(
        actor=who, report_id=report, disposition="withdrawn", reason=SECRET
    ),
}


def seen_outside(kiln, finding):
    api, client = kiln.api(kiln.app_reviewer), kiln.client(kiln.app_reviewer)
    paths = ("findings", "events", f"findings/{finding.pk}", f"reports/{finding.original_id}")
    texts = [api.get(f"/api/v1/programs/kiln/{path}/").text for path in paths]
    return " ".join([*texts, client.get(reverse("finding", args=["kiln", finding.pk])).text])


@pytest.fixture
def pair(kiln):
    public, secret = kiln.finding(), kiln.finding(cwe=89)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    return public, secret


@pytest.mark.parametrize("direction", [1, -1], ids=["into the secret", "into the public"])
@pytest.mark.parametrize("words", WORDS)
def test_what_was_written_while_they_were_one_stays_hidden(kiln, pair, words, direction):
    public, (source, target) = pair[0], pair[::direction]
    duplicates.merge(actor=kiln.lead, finding_id=source.pk, into_id=target.pk, reason=SECRET)
    WORDS[words](kiln.lead, target.pk, public.original_id)
    change = duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)
    assert SECRET not in seen_outside(kiln, public)
    public.refresh_from_db()
    assert (f"{public} stays under the embargo" in " ".join(remains(change))) == public.embargoed


def test_an_embargoed_verdict_leaves_no_trace_on_the_finding_that_inherited_it(kiln, pair):
    public, secret = pair
    WORDS["a reason"](kiln.lead, secret.pk, None)
    duplicates.merge(actor=kiln.lead, finding_id=secret.pk, into_id=public.pk, reason=SECRET)
    duplicates.unmerge(actor=kiln.lead, merge_id=Merge.objects.get().pk)

    assert Finding.objects.values_list("embargoed", "state", "cwe").get(pk=public.pk) == (False, "new", None)
    seen = seen_outside(kiln, public)
    assert public.title in seen
    assert (SECRET in seen, "finding.state_changed" in seen) == (False, False)
