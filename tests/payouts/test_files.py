import csv
from types import SimpleNamespace

import pytest

from triage.common.errors import Conflict
from triage.payouts.files import payment_file
from triage.payouts.models import Payee, Terms
from triage.programs.models import Program
from triage.workflows.payouts import paying

IBAN = "DE89370400440532013000"
BY_EMAIL = ["recipientEmail", "name", "paymentReference", "amount", "targetCurrency", "type"]
BY_IBAN = ["IBAN", "name", "recipientEmail", "paymentReference", "amount", "targetCurrency"]


def written(provider, columns=(), **details):
    payee = Payee(**{"name": "Finch", "email": "finch@example.com", "iban": IBAN} | details)
    terms = Terms(program=Program(name="Kiln"), currency="USD", wise_columns=list(columns))
    text = payment_file(provider, terms, [SimpleNamespace(reference="B1-A2", amount=1_500_55, payee=payee)])
    return list(csv.reader(text.splitlines()))


@pytest.mark.parametrize(
    ("columns", "own", "other"), [(BY_EMAIL, "wise", "wise_iban"), (BY_IBAN, "wise_iban", "wise")]
)
def test_a_wise_header_is_used_for_its_own_template_only(columns, own, other):
    assert written(own, columns)[0] == columns
    assert written(other, columns) == written(other)
    assert {IBAN, "Finch", "1500.55", "USD", "B1-A2"} <= set(written("wise_iban", columns)[1])
    assert {"finch@example.com", "1500.55", "USD", "B1-A2"} <= set(written("wise", columns)[1])
    assert IBAN not in written("wise", columns)[1]


@pytest.mark.parametrize(
    ("provider", "columns", "lost"),
    [
        *(
            ("wise", BY_EMAIL, name)
            for name in ("recipientEmail", "paymentReference", "amount", "targetCurrency")
        ),
        *(("wise_iban", BY_IBAN, name) for name in ("name", "paymentReference", "amount", "targetCurrency")),
    ],
)
def test_a_wise_header_that_lacks_a_needed_column_is_refused(provider, columns, lost):
    with pytest.raises(Conflict, match=f"lacks {lost},"):
        written(provider, [name for name in columns if name != lost])


@pytest.mark.parametrize(
    ("provider", "detail", "said"),
    [("paypal", "email", "e-mail address"), ("wise", "name", "name"), ("wise_iban", "iban", "IBAN")],
)
def test_no_line_is_written_without_its_destination(provider, detail, said):
    with pytest.raises(Conflict, match=f"B1-A2 cannot be exported: its payee has no {said}"):
        written(provider, **{detail: ""})


def test_a_refused_file_sends_nothing(kiln, bank):
    kiln.configure(payouts={"wise_columns": ["name", "amount"]})
    bank.payee(bank.approved(), name="Finch", email="finch@example.com")
    batch = paying.create_batch(**bank.finance, provider="wise")
    with pytest.raises(Conflict, match="lacks recipientEmail, targetCurrency, paymentReference"):
        paying.export_batch(**bank.finance, batch_id=batch.pk)
    batch.refresh_from_db()
    assert (batch.exported_at, [award.state for award in bank.live()]) == (None, ["approved"])
