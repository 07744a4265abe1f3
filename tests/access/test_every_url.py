import pkgutil
from importlib import import_module

import pytest

from tests.access import routes
from tests.access.route import METHODS, PUBLIC
from tests.access.walk import Walk, mounted

AREAS = {
    module.name: import_module(f"{routes.__name__}.{module.name}").ROUTES
    for module in pkgutil.iter_modules(routes.__path__)
}
ROUTES = [route for listed in AREAS.values() for route in listed]


def test_every_url_is_listed_and_has_a_name_of_its_own():
    names = [name for name, _, _ in mounted()]
    listed = {route.name for route in ROUTES}
    assert sorted(set(names) - listed) == [], "add these to tests/access/routes/"
    assert sorted(listed - set(names)) == [], "these are listed, but do not exist"
    assert sorted(name for name in set(names) if names.count(name) > 1) == []


def test_no_page_behind_the_sign_in_skips_the_csrf_check():
    guarded = {
        route.name
        for route in ROUTES
        if any(getattr(route, method) not in {None, PUBLIC} for method in METHODS)
    }
    exempt = {name for name, _, view in mounted() if getattr(view, "csrf_exempt", False)}
    # The API's views make the check themselves, for sessions only.
    assert {name for name in guarded & exempt if not name.startswith("api:")} == set()


@pytest.mark.parametrize("area", AREAS)
def test_each_url_answers_each_person_rightly(area, kiln, other, settings):
    settings.BOUNTY_API_RATE = 0
    walk = Walk(kiln, other, AREAS[area])
    for route in AREAS[area]:
        walk.route(route)
    assert not walk.faults, "\n" + "\n".join(walk.faults)
