"""How a fetch fails. No message holds a key, and no error is chained to one that might."""

from pullweight.core.errors import PullweightError


class FetchError(PullweightError):
    """A service refused the key, could not be reached, or does not know who was asked for."""


class Unavailable(FetchError):
    """One request failed, and the same or another may yet succeed."""


class Refused(FetchError):
    """The service accepts the key, but will not give out one thing."""


class Throttled(Unavailable):
    """The service asked for fewer requests."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds
