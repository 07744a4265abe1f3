"""What every settings module starts from."""

import os
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from bounty.home import prepare_home

env = environ.Env()


def text(name: str, default: str = "") -> str:
    """A variable taken literally, where empty means unset. `env.str` would expand a leading `$`."""
    return os.environ.get(name) or default


HOME = prepare_home()
URL = urlsplit(text("BOUNTY_URL", "http://127.0.0.1:8000").rstrip("/"))
if URL.scheme not in {"http", "https"} or not URL.hostname or URL.path:
    raise ImproperlyConfigured("BOUNTY_URL must look like https://triage.example.com, with no path")
