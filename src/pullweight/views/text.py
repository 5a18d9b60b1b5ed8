"""Values as people read them."""

import re
from datetime import datetime

# Control codes, the marks that turn text around, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Text that can do nothing to a terminal or a picture but appear in it."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def shown(value: object, decimals: int | None = None) -> str:
    """A cell. Numbers get `decimals` places, or by default about three digits."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "\N{BLACK STAR}" if value else ""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        if decimals is None:
            decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2 if abs(value) >= 1 else 3
        return f"{value:z,.{decimals}f}"
    return printable(str(value)).replace("\n", " ")
