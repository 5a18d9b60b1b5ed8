"""Finding Riot's documents among the inputs, and pairing each match with its timeline."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

import msgspec
import polars as pl

from pullweight.core import progress
from pullweight.core.errors import InputError
from pullweight.core.names import counted
from pullweight.files.inputs import FrameInput
from pullweight.providers.base import Detected, StoreInput, View
from pullweight.providers.decoding import decode_each
from pullweight.providers.riot.box_scores import SCHEMA, box_scores, fault
from pullweight.providers.riot.documents import Document, Found, Match, Timeline, contents
from pullweight.table import ColumnRequests, Input, Partition, Rows
from pullweight.table.partitions import in_threads

_DEPTHS = r"\.info\.(participants\[\d+\]\.|game(Duration|Version))|\.participantFrames"
_GAME_NUMBER = re.compile(r"\d{5,}")


def detect(inputs: Sequence[Input]) -> Detected | None:
    """A view of the matches in JSON documents and stores, with the columns of the `lol` profile."""
    documents, others = decode_each(inputs, Document | list[Document], _DEPTHS, _found_in)
    stores = [each for each in inputs if isinstance(each, StoreInput) and each.store.has_matches]
    found = list(chain.from_iterable(documents))
    if stores or any(each.match for each in found):
        return Detected(_Matches(found, stores), others)
    if found and not others:
        raise InputError("These are timelines or errors from Riot's API, without their matches. Give the matches too.")
    return None


def _found_in(document: Document | list[Document], label: str) -> list[Found]:
    """A timeline that does not say which game it is from goes by the number in its file's name."""
    number = next(reversed(_GAME_NUMBER.findall(label)), None)
    return [each if each.id or each.match else each._replace(id=number) for each in contents(document)]


class _Matches(View):
    label = "the Riot matches"

    def __init__(self, found: list[Found], stores: Sequence[StoreInput]) -> None:
        self._found, self._stores = found, stores

    @property
    def columns(self) -> Sequence[str]:
        return SCHEMA.names()

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        first, *others = FrameInput(self._rows.frame, self.label).partitions(requests)
        return [partial(_with_count, first, self._rows.left_out), *others]

    @cached_property
    def _rows(self) -> Rows:
        rows = Rows.joined([_paired(self._found), *chain.from_iterable(map(_stored, self._stores))])
        if errors := sum(not (each.match or each.timeline) for each in self._found):
            progress.log.info("Left out %s in place of a match or timeline.", counted(errors, "error"))
        self._found = []
        games = rows.frame["game_id"]
        if lacking := games.n_unique() - games.filter(rows.frame["gold_diff"].is_not_null()).n_unique():
            progress.log.info("No lane differences in %s without a timeline to 14 minutes.", counted(lacking, "game"))
        return rows


def _with_count(partition: Partition, left_out: Counter[str]) -> Rows:
    return Rows(partition().frame, left_out)


def _stored(source: StoreInput) -> Iterator[Rows]:
    def decoded(identifier: str, *texts: str | None) -> Iterator[Found]:
        for text in filter(None, texts):
            try:
                document = msgspec.json.decode(text, type=Document, strict=False)
            except (msgspec.DecodeError, RecursionError) as error:
                progress.log.info("Skipped a document of match %s in %s: %s.", identifier, source.label, error)
            else:
                yield from (found._replace(id=identifier) for found in contents(document))

    spans = source.store.match_spans()
    with progress.track("Reading matches", len(spans)) as advance:
        for matches in in_threads(source.store.matches, spans):
            texts = matches.select("match_id", "match", "timeline").iter_rows()
            yield _paired([found for row in texts for found in decoded(*row)])
            advance(1)


def _paired(found: Sequence[Found]) -> Rows:
    left_out: Counter[str] = Counter()
    games: dict[str, Match] = {}
    timelines: dict[str | None, Timeline] = {}
    for identifier, match, timeline in found:
        if match:
            identifier = identifier or f"game {match.game_creation or len(games) + 1}"
            if reason := fault(match) or ("in repeated games" if identifier in games else None):
                # An aborted game can come without its players.
                left_out[reason] += len(match.participants or ()) or 10
            else:
                games[identifier] = match
        if timeline:
            timelines[identifier] = timeline
    unnamed = timelines.get(None) if len(games) == 1 and not left_out else None
    rows = (
        row
        for game, match in games.items()
        # A timeline without `metadata` knows only the number in NA1_4321.
        for row in box_scores(game, match, timelines.get(game) or timelines.get(game.rpartition("_")[2]) or unnamed)
    )
    return Rows(pl.DataFrame(rows, SCHEMA), left_out)
