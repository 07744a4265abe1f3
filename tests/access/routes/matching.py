from tests.access.route import MANAGE, VIEW, Route, once, report_id
from triage.workflows import reclustering


@once
def recluster_id(cast):
    return reclustering.preview(actor=cast.lead, program_id=cast.program.pk).pk


RUN = {"pk": recluster_id}
ROUTES = [
    Route("settings-matching", get=MANAGE, post=MANAGE),
    Route("recluster-preview", post=MANAGE),
    Route("recluster", get=MANAGE, args=RUN),
    Route("recluster-apply", post=MANAGE, args=RUN),
    Route("recluster-discard", post=MANAGE, args=RUN),
    Route("api:matching", get=MANAGE, patch=MANAGE),
    Route("api:reclusters", get=MANAGE, post=MANAGE),
    Route("api:recluster", get=MANAGE, args=RUN),
    Route("api:recluster-moves", get=MANAGE, args=RUN),
    Route("api:recluster-apply", post=MANAGE, args=RUN),
    Route("api:recluster-discard", post=MANAGE, args=RUN),
    Route("api:report-compare", get=VIEW, args={"pk": report_id, "other": report_id}),
]
