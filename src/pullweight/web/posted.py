"""A request's body into a table, and tables into JSON."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from pullweight.model import Model
from pullweight.model.model import Per
from pullweight.model.picks import with_pick_names
from pullweight.profile import Profile
from pullweight.providers.reading import read
from pullweight.table import Table

MAX_BODY_BYTES = 16 << 20
# Objects times distinct keys. Rows that each have keys of their own would make a table far larger than the body.
MAX_CELLS = 30_000_000

_KEY = re.compile(rb'"[^"]*"(?=\s*:)')


async def body_of(request: Request) -> bytes:
    """The body, refused as soon as its declared or its real length passes the limit."""
    chunks, size = [], 0
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                if (size := size + len(chunk)) > MAX_BODY_BYTES:
                    break
            else:
                return b"".join(chunks)
        except ClientDisconnect:
            raise HTTPException(400, "The body is cut off.") from None
    raise HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES >> 20} MB. Send the rows in parts.")


@dataclass(frozen=True)
class Reader:
    """Reads posted rows for one model, as `Model.score` reads any others."""

    model: Model
    profile: Profile
    pick_names: Mapping[str, str]
    """By id, for the picks that the server's data names."""

    def table_in(self, body: bytes) -> Table:
        return self.model.suited(read(_document(body), profile=self.profile))

    def scores(self, table: Table, per: Per, parts: bool) -> pl.DataFrame:
        if self.pick_names:
            table = Table.of(table.profile, with_pick_names(table.frame, self.profile, self.pick_names))
        return self.model.score(table, per, parts=parts)


def _document(body: bytes) -> dict[str, Any] | list[dict[str, Any]]:
    """Only objects and lists of objects get to `read`, which takes a text for a path."""
    if body.count(b"{") * len(set(_KEY.findall(body))) > MAX_CELLS:
        raise HTTPException(413, f"The body's rows and fields make over {MAX_CELLS:,} cells. Send the rows in parts.")
    try:
        document = msgspec.json.decode(body.removeprefix(BOM_UTF8), type=dict[str, Any] | list[dict[str, Any]])
    except msgspec.ValidationError as error:
        raise HTTPException(422, f"The body must be a list of rows, or a provider's JSON. {error}.") from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from None
    if not document or document in ({"rows": []}, [{}]):
        raise HTTPException(422, "The body has no rows.")
    return document


def json_rows(frame: pl.DataFrame) -> msgspec.Raw:
    """A list with each row as an object."""
    dates = [each.dt.to_string("%Y-%m-%dT%H:%M:%SZ") for each in frame.get_columns() if each.dtype == pl.Datetime]
    for column in dates:
        frame = frame.clone().replace_column(frame.get_column_index(column.name), column)
    return msgspec.Raw(frame.write_json().encode())
