import pytest
from django.db.models.functions import Now

from triage.concurrency.leases import LeaseHandle, beat, try_lease
from triage.findings.models import Lease

pytestmark = pytest.mark.postgres


def test_one_holder_at_a_time(db):
    with try_lease("job") as first, try_lease("job") as second:
        assert (first is None, second is None) == (False, True)
    with try_lease("job") as third:
        assert not third.inherited


def test_a_lease_whose_holder_died_is_taken_over_and_the_old_holder_learns_of_it(db):
    dead = LeaseHandle("job", seconds=-1)
    assert dead.take()
    with try_lease("job") as heir:
        assert heir.inherited
        assert not dead.keep()


def test_a_heartbeat_runs_out(db):
    beat("worker", 60)
    assert not LeaseHandle("worker", 60).take()
    Lease.objects.update(expires_at=Now())
    assert LeaseHandle("worker", 60).take()
