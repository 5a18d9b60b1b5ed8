"""The templates, and what they can call."""

import zlib
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pullweight.core.names import counted, plural
from pullweight.views import wording
from pullweight.views.ratings import percentage
from pullweight.views.text import printable, shown


def as_json(value: object) -> str:
    """JSON that cannot end the element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _harmless(value: object) -> object:
    """Marks that turn text around would disorder the rest of a line."""
    return printable(value) if type(value) is str and not value.isprintable() else "" if value is None else value


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("pullweight.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        chance=percentage,
        clock=wording.clock,
        counted=counted,
        figure=wording.figure,
        fragment=lambda state: urlencode({key: value for key, value in state.items() if value}, quote_via=quote),
        hue=lambda text: zlib.crc32(str(text).encode()) % 360,
        json=lambda value: Markup(as_json(value)),
        ordinal=wording.ordinal,
        plural=plural,
        shown=shown,
        titled=wording.titled,
    )
    environment.globals.update(
        credits=wording.credits, standing_label=wording.standing_label, ADJUSTED=wording.ADJUSTED
    )
    return environment


@cache
def macros() -> Any:
    return templates().get_template("macros.html").module
