"""Scoring the rows of concurrent requests together, since a query costs the same for ten rows as for a thousand.

Reading can depend on a cell's neighbours: whether `1,200` is a fraction, say. So only *plain* requests share a batch,
those whose every cell means one thing. Any other, and any that meets a fault, is read alone by the usual path.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.errors import PullweightError
from pullweight.model import Model
from pullweight.names import find_column
from pullweight.profile import Profile
from pullweight.sources.formats.records import column_of
from pullweight.sources.values import typed
from pullweight.table import Rows
from pullweight.table.layout import input_column
from pullweight.table.plan import Plan
from pullweight.web.posted import json_rows

# Batches run on the event loop, so they are kept short.
_MOST_BYTES = 128 << 10
_MOST_FIELDS = 256
_MOST_ROWS = 4_000
_QUIET_TURNS = 2

_REQUEST = "pullweight request"
_NUMBER = float | bool | None
_PLAIN: dict[str, Any] = {
    "number": _NUMBER,
    "date": Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\d")] | int | None,
    "outcome": Annotated[str, msgspec.Meta(pattern=r"^(?:[WLwl]|[A-Za-z]{3,})$")] | _NUMBER,
    "text": str | int | float | None,
}
_UNUSED = str | int | float | bool | None
# These are missing values among numbers, and names among words.
_TWO_FACED = re.compile(r"^\W*(?:na|nan|none|null)\W*$", re.IGNORECASE | re.MULTILINE)


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    rows: list[msgspec.Raw]


_split = msgspec.json.Decoder(list[msgspec.Raw] | _Envelope).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _Shape:
    """How to read plain rows that have these fields."""

    def __init__(self, profile: Profile, fields: Sequence[str]) -> None:
        if game := profile.columns.game:
            # Two requests may use one game id, so each request's number goes before it.
            if column := find_column(game, fields):
                game = '"{}"'.format(column.replace('"', '""'))
            profile = replace(profile, columns=replace(profile.columns, game=f"\"{_REQUEST}\" || ':' || ({game})"))
        self.plan = Plan(profile, [*fields, _REQUEST], carry=[_REQUEST])
        needs = set(self.plan.needs.values())
        kinds = {field: next((kind for kind in _PLAIN if (field, kind) in needs), "") for field in fields}
        slots = {field: f"field{index}" for index, field in enumerate(fields)}
        row = msgspec.defstruct(
            "Row",
            [(slots[field], _PLAIN.get(kind, _UNUSED)) for field, kind in kinds.items()],
            rename={slot: field for field, slot in slots.items()},
            forbid_unknown_fields=True,
            gc=False,
        )
        self.decode = msgspec.json.Decoder(row).decode
        self._getters = {field: (attrgetter(slots[field]), kind) for field, kind in kinds.items() if kind}

    def canonical(self, requests: Sequence[list[Any]]) -> pl.DataFrame:
        """The canonical rows of the requests, in order. Those of a request that is not plain after all are absent."""
        rows = list(chain.from_iterable(requests))
        owners = np.repeat(np.arange(len(requests)), list(map(len, requests)))
        columns, doubtful = [pl.Series(_REQUEST, owners)], set()
        for field, (getter, kind) in self._getters.items():
            values = list(map(getter, rows))
            if kind == "text" and _TWO_FACED.search("\n".join(map(str, set(values)))):
                doubtful |= {
                    owner for owner, value in zip(owners, values, strict=True) if _TWO_FACED.search(str(value))
                }
            columns.append(pl.Series(field, values, pl.Float64) if kind == "number" else column_of(field, values))
        frame = self.plan.build(Rows(typed(pl.DataFrame(columns), self.plan.needs, "the batch", 1))).frame
        if "game" in frame:
            games = [game.partition(":")[2] for game in frame.get_column("game").to_list()]
            frame.replace_column(frame.get_column_index("game"), pl.Series("game", games, pl.String))
        return frame.filter(~pl.col(input_column(_REQUEST)).is_in(list(map(int, doubtful)))) if doubtful else frame


class Batcher:
    """Scores rows for one model. Use it from one event loop."""

    def __init__(self, model: Model, profile: Profile) -> None:
        self._scorer, self._profile = model.scorer, profile
        self._shape = lru_cache(32)(self._shape_for)
        self._waiting: dict[tuple[_Shape, bool], list[tuple[list[Any], asyncio.Future[list[bytes] | None]]]] = (
            defaultdict(list)
        )
        self._rows_waiting = 0

    async def score(self, body: bytes, parts: bool) -> list[bytes] | None:
        """The scores `per="row"` as JSON objects, or None if this body must be read alone."""
        try:
            document = _split(body) if len(body) <= _MOST_BYTES else []
            texts = document if isinstance(document, list) else document.rows
            shape = self._shape(tuple(_fields(texts[0]))) if texts else None
            if shape is None:
                return None
            rows = list(map(shape.decode, texts))
        except (ValueError, RecursionError):
            return None
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush_when_quiet, 0, 0)
        result: asyncio.Future[list[bytes] | None] = loop.create_future()
        self._waiting[shape, parts].append((rows, result))
        self._rows_waiting += len(rows)
        return await result

    def _shape_for(self, fields: tuple[str, ...]) -> _Shape | None:
        with suppress(PullweightError):
            if len(fields) <= _MOST_FIELDS and not find_column(_REQUEST, fields):
                shape = _Shape(self._profile, fields)
                return shape if shape.plan.fits else None
        return None

    def _flush_when_quiet(self, rows_before: int, quiet_turns: int) -> None:
        """Wait while each turn of the loop brings more rows. No timer runs, so a lone request waits for nothing."""
        quiet_turns = quiet_turns + 1 if self._rows_waiting == rows_before else 0
        if quiet_turns < _QUIET_TURNS and self._rows_waiting < _MOST_ROWS:
            asyncio.get_running_loop().call_soon(self._flush_when_quiet, self._rows_waiting, quiet_turns)
            return
        waiting, self._waiting, self._rows_waiting = self._waiting, defaultdict(list), 0
        for (shape, parts), requests in waiting.items():
            answers = self._scored(shape, [rows for rows, _ in requests], parts)
            for (_, result), answer in zip(requests, answers, strict=True):
                if not result.cancelled():
                    result.set_result(answer)

    def _scored(self, shape: _Shape, requests: Sequence[list[Any]], parts: bool) -> Sequence[list[bytes] | None]:
        try:
            frame = shape.canonical(requests)
            lines = json_rows(self._scorer.rows(frame, parts))
        except (Exception, pl.exceptions.PanicException):
            # Read alone, only the request that is at fault will meet it again.
            return [None] * len(requests)
        kept = np.bincount(frame.get_column(input_column(_REQUEST)).to_numpy(), minlength=len(requests)).tolist()
        # A request that lost rows is owed the reasons, which a batch counts only in total.
        return [
            lines[start:end] if end - start == len(rows) else None
            for rows, (start, end) in zip(requests, pairwise(accumulate(kept, initial=0)), strict=True)
        ]
