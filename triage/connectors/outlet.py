"""What the team is told through: chat and mail, trackers, and webhooks. An outlet touches no database."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from triage.connectors.options import Option
from triage.connectors.remote import Rate

URL_PATTERN = r"https?://[!-~]+"
URL_WANTED = "an address that starts with https://"
DIGEST = Option(
    "digest_minutes",
    "Minutes between notices",
    "What comes sooner is gathered into one digest; possible criticals never wait. 10 if left empty.",
    r"[0-9]{1,3}",
    "a number of minutes from 0 to 999",
)
DIGEST_MINUTES = 10
DIGEST_LINES = 20
SWITCH = "true|false"


def switch(name: str, label: str, hint: str) -> Option:
    return Option(name, label, hint, SWITCH, "true or false")


DETAILS = switch(
    "details",
    "Copy the title and the report's text",
    "Otherwise an issue holds a reference, the severity and a link.",
)


@dataclass(frozen=True)
class Line:
    """One piece of news: references and facts, never a report's words."""

    text: str
    url: str


@dataclass(frozen=True)
class Issue:
    marker: str
    """Finds the issue again if the answer to its creation is lost."""
    title: str
    summary: str
    url: str
    details: str = ""


class Caution(str):
    """What a check found, when it passed but deserves a warning."""


class Outlet(ABC):
    label: ClassVar[str]
    icon: ClassVar[str]
    about: ClassVar[str]
    options: ClassVar[tuple[Option, ...]]
    required: ClassVar[tuple[str, ...]] = ()
    rate: ClassVar[Rate]
    check_on_save: ClassVar[bool] = False

    def __init__(self, keys: Mapping[str, str]) -> None:
        self.keys = keys

    @abstractmethod
    def check(self) -> str:
        """Try it, and say what was found."""


class Notifier(Outlet):
    @abstractmethod
    def notify(self, subject: str, lines: Sequence[Line]) -> None: ...

    def check(self) -> str:
        self.notify("Bounty Triage", [Line("This is a test. Notices will arrive here.", "")])
        return "A test notice was sent."


class Tracker(Outlet):
    @abstractmethod
    def create(self, issue: Issue) -> tuple[str, str]:
        """Returns the issue's key and its page."""

    @abstractmethod
    def find(self, issue: Issue) -> tuple[str, str] | None: ...
