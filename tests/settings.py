"""Settings for tests: a throwaway home, and nothing from a real installation's environment."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith("BOUNTY_")]:
    del os.environ[_name]
os.environ["BOUNTY_HOME"] = _home = tempfile.mkdtemp(prefix="bounty-test-")
os.environ.update(DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""), REDIS_URL="", EMAIL_URL="")
# Playwright keeps an event loop in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from bounty.settings import *  # noqa: E402, F403
from bounty.settings import DATABASES  # noqa: E402

_database = DATABASES["default"]
_database["CONN_MAX_AGE"] = 0
if "sqlite" in _database["ENGINE"]:
    # A file, so that threads have connections of their own, and race as they do in production.
    _database["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    _database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
BOUNTY_SENDS_MAIL = True
