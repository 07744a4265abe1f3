import pytest
from django.urls import reverse


class Desk:
    """The desk as its own scripts use it, for one person."""

    def __init__(self, cast, user):
        self.slug, self.client = cast.slug, cast.client(user)

    def url(self, name, *args):
        return reverse(name, args=[self.slug, *args])

    def get(self, name, *args, **query):
        return self.client.get(self.url(name, *args), query, follow=True)

    def post(self, name, /, *args, filters=None, target="pane", **data):
        headers = {"HX-Request": "true", "HX-Target": target}
        response = self.client.post(self.url(name, *args), data, query_params=filters, headers=headers)
        return self.client.get(response.url, headers=headers) if response.status_code == 303 else response

    def rows(self, **query):
        return self.get("queue", **query).context["listed"].rows

    def listed(self, **query):
        return [row.head for row in self.rows(**query)]


@pytest.fixture
def desk_as(kiln):
    return lambda user: Desk(kiln, user)


@pytest.fixture
def desk(desk_as, kiln):
    return desk_as(kiln.lead)
