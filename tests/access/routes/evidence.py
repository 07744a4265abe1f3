from pathlib import Path

from tests.access.route import MANAGE, TRIAGE, VIEW, Route, finding_id, once, report_id
from tests.support.cast import API
from triage.evidence.models import SourceTree


@once
def tree_id(cast):
    cast.configure(source_trees=[{"asset": API, "path": str(Path(__file__).parent)}])
    return SourceTree.objects.within(cast.program).get().pk


TREE = {"pk": tree_id}
ROUTES = [
    Route("settings-evidence", get=MANAGE, post=MANAGE),
    Route("tree-refresh", post=MANAGE, args=TREE),
    Route("tree-remove", post=MANAGE, args=TREE),
    Route("evidence-check", post=TRIAGE, args={"pk": report_id}),
    Route("api:report-evidence", get=VIEW, post=TRIAGE, args={"pk": report_id}),
    Route("api:finding-needs-info", get=VIEW, args={"pk": finding_id}),
    Route("api:trees", get=MANAGE, post=MANAGE),
    Route("api:tree", delete=MANAGE, args=TREE),
    Route("api:tree-refresh", post=MANAGE, args=TREE),
    Route("api:excluded-classes", get=MANAGE, put=MANAGE),
]
