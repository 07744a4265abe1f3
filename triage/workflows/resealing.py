"""Encrypting a program's secrets under the current key, so that an old one can be given up."""

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db.models import Model, QuerySet

from triage.findings.change import Change
from triage.payouts.models import Payee, PayeeLink, Payment
from triage.programs.sealing import Unsealable, seal, unseal

AUTHENTICATOR_SECRETS = ("secret", "seed")


def secrets_reseal(change: Change) -> None:
    if not settings.SECRET_KEY_FALLBACKS:
        return
    program = change.program
    _reseal_column(program.sources.all(), "sealed_credentials")
    _reseal_column(program.channels.all(), "sealed_credentials")
    links = PayeeLink.objects.filter(reporter__program=program)
    for column in ("sealed_details", "sealed_released"):
        _reseal_column(Payee.objects.filter(pk__in=links.values("payee")), column)
    _reseal_column(Payment.objects.within(program), "sealed_details")
    authenticators = Authenticator.objects.filter(user__in=program.memberships.values("user"))
    for row in authenticators.select_for_update():
        row.data |= {name: _resealed(row.data[name]) for name in AUTHENTICATOR_SECRETS if name in row.data}
        row.save(update_fields=["data"])


def _reseal_column(rows: QuerySet[Model], column: str) -> None:
    for pk, sealed in list(rows.exclude(**{column: ""}).values_list("pk", column)):
        rows.filter(pk=pk, **{column: sealed}).update(**{column: _resealed(sealed)})


def _resealed(sealed: str) -> str:
    """What is under a lost key is left as it is, in case that key is found."""
    try:
        return seal(unseal(sealed))
    except Unsealable:
        return sealed
