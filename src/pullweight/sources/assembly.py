"""Inputs into a table: held in memory if small, streamed if large."""

from collections.abc import Sequence
from functools import partial

from pullweight.profile import Profile
from pullweight.sources.inputs import Input, all_columns, all_pieces
from pullweight.table import Piece, Rows, Table
from pullweight.table.pieces import load_all
from pullweight.table.plan import Plan, plan_for
from pullweight.table.table import Tally

# Up to this many pieces are read at once and held; more are streamed on each pass.
_HELD_PIECES = 8


def assemble(inputs: Sequence[Input], profile: Profile, carry: Sequence[str]) -> Table:
    columns = all_columns(inputs)
    plan = plan_for(profile, columns, carry)
    pieces = all_pieces(inputs, plan.needs)
    if profile.columns.game or len(pieces) <= _HELD_PIECES:
        rows = plan.build(load_all(pieces))
        table = Table.of(profile, rows)
        table.record(Tally.of(rows))
    else:
        table = Table(profile, [partial(_built, plan, piece) for piece in pieces])
    table.input_columns, table.carried, table.reread = columns, carry, partial(assemble, inputs, profile)
    return table


def _built(plan: Plan, piece: Piece) -> Rows:
    return plan.build(piece())
