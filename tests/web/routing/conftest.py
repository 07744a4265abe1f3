from tests.support.watch import watch

__all__ = ["watch"]
