"""Mail about someone's account. It is sent at once and never stored, as its links are secrets."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def letter_send(name: str, to: str, context: dict[str, Any]) -> bool:
    """Send `accounts/letters/<name>.txt`, whose first paragraph is the subject. Returns whether it went."""
    if not (settings.BOUNTY_SENDS_MAIL and to):
        return False
    subject, _, body = render_to_string(f"accounts/letters/{name}.txt", context).partition("\n\n")
    try:
        send_mail(" ".join(subject.split()), body.strip() + "\n", None, [to])
    except (OSError, ValueError) as error:
        logger.error("The %s mail was not sent (%s). Check EMAIL_URL.", name, type(error).__name__)
        return False
    return True
