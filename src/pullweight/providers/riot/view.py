"""Finding Riot's documents among the inputs, and pairing each match with its timeline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

import msgspec
import polars as pl

from pullweight.core import progress
from pullweight.core.errors import InputError
from pullweight.core.names import counted
from pullweight.files.inputs import FrameInput
from pullweight.providers.base import ORIGIN, Detected, StoreInput, View, with_own_origins
from pullweight.providers.decoding import decode_each
from pullweight.providers.riot.box_scores import (
    COLUMNS,
    LISTED_SOLO_KILLS,
    OWN_NAMES,
    SCHEMA,
    SEAT,
    box_scores,
    fault,
)
from pullweight.providers.riot.documents import Document, Found, Match, Timeline, contents
from pullweight.providers.riot.people import with_one_id_each
from pullweight.table import ColumnRequests, Input, Partition, Rows
from pullweight.table.copies import differing, disagreement, merged_copies
from pullweight.table.partitions import in_threads

_DEPTHS = r"\.info\.(participants\[\d+\]\.|game(Duration|Version))|\.participantFrames"
_ROW_KEY = ("game_id", SEAT)
# Each key gets its own ids, and a copy may lack the tag of a name.
_COMPARED = [name for name in (*COLUMNS, LISTED_SOLO_KILLS) if name not in ("player_id", "player_name", "team")]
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
    return [each if each.id or each.match else each._replace(id=number) for each in contents(document, label)]


class _Matches(View):
    label = "the Riot matches"
    own_names = OWN_NAMES

    def __init__(self, found: list[Found], stores: Sequence[StoreInput]) -> None:
        self._found, self._stores = found, stores

    @property
    def columns(self) -> Sequence[str]:
        return COLUMNS

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        first, *others = FrameInput(self._rows.frame, self.label).partitions(with_own_origins(requests))
        return [partial(_with_count, first, self._rows.left_out), *others]

    @cached_property
    def _rows(self) -> Rows:
        rows = Rows.joined([_paired(self._found), *chain.from_iterable(map(_stored, self._stores))])
        if errors := sum(not (each.match or each.timeline) for each in self._found):
            progress.log.info("Left out %s in place of a match or timeline.", counted(errors, "error"))
        self._found = []
        if rows.frame.height > 10:
            rows = Rows(with_one_id_each(rows.frame), rows.left_out)
            rows = _without_repeats(rows) if rows.frame.height > 10 * rows.frame["game_id"].n_unique() else rows
        rows = Rows(rows.frame.with_columns_seq(pl.coalesce("solo_kills", LISTED_SOLO_KILLS)), rows.left_out)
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
                yield from (found._replace(id=identifier) for found in contents(document, source.label))

    spans = source.store.match_spans()
    with progress.track("Reading matches", len(spans)) as advance:
        for matches in in_threads(source.store.matches, spans):
            texts = matches.select("match_id", "match", "timeline").iter_rows()
            yield _paired([found for row in texts for found in decoded(*row)])
            advance(1)


def _paired(found: Sequence[Found]) -> Rows:
    """Ten rows for each copy of a match, with each of the longest copies of its timeline that differ."""
    left_out: Counter[str] = Counter()
    games: list[tuple[str, Match, str]] = []
    timelines: dict[str | None, list[tuple[Timeline, str]]] = defaultdict(list)
    for identifier, match, timeline, label in found:
        if match:
            identifier = identifier or f"game {match.game_creation or len(games) + 1}"
            if reason := fault(match):
                # An aborted game can come without its players.
                left_out[reason] += len(match.participants or ()) or 10
            else:
                games.append((identifier, match, label))
        if timeline and not any(timeline == other for other, _ in timelines[identifier]):
            timelines[identifier].append((timeline, label))
    unnamed = timelines[None] if len({game for game, _, _ in games}) == 1 and not left_out else []
    rows: list[dict[str, object]] = []
    for game, match, label in games:
        # A timeline without `metadata` knows only the number in NA1_4321.
        own = timelines[game] or timelines[game.rpartition("_")[2]] or unnamed
        most = max((timeline.frames for timeline, _ in own), default=0)
        longest: list[tuple[Timeline | None, str]] = [
            (timeline, place) for timeline, place in own if timeline.frames == most
        ]
        for timeline, place in longest or [(None, label)]:
            rows += box_scores(game, match, timeline, f"{place if len(longest) > 1 else label}, match {game}")
    return Rows(pl.DataFrame(rows, SCHEMA), left_out)


def _without_repeats(rows: Rows) -> Rows:
    """Merge the copies of a match. Copies that disagree are an error, as nothing says which is right."""
    frame = merged_copies(rows.frame, _ROW_KEY, _COMPARED)
    clashes = frame.filter(pl.struct(_ROW_KEY).is_duplicated()).sort(_ROW_KEY)
    if clashes.height:
        first = clashes.filter(pl.struct(_ROW_KEY).rle_id() == 0)
        who = f"Participant {first[SEAT][0]} of match {first['game_id'][0]}"
        raise InputError(disagreement(who, differing(first, _COMPARED), first[ORIGIN].to_list()))
    return Rows(frame, rows.left_out + Counter({"in repeated games": rows.frame.height - frame.height}))
