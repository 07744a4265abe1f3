"""What `routes/` lists."""

import pkgutil
from importlib import import_module

from tests.access import routes

AREAS = {
    module.name: import_module(f"{routes.__name__}.{module.name}").ROUTES
    for module in pkgutil.iter_modules(routes.__path__)
}
ROUTES = [route for listed in AREAS.values() for route in listed]
