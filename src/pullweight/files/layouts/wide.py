"""A row for each game, with a group of columns for each player, as a row for each player."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from pullweight.core.names import find_column
from pullweight.files.inputs import Stacked
from pullweight.files.values import typed
from pullweight.profile.layout import INPUT_ROW, SLOT, Wide
from pullweight.table import ColumnRequest, ColumnRequests, Partition, Rows


@dataclass(frozen=True)
class Unfolded(Stacked):
    """The input's own columns are still there, the same in each of a game's rows."""

    wide: Wide

    @cached_property
    def columns(self) -> Sequence[str]:
        own = dict.fromkeys(super().columns)
        added = [name for name in self.wide.columns if any(find_column(each, own) for each in self.wide.sources(name))]
        new = [*added, SLOT, INPUT_ROW]
        return [*new, *(name for name in own if not find_column(name, new))]

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        reads: dict[str, ColumnRequest] = {}
        aliases: dict[str, list[str]] = {}
        for alias, (column, kind) in requests.items():
            if column == SLOT:
                aliases[alias] = []
                continue
            if column in self.wide.columns and kind != "origin":
                own = [ColumnRequest(source, kind) for source in self.wide.sources(column)]
            else:
                own = [ColumnRequest(column, "origin" if column == INPUT_ROW else kind)] * len(self.wide.slots)
            aliases[alias] = [f"{each.kind}:{each.column}" for each in own]
            reads |= zip(aliases[alias], own, strict=True)
        of_slot = {alias: request for alias, request in requests.items() if not aliases[alias]}
        slots = typed(pl.DataFrame({SLOT: self.wide.slots}), of_slot, "[wide]", 1)
        partitions = super().partitions(reads or {"any": ColumnRequest("", "raw")})
        return [partial(_unfolded, partition, aliases, slots, len(self.wide.slots)) for partition in partitions]


def _unfolded(partition: Partition, aliases: dict[str, list[str]], slots: pl.DataFrame, count: int) -> Rows:
    rows = partition()
    frame = rows.frame
    line, slot = np.divmod(np.arange(frame.height * count), count)
    lines, places = pl.Series(line), pl.Series(slot * frame.height + line)
    columns = []
    for alias, sources in aliases.items():
        if not sources:
            columns.append(slots[alias].gather(slot))
        elif len(set(sources)) == 1:
            columns.append(frame[sources[0]].gather(lines).alias(alias))
        else:
            stacked = pl.concat([frame[each].to_frame(alias) for each in sources], how="vertical_relaxed")
            columns.append(stacked.to_series().gather(places))
    return Rows(pl.DataFrame(columns), rows.left_out)
