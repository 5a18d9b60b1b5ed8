"""`rate`, and the ratings, histories and forecasts that it returns."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.errors import InputError, ModelError, UsageError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.model.lookup import rows_of
from pullweight.profile import Profile, ProfileLike
from pullweight.providers.reading import as_table
from pullweight.rating.evidence import GAME_FEATURES
from pullweight.rating.lineups import lineup_rows
from pullweight.rating.scale import Scale
from pullweight.rating.schedule import game_heads, in_order, lineup_starts, rateable, row_schema
from pullweight.rating.state import State, read_state, write_state
from pullweight.rating.tuning import tune, walk_forward, win_probability
from pullweight.table import Table
from pullweight.table.selection import Moment, moment

_PLAYED = pl.col("result").is_not_null()


def rate(
    data: Any,
    *,
    tune_until: Moment | None = None,
    until: Moment | None = None,
    profile: ProfileLike | None = None,
) -> "Ratings":
    """Rate the players in a table, or in anything that `read` takes, from its games up to `until`.

    Settings and stat weights are learned from the games up to `tune_until`, or from all of them. No game's forecast
    ever depends on that game or a later one: the tuning games are forecast with settings learned before them.

    >>> import pullweight as pw
    >>> ratings = pw.rate(pw.simulate.league().rows)
    >>> ratings.players().columns[:7]
    ['rank', 'player', 'name', 'games', 'rating', 'low', 'high']
    """
    tuned_by = _end_of(tune_until)
    table = as_table(data, profile)
    rows = in_order(rateable(table).filter(pl.col("date") <= _end_of(until)))
    played = rows.filter(_PLAYED)
    if played.is_empty():
        raise InputError(f"There is no game with an outcome{f' up to {until}' if until else ''}.")
    if played["date"][0] > tuned_by:
        raise UsageError(f"There is no game to tune on up to {tune_until}: the first is on {played['date'][0]:%F}.")
    settings = tune(played.filter(pl.col("date") <= tuned_by), table.profile)
    return Ratings(State.blank(table.profile, settings), rows)


class Ratings:
    """Players' skill through a run of games. Get one from `rate` or `Ratings.load`.

    A rating of 1500 is the average player. A line-up that averages 100 above its opponents wins 64% of the time.
    """

    def __init__(self, start: State, rows: pl.DataFrame, reported: Sequence[str] = ()) -> None:
        """`rows` follow `start`, in order. The games in `reported` belong to an earlier run's output."""
        self._start, self._rows, self._reported = start, rows, list(reported)
        self._end, self._log_odds, self._trace = start.after(rows)
        self.as_of: datetime = rows.filter(_PLAYED)["date"][-1]
        """The date of the last game that was rated."""
        self._scale = Scale(self._end.settings, self._end.pool, self.as_of)

    def __repr__(self) -> str:
        return (
            f"<Ratings of {counted(self._end.roster.height, 'player')} "
            f"after {counted(len(self._end.game_ids), 'game')}, as of {self.as_of:%F}>"
        )

    @property
    def profile(self) -> Profile:
        return self._end.profile

    @property
    def tuned_until(self) -> datetime | None:
        """The date of the last game that the settings were learned from."""
        return self._end.settings.until

    def players(self, among: Table | None = None) -> pl.DataFrame:
        """The leaderboard: `rank`, `player`, `name`, `games`, `rating` and its 95% interval `low` to `high`.

        Also the latest `team` and `role`, the home `league`, and the date of the `last_game`. With `among`, a filtered
        table, it ranks only the players who appear there.
        """
        players = self._players if among is None else self._players.filter(_is_among(among, "player"))
        return players.select(pl.col("rating").rank("min", descending=True).alias("rank"), pl.all())

    def games(self, among: Table | None = None) -> pl.DataFrame:
        """A row for each team in each game, by date: `game`, `date`, `team`, `win_probability`, `outcome`, `opponent`.

        The probability is from before the game, and counts a draw as half a win. A game without an outcome is
        forecast too. With `among`, a filtered table, only the teams and games that appear there are listed.
        """
        lineups = self._rows[lineup_starts(self._rows)[:-1]]
        first = pl.col("lineup") % 2 == 0
        chance = pl.lit(pl.Series(win_probability(self._forecasts).repeat(2)))
        team = pl.coalesce("team_name", "team")
        games = lineups.select(
            "game",
            "date",
            "team",
            win_probability=pl.when(first).then(chance).otherwise(1 - chance),
            outcome=pl.when(first).then("result").otherwise(1 - pl.col("result")),
            opponent=pl.when(first).then(pl.col("team").shift(-1)).otherwise(pl.col("team").shift()),
            **({"team_name": team} if self.profile.columns.team_name else {}),
            **({"league": pl.col("league")} if self.profile.columns.league else {}),
        ).filter(~pl.col("game").is_in(self._reported))
        return games if among is None else games.filter(_is_among(among, "game", "team"))

    def history(self, player: str | None = None, among: Table | None = None) -> pl.DataFrame:
        """The `rating`, `low` and `high` after each game, by date, of the player with this id or name, or of everyone.

        The other columns are `player`, `name`, `game`, `date`, `team` and `outcome`. With `among`, a filtered table,
        only its rows are listed.
        """
        wanted = _PLAYED & ~pl.col("game").is_in(self._reported)
        if player is not None:
            wanted &= pl.col("player") == rows_of(Table.of(self.profile, self._players), str(player))["player"][0]
        if among is not None:
            wanted &= _is_among(among, "player", "game")
        chosen = self._rows.select(wanted).to_series()
        about = self._rows.filter(chosen).select(
            "player",
            pl.coalesce("name", "player"),
            "game",
            "date",
            pl.coalesce("team_name", "team").alias("team"),
            "outcome",
        )
        return about.with_columns(**self._scale.points(self._trace[chosen.to_numpy()]))

    def leagues(self, among: Table | None = None) -> pl.DataFrame:
        """Each home `league`, strongest first, with the number of its `players` and their mean `rating`."""
        if not self.profile.columns.league:
            raise UsageError("Rating leagues needs `league` in the profile's [columns].")
        leagues = self.players(among).group_by("league").agg(pl.len().alias("players"), pl.col("rating").mean())
        return leagues.sort("rating", "league", descending=[True, False])

    def weights(self) -> pl.DataFrame:
        """What each `stat` counts for, in log-odds a standard deviation: in a team's `margin` and a `performance`."""
        settings = self._end.settings
        return pl.DataFrame(
            {
                "stat": [*self.profile.stats, *GAME_FEATURES],
                "margin": settings.margin_weights,
                "performance": [*settings.performance_weights, *[None] * len(GAME_FEATURES)],
            }
        )

    def forecast(self, lineup: str | Sequence[str], against: str | Sequence[str], *, side: str | None = None) -> float:
        """The probability that `lineup` would beat `against` a day after `as_of`, counting a draw as half a win.

        Each is a list of players' ids or names, or the name of a team, for those who played its latest game. `side`
        is the first line-up's, such as "home"; without it neither has an advantage.
        """
        rows = lineup_rows(self._end, self._players, (lineup, against), side, self.as_of + timedelta(days=1))
        _, log_odds, _ = self._end.settings.run(rows, self.profile, self._end.pool)
        return float(win_probability(log_odds)[0])

    def update(self, data: Any, *, until: Moment | None = None) -> "Ratings":
        """New ratings that continue these with more games, under the same settings.

        The result equals one run over all the games with the same `tune_until`. Games that were rated already are
        skipped, and `games` and `history` cover only the new ones.
        """
        table = as_table(data, self.profile)
        if row_schema(table.profile) != row_schema(self.profile):
            raise ModelError(
                f"These ratings need a table with their own cohorts and stats: {listed(self.profile.stats)}."
            )
        if until and _end_of(until) < self.as_of:
            raise UsageError(f"These ratings already run to {self.as_of:%F}, so they cannot go back to {until}.")
        rows = in_order(rateable(table).filter(pl.col("date") <= _end_of(until)))
        known = rows["game"].is_in(self._end.game_ids.implode())
        if known.any():
            log.info("Skipped %s rated before.", counted(rows["game"].filter(known).n_unique(), "game"))
        late = rows.filter(~known, _PLAYED, pl.col("date") < self.as_of)
        if late.height:
            raise InputError(
                f"The game {late['game'][0]!r} is new, but dates from {late['date'][0]}, and the ratings already run "
                f"to {self.as_of}. Games are rated in order, so rate all of them again from the start."
            )
        state, latest = self._before_latest()
        rows = in_order(pl.concat([latest, rows.filter(~known, pl.col("date") >= self.as_of)]))
        return Ratings(state, rows, latest["game"].unique().to_list())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state as versioned JSON, replacing the file atomically."""
        write_state(path, *self._before_latest())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Ratings":
        """Open a saved state. It holds the ratings, but not the histories or past forecasts."""
        state, latest = read_state(path)
        return cls(state, latest, latest["game"].unique().to_list())

    def _before_latest(self) -> tuple[State, pl.DataFrame]:
        played = in_order(self._rows.filter(_PLAYED))
        state, _, _ = self._start.after(played.filter(pl.col("date") < self.as_of))
        return state, played.filter(pl.col("date") == self.as_of)

    @cached_property
    def _players(self) -> pl.DataFrame:
        pool, columns = self._end.pool, self.profile.columns
        players = pl.DataFrame(
            {
                "player": pool.player_ids,
                "games": pool.players["games"].copy(),
                **self._scale.points(self._scale.now),
                "league": pl.Series(pool.league_ids).replace("", None).gather(pool.players["home"].copy()),
                "last_game": pool.last_games(),
            }
        ).join(self._end.roster, on="player")
        return players.select(
            "player",
            pl.coalesce("name", "player"),
            *("games", "rating", "low", "high", "team"),
            *(key for key in ("role", "league") if getattr(columns, key)),
            "last_game",
        ).sort("rating", "player", descending=[True, False])

    @cached_property
    def _forecasts(self) -> Floats:
        """Each game's log-odds. The settings saw the tuning games, so those are forecast with earlier settings."""
        if self._reported:
            return self._log_odds
        unseen = (game_heads(self._rows)["date"] > self.tuned_until).to_numpy()
        seen = self._rows.filter(pl.col("date") <= self.tuned_until)
        return np.concatenate([walk_forward(seen, self.profile), self._log_odds[unseen]])


def _end_of(date: Moment | None) -> datetime:
    return moment(date, end_of_day=True) if date else datetime.max


def _is_among(table: Table, *keys: str) -> pl.Expr:
    chosen = table.frame.select(pl.struct(pl.col(keys).cast(pl.String)).unique()).to_series()
    return pl.struct(keys).is_in(chosen.implode())
