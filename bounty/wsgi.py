"""The WSGI application."""

import gc
from importlib import import_module

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
# Load the views now, so that the first request does not wait for them.
import_module("bounty.urls")
# What is loaded by now lives for ever. Unfrozen, every full collection would pause a request to walk it.
gc.freeze()
