"""Rows with the columns of a related table. That table is held in memory, and the rows stream past it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import polars as pl

from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import counted, find_column, listed
from pullweight.core.progress import log
from pullweight.files.inputs import Stacked
from pullweight.profile.expression import Formula
from pullweight.profile.layout import Join
from pullweight.table import ColumnRequest, ColumnRequests, Partition, Rows
from pullweight.table.copies import disagreement
from pullweight.table.formulas import Compiler
from pullweight.table.partitions import load_all

_FOUND, _CLASH, _ORIGIN = "join:found", "join:clash", "join:origin"


def as_key(value: pl.Expr, by_day: bool = False) -> pl.Expr:
    """Keys are equal whatever their letter case, and whether or not a spreadsheet kept their leading zeros."""
    return (value.dt.date() if by_day else value).cast(pl.String).str.to_lowercase().str.strip_chars_start("0")


def compiled_keys(name: str, join: Join, columns: Sequence[str]) -> tuple[dict[str, pl.Expr], ColumnRequests]:
    """What each key column of the related table must equal, and the columns of the rows that this needs."""
    compiler = Compiler(dict.fromkeys(columns))
    try:
        keys = {
            key: as_key(compiler.compile(Formula(text, "date" if key in join.days else "text")), key in join.days)
            for key, text in (join.on | join.either).items()
        }
    except ProfileError as error:
        raise ProfileError(f"In the profile, a key of [joins.{name[:200]}] is not valid: {error}.") from None
    return keys, compiler.requests


@dataclass
class _Misses:
    """The rows that found no partner, told once, when every partition has been loaded."""

    what: str
    counts: dict[int, tuple[int, int]] = field(default_factory=dict)
    example: str = ""
    told: bool = False

    def add(self, index: int, partitions: int, missed: int, rows: int) -> None:
        self.counts[index] = missed, rows
        if len(self.counts) == partitions and not self.told:
            self.told = True
            missed, rows = map(sum, zip(*self.counts.values(), strict=True))
            if missed:
                log.info(
                    "%s of %s had no partner in %s, such as %s.",
                    f"{missed:,}",
                    counted(rows, "row"),
                    self.what,
                    self.example,
                )


@dataclass(frozen=True)
class Joined(Stacked):
    """Every row stays, once. One that has no partner lacks the added columns."""

    name: str
    join: Join
    table: Stacked
    refuses_conflicts: bool = True

    @cached_property
    def added(self) -> dict[str, str]:
        """The related table's column for each name that it adds."""
        own, theirs = dict.fromkeys(super().columns), dict.fromkeys(self.table.columns)
        added = {name: name for name in self.join.columns if find_column(name, theirs)}
        added |= {f"{self.name}.{name}": name for name in theirs}
        return {name: column for name, column in added.items() if not find_column(name, own)}

    @cached_property
    def columns(self) -> Sequence[str]:
        return [*super().columns, *self.added]

    @property
    def as_fractions(self) -> Self | None:
        rows, table = super().as_fractions, self.table.as_fractions
        return replace(rows or self, table=table or self.table) if rows or table else None

    @cached_property
    def _misses(self) -> _Misses:
        return _Misses(f"{self.table.label} ([joins.{self.name}])")

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        theirs = {
            alias: ColumnRequest(self.added[column], kind)
            for alias, (column, kind) in requests.items()
            if column in self.added and kind != "origin"
        }
        if not theirs:
            return super().partitions(requests)
        keys, reads = compiled_keys(self.name, self.join, super().columns)
        own = {alias: request for alias, request in requests.items() if alias not in theirs}
        partitions = super().partitions({**own, **reads})
        lookup = _Lookup(
            self.join, keys, self._by_key(theirs), list(theirs), list(requests), self._misses, len(partitions)
        )
        return [partial(lookup.load, partition, index) for index, partition in enumerate(partitions)]

    def _by_key(self, requests: ColumnRequests) -> pl.DataFrame:
        """The related table with one row for each key. `_CLASH` says where and in what its copies differ."""
        frame, found = self._keyed(requests), pl.lit(True).alias(_FOUND)
        keys = [name for name in frame.columns if name not in requests]
        if not frame.select(keys).is_duplicated().any():
            return frame.with_columns(found)
        compared = [alias for alias, each in requests.items() if each.kind != "fault" and self.join.copies == "agree"]
        differs = {alias: pl.col(alias).drop_nulls().n_unique() > 1 for alias in compared}
        values = [
            pl.when(differs.get(each, False)).then(None).otherwise(pl.col(each).drop_nulls().mode().min()).alias(each)
            for each in requests
        ]
        if differs and self.refuses_conflicts:
            frame = self._keyed({**requests, _ORIGIN: ColumnRequest("", "origin")})
            names = (pl.when(test).then(pl.lit(requests[alias].column)) for alias, test in differs.items())
            values += [
                pl.concat_str(names, separator="\n", ignore_nulls=True).replace("", None).alias(_CLASH),
                pl.col(_ORIGIN).head(3),
            ]
        return frame.group_by(keys).agg(values).with_columns(found)

    def _keyed(self, requests: ColumnRequests) -> pl.DataFrame:
        """The requested columns beside the keys. With `either`, a row stands once for each of those."""
        on, either, days = self.join.on, self.join.either, self.join.days
        reads = {f"key:{name}": ColumnRequest(name, "date" if name in days else "text") for name in on | either}
        frame = load_all(self.table.partitions({**requests, **reads})).frame
        frame = frame.with_columns(as_key(pl.col(alias), each.kind == "date") for alias, each in reads.items())
        frame = frame.drop_nulls([f"key:{name}" for name in on])
        shared = [pl.col(name) for name in (*requests, *(f"key:{name}" for name in on))]
        ways = [frame.select(*shared, pl.col(f"key:{name}").alias("key:")) for name in either]
        return pl.concat(ways).drop_nulls("key:") if ways else frame.select(shared)


@dataclass(frozen=True)
class _Lookup:
    join: Join
    keys: dict[str, pl.Expr]
    table: pl.DataFrame
    added: list[str]
    aliases: list[str]
    misses: _Misses
    partitions: int

    def load(self, partition: Partition, index: int) -> Rows:
        rows = partition()
        on = {f"key:{name}": self.keys[name] for name in self.join.on}
        on |= {"key:": self.keys[next(iter(self.join.either))]} if self.join.either else {}
        keys = rows.frame.with_columns(**on).select(list(on))
        found = keys.join(self.table, on=list(on), how="left", maintain_order="left")
        if _CLASH in found and (clashes := found.drop_nulls(_CLASH)).height:
            columns = list(dict.fromkeys(clashes[_CLASH][0].split("\n")))
            raise InputError(
                disagreement(f"The key {_spelled(clashes.select(list(on)))}", columns, clashes[_ORIGIN][0].to_list())
                + ' If both are right, give the join more keys, or set copies = "commonest" in it.'
            )
        missed = keys.filter(found[_FOUND].is_null()).drop_nulls()
        if missed.height and not self.misses.example:
            self.misses.example = _spelled(missed)
        self.misses.add(index, self.partitions, missed.height, keys.height)
        columns = [(found if alias in self.added else rows.frame).get_column(alias) for alias in self.aliases]
        return Rows(pl.DataFrame(columns), rows.left_out)


def _spelled(keys: pl.DataFrame) -> str:
    return listed(each or "0" for each in keys.row(0))
