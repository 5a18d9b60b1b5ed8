"""Inputs into a table: held in memory if small, streamed if large."""

import operator
from collections.abc import Sequence
from functools import partial

from pullweight.profile import Profile
from pullweight.sources.inputs import Input, all_columns, all_pieces
from pullweight.table import Piece, Rows, Table
from pullweight.table.pieces import in_threads, load_all
from pullweight.table.plan import Plan, plan_for
from pullweight.table.table import Tally

# Input up to this size is read once and held. More is streamed on each pass.
HELD_PIECES = 4
HELD_ROWS = 2_000_000


def assemble(inputs: Sequence[Input], profile: Profile, carry: Sequence[str]) -> Table:
    """The table of inputs that suit the profile."""
    columns = all_columns(inputs)
    plan = plan_for(profile, columns, carry)
    pieces = all_pieces(inputs, plan.needs)
    if len(pieces) <= HELD_PIECES:
        table = _held(plan, load_all(pieces))
    elif not profile.columns.game:
        table = Table(profile, [partial(_built, plan, piece) for piece in pieces])
    elif rows := _load_if_small(pieces):
        table = _held(plan, rows)
    else:
        from pullweight.table.whole_games import game_pieces

        table = Table(profile, game_pieces(plan, pieces))
    table.input_columns, table.carried, table.reread = columns, carry, partial(assemble, inputs, profile)
    return table


def _held(plan: Plan, rows: Rows) -> Table:
    rows = plan.build(rows)
    table = Table.of(plan.profile, rows)
    table.record(Tally.of(rows))
    return table


def _built(plan: Plan, piece: Piece) -> Rows:
    return plan.build(piece())


def _load_if_small(pieces: Sequence[Piece]) -> Rows | None:
    parts, count = [], 0
    for rows in in_threads(operator.call, pieces):
        parts.append(rows)
        count += rows.frame.height
        # Pieces are of about one size, so the first ones tell the total.
        if count / len(parts) * len(pieces) > HELD_ROWS:
            return None
    return Rows.joined(parts)
