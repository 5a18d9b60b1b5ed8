"""Inputs put together as a profile's `[rows]`, `[long]`, `[wide]` and `[joins]` say."""

import re
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import find_column, listed
from pullweight.files.inputs import NamedInput, Stacked
from pullweight.files.layouts.joins import Joined, compiled_keys
from pullweight.files.layouts.long import Pivoted, is_long
from pullweight.files.layouts.places import at_places, every_table
from pullweight.files.layouts.wide import Unfolded
from pullweight.profile import Profile
from pullweight.profile.expression import Formula
from pullweight.profile.layout import Join
from pullweight.table import Input
from pullweight.table.formulas import Compiler
from pullweight.table.plan import plan_for

Placed = list[tuple[Input, NamedInput]]
_NAME = re.compile(r"[\w .#:/-]+")


class Arranged(NamedTuple):
    rows: list[Input]
    unused: list[Input]


def arranged(inputs: Sequence[Input], profile: Profile) -> Arranged:
    """The rows of players, with all that can be added to them. Rows that are unfolded or joined already stay so."""
    inputs = every_table(inputs)
    candidates, *places = at_places(inputs, [profile.rows, *profile.joins.values()])
    tables = {name: _having(placed, join) for (name, join), placed in zip(profile.joins.items(), places, strict=True)}
    kinds: dict[tuple[str, ...], Placed] = {}
    for source, table in candidates:
        kinds.setdefault(tuple(table.columns), []).append((source, table))
    builds = {header: _Build.of([placed[0][1]], profile, tables) for header, placed in kinds.items()}
    most = max(len(build.own) for build in builds.values())
    chosen = [header for header, build in builds.items() if 2 * len(build.own) > most and build.has_players(profile)]
    chosen = chosen or [max(builds, key=lambda header: len(builds[header].own))]

    # Files that need the same steps are put together once, so that a related table is read once.
    alike: dict[Hashable, list[NamedInput]] = {}
    used = set()
    for source, table in candidates:
        if (header := tuple(table.columns)) in chosen:
            alike.setdefault(builds[header].steps, []).append(table)
            used.add(id(source))
    whole = [_Build.of(some, profile, tables) for some in alike.values()]
    for build in whole:
        build.check(profile)
        used.update(id(source) for name in build.joined for source, _ in tables[name])
    return Arranged([build.rows for build in whole], [each for each in inputs if id(each) not in used])


def _having(placed: Placed, join: Join) -> Placed:
    """Those with the join's keys and columns. An older file may lack some of the columns, if another has them."""
    keyed = [each for each in placed if _count(join.on | join.either, each[1].columns) == len(join.on | join.either)]
    counts = [_count(join.columns, table.columns) for _, table in keyed]
    most = max(counts, default=0)
    return [each for each, count in zip(keyed, counts, strict=True) if 2 * count > most or not join.columns]


def _count(names: Collection[str], columns: Sequence[str]) -> int:
    return sum(find_column(name, columns) is not None for name in names)


def _lacking_keys(name: str, join: Join, rows: Input) -> list[str]:
    try:
        reads = compiled_keys(name, join, rows.columns)[1]
    except ProfileError:
        # `Match ID` is a column's name only in a table that has it.
        lacking = [text for text in (join.on | join.either).values() if not find_column(text, rows.columns)]
        if not any(map(_NAME.fullmatch, lacking)):
            raise
        return lacking
    return [each.column for each in reads.values() if each.column not in rows.columns]


class _Build(NamedTuple):
    rows: Stacked
    joined: tuple[str, ...]
    own: frozenset[str]
    """The columns that the profile reads, and that were there before any join."""
    steps: Hashable
    """Equal for inputs that are put together in the same way."""

    @classmethod
    def of(cls, inputs: Sequence[NamedInput], profile: Profile, tables: dict[str, Placed]) -> "_Build":
        rows, wide = Stacked(inputs), profile.wide
        if profile.long and is_long(rows.columns, profile.long):
            rows = Pivoted(inputs, profile.long, profile.conflicts == "refuse")
        lines = [rows] if isinstance(rows, Pivoted) else inputs
        if wide and _count(wide.columns, (unfolded := Unfolded(lines, wide)).columns) > _count(
            wide.columns, rows.columns
        ):
            rows = unfolded
        own, itself, joined = rows.columns, {id(each.input) for each in inputs}, []
        had = [each for join in profile.joins.values() for each in join.columns if find_column(each, own)]
        steps = (type(rows), *had)
        for name, join in profile.joins.items():
            others = [table for _, table in tables[name] if id(table.input) not in itself]
            if others and not _lacking_keys(name, join, rows):
                rows = Joined([rows], name, join, Stacked(others), profile.conflicts == "refuse")
                joined.append(name)
        read = frozenset(request.column for request in plan_for(profile, rows.columns).requests.values())
        return cls(rows, tuple(joined), read & set(own), (steps, *joined))

    def has_players(self, profile: Profile) -> bool:
        """Whether each row says who played, and in which game."""
        compiler, named = Compiler(self.rows.columns), profile.columns
        with suppress(ProfileError):
            for text in filter(None, (named.player, named.game, named.games)):
                compiler.compile(Formula(text, "number" if text == named.games else "text"))
        return all(request.column in self.rows.columns for request in compiler.requests.values())

    def check(self, profile: Profile) -> None:
        """Name the join that could not be made, if that is why a column is missing."""
        missing = plan_for(profile, self.rows.columns).missing
        for name, join in profile.joins.items():
            wanted = [each for each in join.columns if _count((each, f"{name}.{each}"), missing)]
            if wanted and name not in self.joined:
                lacking = _lacking_keys(name, join, self.rows)
                cause = (
                    f"{self.rows.label} lacks the key {listed(lacking)}"
                    if lacking
                    else f"no other input has that beside {listed(join.on | join.either)}"
                )
                raise InputError(
                    f"The profile takes {listed(wanted)} from [joins.{name}], but {cause}. "
                    "Give that table too, or add those columns to the rows."
                )
