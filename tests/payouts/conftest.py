import pytest

from tests.support.money import Bank


@pytest.fixture
def bank(kiln):
    """Every test that uses it also proves that it leaves the ledger balanced."""
    bank = Bank(kiln)
    yield bank
    bank.check()
