import sys

import pytest

from tests.support import faults
from tests.support.streams import flood

EACH = 30
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The fault tests need Linux")


def survive(running, kinds):
    for fault in kinds:
        fault(running, EACH)
        running.settle()
    running.verify()


def test_nothing_acknowledged_is_lost_on_sqlite(embedded):
    survive(faults.Flood(embedded, flood(400, bugs=150)), faults.EMBEDDED)


def test_nothing_acknowledged_is_lost_on_postgres_and_redis(at_scale, postgres, redis):
    survive(faults.Flood(at_scale, flood(400, bugs=150), postgres, redis), faults.AT_SCALE)
