"""Erasing a reporter's personal data. Reports, awards and the ledger stay, under a pseudonym."""

import re
from collections import Counter
from functools import partial

from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from triage.connectors.erasing import ERASED, deliveries_erase, strays
from triage.connectors.outbox.models import Job
from triage.disclosure.models import Credit
from triage.evidence.models import Check, Signal
from triage.findings.change import Change
from triage.findings.models import Attachment, Finding, IndexEntry, Match, Message, Report, Reporter, Revision
from triage.findings.search.index import reports_index
from triage.payouts.payees import payee_erase
from triage.workflows.transaction import begin


def erase(*, reporter: Reporter, with_text: bool = False, dry_run: bool = False) -> Counter[str]:
    """Erase a person and the identities linked to them, and count what went.

    `with_text` also removes what they wrote and attached, for when that is personal too.
    """
    with transaction.atomic():
        with begin(reporter.program_id) as change:
            counts = _erase(change, reporter.person_id, with_text)
        transaction.set_rollback(dry_run)
    return +counts


def _erase(change: Change, person_id: int, with_text: bool) -> Counter[str]:
    identities = list(Reporter.objects.filter(Q(pk=person_id) | Q(same_as=person_id)))
    theirs = Report.objects.filter(Q(reporter__in=identities) | Q(collaborators__reporter__in=identities))
    reports = Report.objects.filter(pk__in=theirs.values("pk"))
    findings = Finding.objects.filter(pk__in=reports.values("finding"))
    messages = Message.objects.filter(Q(report__in=reports) | Q(finding__in=findings))
    counts = Counter(identities=len(identities))

    names = {name for identity in identities for name in (identity.handle, identity.email) if name}
    alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    scrub = partial(_scrub, re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.IGNORECASE))
    if with_text:
        counts += _remove_text(reports.filter(reporter__in=identities))
    counts["mentions in text"] = (
        scrub(reports, "title", "body")
        + scrub(Revision.objects.filter(report__in=reports), "title", "body")
        + scrub(messages, "body", "author_name")
        + scrub(Attachment.objects.filter(report__in=reports), "name")
        + scrub(Finding.objects.filter(Q(pk__in=findings) | Q(merged_into__in=findings)), "title")
    )
    messages.filter(kind=Message.Kind.INBOUND, report__in=reports).update(author_name="")
    counts["raw deliveries"] = deliveries_erase(change, reports=reports, identities=identities)
    counts["mentions in text"] += scrub(strays(change.program), "reason")
    counts["advisory credits"] = Credit.objects.filter(reporter__in=identities).delete()[0]
    Job.objects.filter(report__in=reports).update(transcript="", note="")
    Match.objects.filter(Q(report__in=reports) | Q(other__in=reports)).update(evidence={})
    for quoting in (Check, Signal):
        quoting.objects.filter(report__in=reports).delete()
    # The matcher makes features again from the text when it finds them stale.
    IndexEntry.objects.filter(report__in=reports).update(features=b"", features_version="")

    for identity in identities:
        payee_erase(change, reporter=identity)
        identity.handle, identity.email, identity.erased_at = f"erased-{identity.pk}", "", timezone.now()
        identity.save()
    reports_index(reports)
    change.record("reporter.erased", reporter=person_id, with_text=with_text)
    return counts


def _scrub(names: re.Pattern[str], rows: QuerySet[Model], *fields: str) -> int:
    total = 0
    for pk, *texts in list(rows.values_list("pk", *fields)):
        cleaned, found = zip(*(names.subn(ERASED, text) for text in texts), strict=True)
        if any(found):
            rows.model._base_manager.filter(pk=pk).update(**dict(zip(fields, cleaned, strict=True)))
            total += sum(found)
    return total


def _remove_text(reports: QuerySet[Report]) -> Counter[str]:
    attachments = Attachment.objects.filter(report__in=reports)
    for attachment in attachments:
        transaction.on_commit(partial(attachment.file.storage.delete, attachment.file.name))
    Revision.objects.filter(report__in=reports).delete()
    Message.objects.filter(report__in=reports, kind=Message.Kind.INBOUND).update(body=ERASED)
    return Counter({"attachments": attachments.delete()[0], "report texts": reports.update(body=ERASED)})
