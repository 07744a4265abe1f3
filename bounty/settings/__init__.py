"""Settings, all fed by the environment. docs/operations.md lists the variables."""

from bounty.settings.api import *  # noqa: F403
from bounty.settings.auth import *  # noqa: F403
from bounty.settings.base import *  # noqa: F403
from bounty.settings.connectors import *  # noqa: F403
from bounty.settings.security import *  # noqa: F403
from bounty.settings.storage import *  # noqa: F403
from bounty.settings.tasks import *  # noqa: F403
