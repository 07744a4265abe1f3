"""Expected failures. Their messages are written for the person who will read them."""


class TriageError(Exception):
    """A request that was refused, with the cause as its message."""

    status = 400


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
