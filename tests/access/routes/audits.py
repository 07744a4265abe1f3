from tests.access.route import MANAGE, VIEW, Route, once


@once
def audit_name(cast):
    return cast.submit(known_issue=True, platform=f"{cast.slug}-audit", reporter=None).source_name


AUDIT = {"name": audit_name}
REASON = {"reason": "Delivered before the launch."}

ROUTES = [
    Route("audit", get=VIEW, args=AUDIT),
    Route("audit-predates", post=MANAGE, args=AUDIT, data=REASON),
    Route("api:audits", get=VIEW),
    Route("api:audit", get=VIEW, args=AUDIT),
    Route("api:audit-predates", post=MANAGE, args=AUDIT, data=REASON),
]
