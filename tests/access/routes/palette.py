from tests.access.route import VIEW, Route

ROUTES = [
    Route("palette", get=VIEW),
    Route("palette-found", get=VIEW, query={"q": "e"}),
]
