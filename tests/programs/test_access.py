from triage.findings.models import Finding
from triage.programs.access import rights_of
from triage.programs.models import Membership


def test_a_removed_member_loses_sight_at_once(kiln):
    finding = kiln.finding()
    assert list(Finding.objects.visible_to(kiln.lead)) == [finding]
    assert rights_of(kiln.lead, kiln.program)
    Membership.objects.filter(user=kiln.lead).update(active=False)
    assert not Finding.objects.visible_to(kiln.lead)
    assert not rights_of(kiln.lead, kiln.program)
