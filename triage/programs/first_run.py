"""The code that lets whoever started the server, and nobody else, create the first lead."""

import base64
import re

from django.utils.crypto import constant_time_compare, salted_hmac

from triage.programs.access import Role
from triage.programs.models import Membership


def first_run_code() -> str | None:
    """Derived from the secret key, so every process agrees on it. None once there is a lead."""
    if Membership.objects.filter(role=Role.LEAD).exists():
        return None
    code = base64.b32encode(salted_hmac("first-run", "code", algorithm="sha256").digest()).decode()
    return "-".join(code[start : start + 4] for start in range(0, 16, 4))


def is_first_run_code(typed: str) -> bool:
    code = first_run_code()
    return code is not None and constant_time_compare(
        re.sub(r"[^A-Z0-9]", "", typed.upper()), code.replace("-", "")
    )
