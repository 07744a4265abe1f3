"""Removing a person from the raw deliveries."""

import json
import re
from collections.abc import Collection
from email.parser import BytesHeaderParser

from django.db.models import QuerySet

from triage.connectors.models import Delivery, Source
from triage.findings.change import Change
from triage.findings.models import Report, Reporter
from triage.programs.models import Program

ERASED = "[erased]"


def strays(program: Program) -> QuerySet[Delivery]:
    """Those that were read and became no report. Only their bytes say whose they are."""
    return Delivery.objects.filter(program=program, report=None).exclude(state=Delivery.State.WAITING)


def deliveries_erase(change: Change, *, reports: QuerySet[Report], identities: Collection[Reporter]) -> int:
    """Empty what they sent, and count it. A stray that only mentions them loses just the mention."""
    count = Delivery.objects.filter(report__in=reports).exclude(body=b"").update(body=b"")
    names = {name for identity in identities for name in (identity.handle, identity.email) if name}
    mention = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % _spellings(names), re.IGNORECASE)
    for stray in strays(change.program).exclude(body=b"").select_related("source").iterator(chunk_size=20):
        body, row = bytes(stray.body), Delivery.objects.filter(pk=stray.pk)
        if any(_sent_by(identity, stray.source, body) for identity in identities):
            count += row.update(body=b"", state=Delivery.State.IGNORED, reason="Erased on request.")
        elif mention.search(body):
            row.update(body=mention.sub(ERASED.encode(), body))
    return count


def _spellings(names: Collection[str]) -> bytes:
    """A pattern for any of them, as UTF-8 or with JSON's escapes."""
    forms = {form.encode() for name in names for form in (name, json.dumps(name)[1:-1])}
    return b"|".join(map(re.escape, sorted(forms, key=len, reverse=True)))


def _sent_by(identity: Reporter, source: Source, body: bytes) -> bool:
    """Mail from their address, or JSON, however broken, in which a whole value names them."""
    names = {identity.email, identity.handle if identity.platform == source.platform else ""} - {""}
    if source.kind == Source.Kind.EMAIL:
        headers = BytesHeaderParser().parsebytes(body)
        senders = " ".join(str(headers.get(name, "")) for name in ("From", "Reply-To")).casefold()
        return not set(re.split(r'[\s<>,;()"]+', senders)).isdisjoint(map(str.casefold, names))
    return bool(names and re.search(rb':\s*"(?:%b)"' % _spellings(names), body, re.IGNORECASE))
