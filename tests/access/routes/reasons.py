from tests.access.route import MANAGE, VIEW, Route


def reason_id(cast):
    return cast.program.rejection_reasons.get(name="self-XSS").pk


ONE = {"pk": reason_id}
NEW = {"name": "open redirect", "state": "informative"}
PASTED = {"text": "- Social engineering"}

ROUTES = [
    Route("settings-exclusions", get=MANAGE, post=MANAGE, data=PASTED),
    Route("settings-reason-new", get=MANAGE, post=MANAGE, data=NEW),
    Route("settings-reason", get=MANAGE, post=MANAGE, args=ONE, data=NEW),
    Route("settings-reason-retire", post=MANAGE, args=ONE),
    Route("settings-reason-restore", post=MANAGE, args=ONE),
    Route("api:rejection-reasons", get=VIEW, post=MANAGE, data=NEW),
    Route("api:rejection-reason", get=VIEW, patch=MANAGE, args=ONE, data=NEW),
    Route("api:exclusions", get=VIEW, put=MANAGE, data=PASTED),
]
