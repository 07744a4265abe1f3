"""What can go wrong with another service. Messages name its host at most: a URL may be a credential."""

from triage.common.errors import BadInput


class RemoteError(BadInput):
    def __init__(self, message: str, *, code: int = 0) -> None:
        super().__init__(message)
        self.code = code
        """The HTTP status, if there was an answer."""


class Refused(RemoteError):
    """Trying again will not help until someone changes something."""


class Unavailable(RemoteError):
    """It may work later. The request may or may not have taken effect."""


class Unreachable(Unavailable):
    """No connection was made, so nothing took effect."""


class Throttled(Unavailable):
    """The service asked us to wait."""

    def __init__(self, message: str, *, seconds: float, code: int = 0) -> None:
        super().__init__(message, code=code)
        self.seconds = seconds
