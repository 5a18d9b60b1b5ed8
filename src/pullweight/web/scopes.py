"""The leagues, seasons and splits that pages can be narrowed to."""

from itertools import product
from typing import NamedTuple

import polars as pl

from pullweight.web.addresses import Slugs

KEYS = ("league", "season", "split")


class Scope(NamedTuple):
    """Which rows a leaderboard totals. A `split` is a season, or a part of one."""

    league: str | None = None
    split: str | None = None
    pick: str | None = None

    def __str__(self) -> str:
        return " · ".join(filter(None, self))

    def of(self, frame: pl.DataFrame) -> pl.DataFrame:
        tests = [pl.col(key) == value for key, value in (("league", self.league), ("pick", self.pick)) if value]
        if self.split:
            tests.append((pl.col("season") == self.split) | (pl.col("split") == self.split))
        return frame.filter(tests) if tests else frame


class Scopes:
    """Each league in each season and split. A filter that would choose every row is left out.

    A row is in at most one scope of each of the `levels`, such as that of a league's whole seasons.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        self._telling = telling = [key for key in KEYS if key in rows and rows[key].n_unique() > 1]
        start = pl.col("date").min().to_physical() if "date" in rows else pl.lit(None)
        found = rows.group_by(*telling, everything=pl.lit(0)).agg(start=start).to_dicts()
        self.season_of = {each["split"]: each.get("season") for each in found if each.get("split")}
        self.split_noun = "Split" if "split" in telling else "Season"

        times = [None, *(key for key in telling if key != "league")]
        ways = list(product([None, *(key for key in telling if key == "league")], times))
        self.levels = [f"scope:{level}" for level in range(len(ways))]
        """The columns that `assigned` adds. The first is the same for every row."""
        members = [[_scope_of(each, *way) for each in found] for way in ways]
        starts: dict[Scope, float] = {}
        for scopes in members:
            for scope, each in zip(scopes, found, strict=True):
                if scope is not None:
                    starts[scope] = min(starts.get(scope, float("inf")), each["start"] or float("inf"))

        def place(scope: Scope) -> tuple[object, ...]:
            """By league, and then in order of time, with each season ahead of its splits."""
            season = self.season_of.get(scope.split, scope.split)
            within = (scope.split in self.season_of, starts[scope], scope.split or "")
            begins = starts.get(Scope(scope.league, season), 0) if season else -float("inf")
            return (scope.league or "").casefold(), scope.league or "", begins, season or "", *within

        self.all = sorted(starts, key=place)
        self.number = {scope: number for number, scope in enumerate(self.all)}
        self.slugs = Slugs((scope, str(scope)) for scope in self.all)
        self.by_league: dict[str | None, list[Scope]] = {}
        for scope in self.all:
            self.by_league.setdefault(scope.league, []).append(scope)
        self._numbers = pl.DataFrame(
            [
                *(pl.Series(key, [each[key] for each in found], pl.String) for key in telling),
                *(
                    pl.Series(level, [self.number.get(scope) for scope in scopes], pl.Int32)  # type: ignore[arg-type]
                    for level, scopes in zip(self.levels, members, strict=True)
                ),
            ]
        )

    def assigned(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With each row's scope on each level, as its place in `all`."""
        if self._telling:
            frame = frame.join(self._numbers, on=self._telling, how="left", nulls_equal=True, maintain_order="left")
        return frame.with_columns(pl.lit(0, pl.Int32).alias(self.levels[0]))

    def memberships(self, frame: pl.DataFrame, *kept: str) -> pl.DataFrame:
        """Some columns of `assigned` rows, once for each `scope` that the row is in."""
        return pl.concat(frame.select(*kept, scope=level) for level in self.levels).drop_nulls("scope")

    def widening(self, scope: Scope) -> list[Scope]:
        """The scope, and then the same league in ever more of time."""
        return [Scope(scope.league, split) for split in (scope.split, self.season_of.get(scope.split), None)]


def _scope_of(row: dict[str, str | None], league: str | None, time: str | None) -> Scope | None:
    values = [key and row[key] for key in (league, time)]
    return Scope(*values) if all(value or not key for key, value in zip((league, time), values, strict=True)) else None
