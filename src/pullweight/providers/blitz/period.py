"""The stretch of time that a session covers."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from pullweight.core.errors import UsageError
from pullweight.table.selection import Moment, moment

_LENGTH = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)")
_UNITS = {
    spelling: unit
    for unit in ("seconds", "minutes", "hours", "days", "weeks")
    for spelling in (unit, unit[:-1], "min" if unit == "minutes" else unit[0])
}


@dataclass(frozen=True)
class Period:
    start: timedelta | datetime | None
    """A length, a moment, or None for the midnight before the end."""
    until: datetime | None

    @classmethod
    def of(cls, session: Moment | timedelta, until: Moment | None = None) -> "Period":
        """From `today`, a length such as `30d` or `12h`, or the date that it starts on."""
        return cls(_start(session), moment(until, end_of_day=True) if until else None)

    def bounds(self, latest: datetime) -> tuple[datetime, datetime]:
        """The start and the end, which is `latest` unless one was given."""
        end = self.until or latest
        if isinstance(self.start, timedelta):
            return end - min(self.start, end - datetime(1970, 1, 1)), end
        return self.start or datetime.combine(end, time.min), end


def _start(session: Moment | timedelta) -> timedelta | datetime | None:
    try:
        if isinstance(session, str):
            text = session.strip().lower()
            if text == "today":
                return None
            length = _LENGTH.fullmatch(text)
            session = timedelta(**{_UNITS[length[2]]: float(length[1])}) if length else moment(session)
        if isinstance(session, date):
            return moment(session)
        if session > timedelta(0):
            return session
    except (KeyError, OverflowError, TypeError, UsageError):
        pass
    raise UsageError(f"A session is `today`, a length such as `30d` or `12h`, or its first date, not {session!r}.")
