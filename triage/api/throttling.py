"""429 with `Retry-After` past `BOUNTY_API_RATE` calls a minute, by one user or from a stranger's address."""

from typing import TYPE_CHECKING

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from triage.programs.throttle import count

if TYPE_CHECKING:
    from rest_framework.views import APIView


class CallsPerMinute(BaseThrottle):
    """Counted by user, as a limit by token would be lifted by making more tokens."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        if not settings.BOUNTY_API_RATE:
            return True
        caller = request.user.pk if request.user.is_authenticated else self.get_ident(request)
        self._wait = count(f"api:{caller}", limit=settings.BOUNTY_API_RATE, seconds=60)
        return not self._wait

    def wait(self) -> int:
        return self._wait
