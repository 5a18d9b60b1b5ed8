"""Forecasts for games that the user imagines: two line-ups, or a team with a player swapped."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.errors import UsageError
from pullweight.core.names import listed
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS, Z_95
from pullweight.rating.lineups import Lineup, Lineups, Members
from pullweight.rating.rotation import expected_lineups, memory
from pullweight.rating.runs import Run
from pullweight.rating.scale import Scale
from pullweight.rating.strengths import strengths

if TYPE_CHECKING:
    from pullweight.rating.series import SeriesModel

# A league's teams are those that have played within this long of when most of them last did.
_SAME_SEASON = timedelta(days=120)


class Meetings(NamedTuple):
    """[line-up, opponent], in log-odds."""

    log_odds: Floats
    """The forecast of one game without sides."""
    edge: Floats
    """What the reference side's advantage adds to it."""
    covariance: Floats
    """Of the line-ups' true strengths."""

    @property
    def doubt(self) -> Floats:
        """The variance of the true lead."""
        variances = np.diag(self.covariance)
        return np.asarray((np.add.outer(variances, variances) - 2 * self.covariance).clip(0))


class Matchups:
    """Forecasts for a day after the last rated game."""

    def __init__(self, run: Run, scale: Scale, players: pl.DataFrame, teams: pl.DataFrame) -> None:
        self.run, self._scale, self.players, self.teams = run, scale, players, teams
        self.lineups = Lineups(run, players, teams)
        self.shows_ids = bool(run.state.profile.columns.team_name)
        """Whether teams have ids apart from their names."""
        self.has_homes = "home" in run.state.settings.sides

    @cached_property
    def model(self) -> "SeriesModel":
        from pullweight.rating.series import SeriesModel  # a leaderboard does not wait for SciPy to load

        return SeriesModel.learn(self.run)

    @cached_property
    def _memory(self) -> float:
        return memory(self.run)

    def prospects(self, teams: Sequence[Members], fixed: Sequence[bool]) -> tuple[Meetings, Floats]:
        """`meetings` and ratings for the coming weeks, in which teams that are not `fixed` may rotate their players."""
        lineups, shares = expected_lineups(self.run, teams, fixed, self._memory)
        met = self.meetings(lineups, by_size=False)
        return Meetings._make(shares @ each @ shares.T for each in met), shares @ [*map(self.rating, lineups)]

    def meetings(self, lineups: Sequence[Members], by_size: bool = True) -> Meetings:
        settings, date = self.run.state.settings, self.run.as_of + timedelta(days=1)
        found = strengths(settings, self.run.filtered.pool, [each.players for each in lineups], date)
        # How many played a team's last game says nothing of its next, and it will fill its empty places.
        named = by_size and not all(each.team_id for each in lineups)
        sizes = np.log([(self.lineups.size(each) if named else 1) / len(each.players) for each in lineups])
        gaps = [self.rating(each) - self._mean(each.players) if each.vacancy.share else 0.0 for each in lineups]
        shift = settings.dynamics["size_advantage"] * sizes + np.array(gaps) / POINTS_PER_LOG_ODDS
        covariance = found.covariance + np.diag([each.vacancy.variance for each in lineups]) / POINTS_PER_LOG_ODDS**2
        log_odds = found.log_odds + found.slope * np.subtract.outer(shift, shift)
        return Meetings(log_odds, found.slope * settings.dynamics["side_advantage"], covariance)

    def side_sign(self, side: str | None) -> int:
        """1 for the reference side, -1 for the one that faces it, and 0 for any other."""
        if side is None:
            return 0
        side, known = side.strip().lower(), self.run.state.settings.sides
        if side not in known:
            hint = f"The sides are {listed(known)}." if known else "The rated games have no sides."
            raise UsageError(f"There is no side {side!r}. {hint}")
        return {0: 1, 1: -1}.get(known.index(side), 0)

    def chances(
        self, log_odds: Floats, doubt: Floats, edge: Floats, best_of: int, start: tuple[int, int] = (0, 0)
    ) -> dict[str, Floats]:
        """The `win_probability` of each match-up, and its 95% interval."""
        from pullweight.rating.series import win_chance

        chance = win_chance(self.model.scores(log_odds, doubt, best_of, edge, start))
        low, high = (self.model.interval(log_odds, doubt, best_of, edge, start, reach) for reach in (-Z_95, Z_95))
        return {"win_probability": chance, "low": low, "high": high}

    def series(self, lineup: Lineup, against: Lineup, best_of: int, side: str | None) -> pl.DataFrame:
        from pullweight.rating.series import check_best_of

        check_best_of(best_of)
        sign, pair = self.side_sign(side), self.lineups.opposed(lineup, against)
        met, both = self.meetings(pair), ([0, 1], [1, 0])
        log_odds, doubt, edge = met.log_odds[both], met.doubt[both], met.edge[both] * [sign, -sign]
        columns = self.chances(log_odds, doubt, edge, best_of)
        if best_of > 1:
            scores = self.model.scores(log_odds, doubt, best_of, edge)
            columns |= {f"{wins}-{losses}": chance for (wins, losses), chance in scores.items()}
        elif self.model.draw_margin:
            columns["draw_probability"] = self.model.draw_chance(log_odds + edge)
        return pl.DataFrame({"lineup": [each.label for each in pair], **columns})

    def swap(
        self, team: Lineup, swaps: Mapping[str, str], against: Lineup | None, best_of: int, side: str | None
    ) -> pl.DataFrame:
        from pullweight.rating.series import check_best_of

        check_best_of(best_of)
        sign, before = self.side_sign(side), self.lineups.members(team)
        after = self._swapped(before, swaps)
        if against is None:
            opponents = self._rivals(before)
        else:
            opponents = [self.lineups.opposed(team, against)[1]]
            if taken := [player for player in after.players if player in opponents[0].players]:
                raise UsageError(
                    f"{self.lineups.names(taken)[0]} plays for {opponents[0].label}, and cannot be on both sides. "
                    "Name their line-up with a replacement, or another opponent."
                )
        met, rivals = self.meetings([before, after, *opponents]), np.s_[:2, 2:]
        # Against many opponents, only what is wrong with the team's own rating adds up.
        contrast = np.hstack([np.eye(2), np.full((2, len(opponents)), -1 / len(opponents))])
        doubt = np.diag(contrast @ met.covariance @ contrast.T).clip(0)[:, None].repeat(len(opponents), axis=1)
        chances = self.chances(met.log_odds[rivals], doubt, sign * met.edge[rivals], best_of)
        ratings = np.array([self.rating(each) for each in (before, after)])
        change, reach = ratings[1] - ratings[0], self._reach(before, after)
        return pl.DataFrame(
            {
                "when": ["before", "after"],
                "lineup": [self.lineups.listing(each) for each in (before, after)],
                "rating": ratings,
                **{name: values.mean(axis=1) for name, values in chances.items()},
                "change": [None, change],
                "change_low": [None, change - reach],
                "change_high": [None, change + reach],
            }
        )

    def league_of(self, league: str | None) -> pl.DataFrame:
        """The teams that play in a league now, or all that do where there are no leagues."""
        teams = self.teams.filter("active")
        if "league" in teams:
            teams = teams.filter(pl.col("league").eq_missing(league))
        return teams.filter(pl.col("last_game") >= pl.col("last_game").median() - _SAME_SEASON)

    def _rivals(self, lineup: Members) -> list[Members]:
        leagues = self.players.filter(pl.col("player").is_in(lineup.players)).get_column("league", default=None)
        league = None if leagues is None else leagues.mode().sort(nulls_last=True)[0]
        if leagues is not None and league is None:
            raise UsageError(f"The league of {lineup.label} is not in the data. Name an opponent.")
        rivals = self.league_of(league)
        kept = pl.col("members").list.set_intersection(lineup.players).list.len()
        rivals = rivals.filter(2 * kept <= pl.col("members").list.len())
        if rivals.is_empty():
            raise UsageError(f"No other team plays in the league of {lineup.label}. Name an opponent.")
        return [*map(Members.of, rivals.iter_rows(named=True))]

    def _swapped(self, lineup: Members, swaps: Mapping[str, str]) -> Members:
        if not swaps:
            raise UsageError("A swap needs a player who leaves and one who joins.")
        players, names = list(lineup.players), self.lineups.names(lineup.players)
        moves = [(self.lineups.player(out, among=players), self.lineups.player(new)) for out, new in swaps.items()]
        self.lineups.check_distinct([out for out, _ in moves])
        for leaving, joining in moves:
            if leaving not in lineup.players:
                raise UsageError(f"{self.lineups.names([leaving])[0]} is not in the line-up: {listed(names, 30)}.")
            if joining in lineup.players:
                raise UsageError(f"{self.lineups.names([joining])[0]} is in the line-up already.")
            players[lineup.players.index(leaving)] = joining
        self.lineups.check_distinct(players)
        self.lineups.check_whole(after := lineup._replace(players=players))
        return after

    def _reach(self, before: Members, after: Members) -> float:
        """Half the interval of a swap's change: each pair's share of that of their lead, as if all erred alike."""
        places = np.array([[self._places[player] for player in each.players] for each in (before, after)])
        weights = self.run.filtered.pool.players["involvement"][places]
        shares = (weights / weights.sum(axis=1, keepdims=True)).max(axis=0) * (1 - before.vacancy.share)
        leads = [(share, self._scale.lead(*pair)) for share, pair in zip(shares, places.T, strict=True) if np.ptp(pair)]
        return float(sum(share * (lead["lead_high"] - lead["lead"]) for share, lead in leads))

    def rating(self, lineup: Members) -> float:
        return (1 - lineup.vacancy.share) * self._mean(lineup.players) + lineup.vacancy.points

    def _mean(self, players: Sequence[str]) -> float:
        weights = self.run.filtered.pool.players["involvement"][[self._places[player] for player in players]]
        return float(np.average([self._ratings[player] for player in players], weights=weights))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {player: place for place, player in enumerate(self.run.filtered.pool.player_ids)}

    @cached_property
    def _ratings(self) -> dict[str, float]:
        return dict(self.players.select("player", "rating").iter_rows())
