"""Streaming game rows. Repeats and context are settled within a game, so each must be built in one piece."""

import operator
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pullweight import progress
from pullweight.stats.arrays import has_repeats
from pullweight.table.layout import ROW
from pullweight.table.pieces import Piece, Rows, in_threads
from pullweight.table.plan import Plan
from pullweight.table.spill import Spill

_PIECES_A_HEAP = 2


def game_pieces(plan: Plan, pieces: Sequence[Piece]) -> list[Piece]:
    """Canonical pieces, in input order. This reads the input once, to see where its games are."""
    heads = _heads_to_pass_back(plan, pieces)
    if heads is None:
        return _regrouped(plan, pieces)
    none = heads[0].clear()
    return [
        partial(_built, plan, piece, own.height, following)
        for piece, own, following in zip(pieces, heads, [*heads[1:], none], strict=True)
    ]


def _built(plan: Plan, piece: Piece, skipped: int, following: pl.DataFrame) -> Rows:
    rows = piece()
    return plan.build(Rows(pl.concat([rows.frame[skipped:], following], how="vertical_relaxed"), rows.left_out))


def _game_hashes(plan: Plan, frame: pl.DataFrame) -> pl.Series:
    return plan.game_ids(frame).cast(pl.String).hash()


def _heads_to_pass_back(plan: Plan, pieces: Sequence[Piece]) -> list[pl.DataFrame] | None:
    """For each piece, its first rows if they end a game of the piece before. None if games are spread further."""

    def survey(piece: Piece) -> tuple[pl.Series, pl.DataFrame]:
        frame = piece().frame
        hashes = _game_hashes(plan, frame)
        length = hashes.rle().struct.field("len").head(1).sum()
        # Copied, because a slice would keep the whole piece in memory.
        return hashes, pickle.loads(pickle.dumps(frame.head(int(length))))

    games = []
    heads, last = [], None
    with progress.track("Finding the games", len(pieces)) as advance:
        for hashes, head in in_threads(survey, pieces):
            continues = head.height < len(hashes) and hashes[0] == last
            heads.append(head if continues else head.clear())
            games.append(hashes[heads[-1].height :].unique().to_numpy())
            last = hashes[-1] if len(hashes) else None
            # Looking now and then stops early on shuffled rows, at little cost in all.
            look = len(games).bit_count() == 1 or len(games) == len(pieces)
            if look and has_repeats(np.concatenate(games)):
                return None
            advance(1)
    return heads


def _regrouped(plan: Plan, pieces: Sequence[Piece]) -> list[Piece]:
    """Sort the rows into heaps of whole games on disk, build those, and sort the result back into input order."""
    by_game, by_position = Spill(), Spill()
    left_out: Counter[str] = Counter()
    position = 0
    with progress.track("Sorting the games", 2 * len(pieces)) as advance:
        heaps = -(-len(pieces) // _PIECES_A_HEAP)
        for rows in in_threads(operator.call, pieces):
            frame = rows.frame.with_columns(pl.int_range(position, position + rows.frame.height).alias(ROW))
            by_game.add(frame, _game_hashes(plan, frame) % heaps)
            left_out, position = left_out + rows.left_out, position + frame.height
            advance(1)
        for rows in in_threads(lambda heap: plan.build(Rows(by_game.heap(heap))), sorted(by_game.heaps)):
            by_position.add(rows.frame, rows.frame[ROW] * heaps // position)
            left_out += rows.left_out
            advance(_PIECES_A_HEAP)
    nothing = partial(Rows, rows.frame.clear().drop(ROW), left_out)
    return [*(_SpilledPiece(by_position, heap) for heap in sorted(by_position.heaps)), nothing]


@dataclass(frozen=True)
class _SpilledPiece:
    spill: Spill
    heap: int

    def __call__(self) -> Rows:
        return Rows(self.spill.heap(self.heap).sort(ROW).drop(ROW))

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers cannot see this machine's temporary folder, so they get the rows.
        return partial, (Rows, self().frame)
