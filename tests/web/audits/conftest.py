from tests.payouts.conftest import bank  # noqa: F401
