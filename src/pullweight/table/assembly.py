"""Inputs into a table: held in memory if small, streamed if large."""

import operator
from collections.abc import Sequence
from functools import partial

from pullweight.profile import Profile
from pullweight.table import Input, Partition, Rows, Table
from pullweight.table.partitions import in_threads, load_all
from pullweight.table.plan import Plan, plan_for
from pullweight.table.table import Tally

# Input up to this size is read once and held. More is streamed on each pass.
HELD_PARTITIONS = 4
HELD_ROWS = 2_000_000


def assemble(source: Input, profile: Profile, carry: Sequence[str]) -> Table:
    """The table of an input that suits the profile."""
    columns = source.columns
    plan = plan_for(profile, columns, carry)
    partitions = source.partitions(plan.requests)
    if len(partitions) <= HELD_PARTITIONS:
        table = _held(plan, load_all(partitions))
    elif not profile.columns.game:
        table = Table(profile, [partial(_built, plan, partition) for partition in partitions])
    elif rows := _load_if_small(partitions):
        table = _held(plan, rows)
    else:
        from pullweight.table.whole_games import game_partitions

        table = Table(profile, game_partitions(plan, partitions))
    table.input_columns, table.carried, table.reread = columns, carry, partial(assemble, source, profile)
    return table


def _held(plan: Plan, rows: Rows) -> Table:
    rows = plan.build(rows)
    table = Table.of(plan.profile, rows)
    table.record(Tally.of(rows))
    return table


def _built(plan: Plan, partition: Partition) -> Rows:
    return plan.build(partition())


def _load_if_small(partitions: Sequence[Partition]) -> Rows | None:
    parts, count = [], 0
    for rows in in_threads(operator.call, partitions):
        parts.append(rows)
        count += rows.frame.height
        # Partitions are of about one size, so the first ones tell the total.
        if count / len(parts) * len(partitions) > HELD_ROWS:
            return None
    return Rows.joined(parts)
