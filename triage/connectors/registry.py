"""The connectors that read JSON, by the kind of their source."""

from triage.connectors.base import Connector
from triage.connectors.bugcrowd.connector import BUGCROWD
from triage.connectors.generic.connector import GENERIC
from triage.connectors.github.connector import GITHUB
from triage.connectors.hackerone.connector import HACKERONE
from triage.connectors.intigriti.connector import INTIGRITI
from triage.connectors.yeswehack.connector import YESWEHACK

# A file's documents are offered in this order, and the last takes any.
CONNECTORS: dict[str, Connector] = {
    "hackerone": HACKERONE,
    "bugcrowd": BUGCROWD,
    "intigriti": INTIGRITI,
    "github": GITHUB,
    "yeswehack": YESWEHACK,
    "generic": GENERIC,
}
