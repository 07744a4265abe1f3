"""Payees' details are encrypted in the database."""

from unittest.mock import patch

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

from triage.common.errors import Conflict
from triage.payouts.models import Payee
from triage.programs.sealing import unseal
from triage.workflows.payouts import paying

pytestmark = pytest.mark.postgres

ADA = {"name": "Ada Finch", "email": "ada@example.com", "iban": "DE89370400440532013000", "country": "DE"}


def stored():
    return repr(list(Payee.objects.values()))


def test_the_database_holds_none_of_them_and_finance_still_finds_them(kiln, bank):
    ada, other = bank.payee(bank.approved(), **ADA), bank.payee(bank.approved())
    assert [value for value in ADA.values() if repr(value) in stored()] == []

    page = kiln.client(kiln.finance).get(reverse("payees", args=["kiln"]), {"q": "FINCH"}).text
    assert (ada.reporter.handle in page, other.reporter.handle in page) == (True, False)
    answer = kiln.api(kiln.finance).get(f"/api/v1/programs/kiln/reporters/{ada.reporter_id}/payee/").json()
    assert answer.items() >= ADA.items()


def test_details_are_decrypted_once_and_follow_a_change(db):
    payee = Payee.objects.create(**ADA)
    with patch("triage.payouts.models.payees.unseal", wraps=unseal) as decrypt:
        assert (Payee.objects.named("finch"), decrypt.call_count) == ([payee.pk], 1)

    assert payee.name == "Ada Finch"
    Payee.objects.update(sealed_details=Payee(name="Ada Wren").sealed_details)
    payee.refresh_from_db()
    assert (payee.name, payee.iban) == ("Ada Wren", "")


def test_under_a_lost_key_no_file_is_written_and_they_can_be_entered_again(kiln, bank, settings):
    award = bank.payee(bank.approved(), **ADA)
    batch = paying.create_batch(**bank.finance, provider="paypal")
    paying.export_batch(**bank.finance, batch_id=batch.pk)
    settings.SECRET_KEY = "another key"

    with pytest.raises(Conflict, match="another secret key"):
        paying.export_batch(**bank.finance, batch_id=batch.pk, again=True)
    page = kiln.client(kiln.finance).get(reverse("payee", args=["kiln", award.reporter_id]))
    assert "BOUNTY_OLD_SECRET_KEYS" in page.text

    bank.payee(award, **ADA)
    assert (Payee.objects.get().personal, Payee.objects.get().held) == (ADA, True)


def test_an_old_key_can_be_given_up_after_configure(kiln, bank, settings):
    bank.payee(bank.approved(), **ADA)
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another key"
    kiln.configure()
    settings.SECRET_KEY_FALLBACKS = []
    assert Payee.objects.get().personal == ADA


def test_an_upgrade_encrypts_those_on_file(transactional_db):
    executor = MigrationExecutor(connection)
    earlier = executor.migrate([("payouts", "0004_late_payments")])
    earlier.apps.get_model("payouts", "Payee").objects.create(**ADA)

    MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())

    assert Payee.objects.get().personal == ADA
    assert "Ada Finch" not in stored()
