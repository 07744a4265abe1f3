"""Settings for tests: a throwaway home, and nothing from a real installation's environment."""

import atexit
import os
import shutil
import sys
import tempfile

if "bounty.environment" in sys.modules:
    raise RuntimeError("A real installation's settings were read first, so tests would use its data folder.")

for _name in [name for name in os.environ if name.startswith("BOUNTY_")]:
    del os.environ[_name]
os.environ["BOUNTY_HOME"] = _home = tempfile.mkdtemp(prefix="bounty-test-")
os.environ["XDG_DATA_HOME"] = f"{_home}/data"  # Moves the default home, for a process without BOUNTY_HOME.
_url = "postgres://bounty@/postgres" if os.environ.get("TEST_DATABASE") == "postgres" else ""
os.environ.update(DATABASE_URL=_url, REDIS_URL="", EMAIL_URL="")
# Playwright keeps an event loop in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from bounty.settings import *  # noqa: E402, F403
from bounty.settings import DATABASES  # noqa: E402

_database = DATABASES["default"]
_database["CONN_MAX_AGE"] = 0
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    _database["HOST"] = _home  # No server is there. `django_db_setup` starts one, and fills in its address.

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
BOUNTY_SENDS_MAIL = True
WHITENOISE_AUTOREFRESH = True  # Or each test client lists every static file. `tests/system` runs without it.
