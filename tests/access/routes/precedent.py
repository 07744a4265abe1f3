from tests.access.route import TRIAGE, VIEW, Route, finding_id, once, report_id
from triage.workflows import verdicts


@once
def rejected_id(cast):
    finding = cast.finding()
    verdicts.reject(actor=cast.lead, finding_id=finding.pk, state="informative")
    return finding.pk


REJECTED = {"pk": rejected_id}

ROUTES = [
    Route("precedent-case", get=VIEW, args=REJECTED | {"other": report_id}),
    Route("finding-others", get=TRIAGE, args=REJECTED),
    Route("finding-others-reject", post=TRIAGE, args=REJECTED),
    Route("api:precedent", get=VIEW, query=lambda cast: {"reports": report_id(cast)}),
    Route("api:finding-precedent", get=VIEW, args={"pk": finding_id}),
    Route("api:finding-others", get=VIEW, args=REJECTED),
    Route("api:finding-others-reject", post=TRIAGE, args=REJECTED),
]
