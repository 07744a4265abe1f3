from tests.payouts.conftest import bank
from tests.support.watch import watch

__all__ = ["bank", "watch"]
