"""An invitation that nobody has taken up yet."""

from bounty.demo.stage import Demo
from triage.programs.access import Role
from triage.workflows import members


def stage(demo: Demo) -> None:
    members.invite(
        actor=demo.lead, program_id=demo.program.pk, role=Role.VIEWER, email="auditor@kiln.example"
    )
