"""The WSGI application."""

from importlib import import_module

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
# Load the views now, so that the first request does not wait for them.
import_module("bounty.urls")
