"""Scoring the rows of concurrent requests together, since a query costs the same for ten rows as for a thousand.

Reading can depend on a cell's neighbours: whether `1,200` is a fraction, say. So only *plain* requests share a batch,
those whose every cell means one thing. Any other, and any that meets a fault, is read alone by the usual path.
"""

import asyncio
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.errors import PullweightError
from pullweight.core.names import find_column
from pullweight.files.formats.records import column_of
from pullweight.files.values import typed
from pullweight.methods import Method
from pullweight.model import Model
from pullweight.profile import Profile
from pullweight.profile.expression import Kind
from pullweight.providers.detection import detected
from pullweight.providers.reading import inputs_of
from pullweight.table import ColumnRequest, Rows
from pullweight.table.layout import input_column
from pullweight.table.plan import Plan, plan_for
from pullweight.web.posted import json_rows

# Batches run on the event loop, so they are kept short.
_MOST_BYTES = 128 << 10
_MOST_FIELDS = 256
_MOST_ROWS = 4_000
_LONGEST_TEXT = 500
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
_TWO_FACED = {"na", "nan", "none", "null"}
_SIGNS = re.compile(r"\W")


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    rows: list[msgspec.Raw]


_split = msgspec.json.Decoder(list[msgspec.Raw] | _Envelope).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


@lru_cache(maxsize=16_384)
def _letters(text: str) -> str:
    return _SIGNS.sub("", unicodedata.normalize("NFKD", text)).lower()


def _doubtful(cells: list[Any]) -> set[str]:
    """The texts that others in their column could change: `NA`, or `RED` beside `Red`."""
    letters = {text: _letters(text[:_LONGEST_TEXT]) for text in set(cells) if isinstance(text, str)}
    counts = Counter(letters.values())
    if len(counts) == len(letters) and _TWO_FACED.isdisjoint(counts):
        return set()
    # Only a text with letters can differ from another by case.
    return {text for text, key in letters.items() if key in _TWO_FACED or (counts[key] > 1 and key != key.upper())}


def _read(cells: pl.Series, kind: Kind) -> pl.Series:
    return typed(cells.to_frame(), {cells.name: ColumnRequest(cells.name, kind)}, "the batch", 1).to_series()


def _has_provider(fields: Sequence[str]) -> bool:
    """A provider corrects rows in the light of the others, such as older snapshots of one tank."""
    views, _ = detected(inputs_of([[dict.fromkeys(fields)]]))
    return bool(views)


def _for_batches(profile: Profile, fields: Sequence[str], method: Method) -> Profile:
    """Two requests may use one game id, so each request's number goes before it."""
    if game := profile.columns.game:
        if column := find_column(game, fields):
            game = '"{}"'.format(column.replace('"', '""'))
        profile = replace(profile, columns=replace(profile.columns, game=f"\"{_REQUEST}\" || ':' || ({game})"))
    return replace(profile, sections=method.input_profile.sections)


class _Shape:
    """How to read plain rows that have these fields, of which the profile has these `requests`."""

    def __init__(self, plan: Plan, fields: Sequence[str], requests: Collection[ColumnRequest]) -> None:
        self._plan = plan
        kinds = {field: [kind for kind in _PLAIN if (field, kind) in requests] for field in fields}
        slots = {field: f"field{index}" for index, field in enumerate(fields)}
        row = msgspec.defstruct(
            "Row",
            [(slots[field], _PLAIN[kind[0]] if kind else _UNUSED) for field, kind in kinds.items()],
            rename={slot: field for field, slot in slots.items()},
            forbid_unknown_fields=True,
            gc=False,
        )
        self.decode = msgspec.json.Decoder(row).decode
        self._cells = {
            request: attrgetter(slots[request.column]) for request in plan.requests.values() if request.column in slots
        }

    def canonical(self, requests: Sequence[list[Any]]) -> pl.DataFrame:
        """The canonical rows of the requests, in order. Those of a request that is not plain after all are absent."""
        rows = list(chain.from_iterable(requests))
        owners = np.repeat(np.arange(len(requests)), list(map(len, requests)))
        columns, texts, doubtful = [], [], set()
        for name, request in self._plan.requests.items():
            if request.column == _REQUEST:
                columns.append(pl.Series(name, owners))
                continue
            values = list(map(self._cells.get(request, lambda row: None), rows))
            # The decoder has made sure of the numbers.
            column = pl.Series(name, values, pl.Float64) if request.kind == "number" else column_of(name, values)
            if request.kind == "text" and column.dtype == pl.String:
                texts.append(column)
                if unsure := _doubtful(values):
                    doubtful |= {owner for owner, value in zip(owners.tolist(), values, strict=True) if value in unsure}
            else:
                columns.append(column if request.kind == "number" else _read(column, request.kind))
        if texts:
            # A text that is not doubtful reads the same in any column, so one pass does for them all.
            tidy = _read(pl.concat(texts, rechunk=True), "text")
            columns += [tidy.slice(index * len(rows), len(rows)).alias(each.name) for index, each in enumerate(texts)]
        frame = self._plan.build(Rows(pl.DataFrame(columns))).frame
        if "game" in frame:
            games = [game.partition(":")[2] for game in frame.get_column("game").to_list()]
            frame.replace_column(frame.get_column_index("game"), pl.Series("game", games, pl.String))
        return frame.filter(~pl.col(input_column(_REQUEST)).is_in(list(doubtful))) if doubtful else frame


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
            if len(fields) <= _MOST_FIELDS and not (find_column(_REQUEST, fields) or _has_provider(fields)):
                usual = plan_for(self._profile, fields)
                profile = _for_batches(self._profile, fields, self._scorer.method)
                batched = plan_for(profile, [*fields, _REQUEST], carry=[_REQUEST])
                return _Shape(batched, fields, set(usual.requests.values())) if usual.fits and batched.fits else None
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
            # Halving finds the request that is at fault. Read alone, it will meet the fault again, in its own terms.
            if not (half := len(requests) // 2):
                return [None]
            return [*self._scored(shape, requests[:half], parts), *self._scored(shape, requests[half:], parts)]
        kept = np.bincount(frame.get_column(input_column(_REQUEST)).to_numpy(), minlength=len(requests)).tolist()
        # A request that lost rows is owed the reasons, which a batch counts only in total.
        return [
            lines[start:end] if end - start == len(rows) else None
            for rows, (start, end) in zip(requests, pairwise(accumulate(kept, initial=0)), strict=True)
        ]
