"""Notices by e-mail."""

from collections.abc import Sequence
from typing import ClassVar

from triage.connectors.mail.smtp import MAIL_RATE, mail_compose, mail_send
from triage.connectors.options import Option
from triage.connectors.outlet import DIGEST, Line, Notifier

_ADDRESS = r"[^@\s,]+@[^@\s,]+"


class MailList(Notifier):
    label = "E-mail to a list"
    icon = "mail"
    about = "The same notices, to addresses of your choice."
    options: ClassVar[tuple[Option, ...]] = (
        Option(
            "to",
            "Addresses",
            "Separated by commas.",
            rf"{_ADDRESS}( ?, ?{_ADDRESS})*",
            "e-mail addresses, separated by commas",
        ),
        DIGEST,
    )
    required: ClassVar[tuple[str, ...]] = ("to",)
    rate = MAIL_RATE

    def notify(self, subject: str, lines: Sequence[Line]) -> None:
        mail = mail_compose(
            to=[address.strip() for address in self.keys["to"].split(",")],
            subject=f"{subject}: {lines[0].text}" if len(lines) == 1 else subject,
            body="\n\n".join(f"{line.text}\n{line.url}".strip() for line in lines),
            headers={"Auto-Submitted": "auto-generated", "X-Bounty-Triage": "notice"},
        )
        mail_send(mail)


class MailOwners(MailList):
    """Each notice names its own recipient."""

    label = "E-mail to each finding's owner"
    icon = "user"
    about = "Tells an owner of new work, replies, appeals and conflicts."
    options = (DIGEST,)
    required = ()
