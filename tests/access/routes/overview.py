from tests.access.route import VIEW, Route

ROUTES = [Route("overview", get=VIEW), Route("overview-estimates", get=VIEW), Route("api:overview", get=VIEW)]
