"""Expected failures. Their messages are written for the person who will read them."""

from collections.abc import Iterator
from contextlib import contextmanager


class TriageError(Exception):
    """A request that was refused, with the cause as its message.

    `field` names the input at fault. Pages show the cause beside it, and the API keys the cause by it.
    """

    status = 400
    field = ""

    def __init__(self, *args: object, field: str = "") -> None:
        super().__init__(*args)
        self.field = field

    @property
    def cause(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}" if self.field else self.cause


class BadInput(TriageError):
    """The input is wrong in itself."""


class Forbidden(TriageError):
    """The actor may see the thing, but not do this to it."""

    status = 403


class NotFound(TriageError):
    """There is no such thing, or the actor may not know of it."""

    status = 404


class Conflict(TriageError):
    """The thing is not in a state that allows this."""

    status = 409


class Stale(Conflict):
    """Someone else changed the thing after the actor loaded it."""


@contextmanager
def under(prefix: str) -> Iterator[None]:
    """Blame a refusal on the field `prefix`, or on a field within it, such as `rounds[2].pool`."""
    try:
        yield
    except TriageError as error:
        error.field = ".".join(filter(None, (prefix.rstrip(".: "), error.field)))
        raise
