"""From the chance of one game to the chance of each score in a series.

A game is won if a lead, plus an error that all the series' games share, plus the game's own standard normal luck, is
above 0. The shared error is what the ratings have wrong, and how the teams match up on the day.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, ndtr, ndtri

from pullweight.core.arrays import Floats
from pullweight.core.errors import UsageError
from pullweight.core.limits import MAX_BEST_OF
from pullweight.rating.pairings import two_team_games
from pullweight.rating.runs import Run

Score = tuple[int, int]

# A logistic curve is within 0.01 of a normal one that is this much steeper.
LOG_ODDS_PER_LUCK = 1.702
_NODES, _WEIGHTS = hermegauss(21)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_SERIES_BREAK = pl.duration(days=6)
# A longer run of games between two teams is a league of two.
_LONGEST_SERIES = 9
# The priors, as equally likely values.
_QUANTILES = ndtri((np.arange(9) + 0.5) / 9) * 1.25
_SHARED = 0.13 * np.exp(0.65 * _QUANTILES)
_LATER_LEAD = 0.9 + 0.07 * _QUANTILES
_LEAD_STEP = 0.05
# Fewer draws than this share of the games are abandoned games and slips.
_FEWEST_DRAWS = 0.003


class SeriesModel(NamedTuple):
    shared: float
    """The variance of the shared error. It is more for two teams whose ratings alone are less sure than that."""
    later_lead: float
    """The share of the favourite's lead that is left after the first game, as the teams adapt and losers choose."""
    draw_margin: float
    """A game is drawn if it ends this near to 0."""

    @classmethod
    def learn(cls, run: Run) -> "SeriesModel":
        """The posterior means, given the series among the rated games."""
        games = head_to_heads(run)
        return cls(*posterior_means(series_in(games) if run.state.profile.columns.team else None), _draw_margin(games))

    def scores(
        self, log_odds: Floats, doubt: Floats, best_of: int, edge: Floats | float = 0.0, start: Score = (0, 0)
    ) -> dict[Score, Floats]:
        """The chance of each final score, best first, for any array of match-ups.

        `log_odds` is the forecast of one game, and `doubt` the variance of the true lead in log-odds. `edge` is a
        side's advantage, which changes hands after each game.
        """
        shared = self.shared_with(doubt)
        return self._scores(self._leads(log_odds, edge, shared), shared, best_of, start)

    def interval(
        self, log_odds: Floats, doubt: Floats, best_of: int, edge: Floats | float, start: Score, reach: float
    ) -> Floats:
        """The chance to win if the true lead is `reach` standard deviations from the rated one."""
        shared, rated = self.shared_with(doubt), doubt / LOG_ODDS_PER_LUCK**2
        leads = [lead + reach * np.sqrt(rated) for lead in self._leads(log_odds, edge, shared)]
        return win_chance(self._scores(leads, shared - rated, best_of, start))

    def draw_chance(self, log_odds: Floats) -> Floats:
        """Of one game. The forecast counts it as half a win, so it is at most twice the underdog's share."""
        return _draw_chance(log_odds, self.draw_margin)

    def shared_with(self, doubt: Floats) -> Floats:
        return np.asarray(np.maximum(self.shared, doubt / LOG_ODDS_PER_LUCK**2))

    def _leads(self, log_odds: Floats, edge: Floats | float, shared: Floats) -> list[Floats]:
        """In the first game, in even games, and in later odd ones."""
        later = self.later_lead * log_odds
        return [_lead(each) * np.sqrt(1 + shared) for each in (log_odds + edge, later - edge, later + edge)]

    def _scores(self, leads: list[Floats], shared: Floats, best_of: int, start: Score) -> dict[Score, Floats]:
        error = np.multiply.outer(np.sqrt(shared), _NODES)
        chances = [ndtr(lead[..., None] + error) for lead in leads[:best_of]]
        reached: dict[Score, Floats] = {start: np.ones_like(error)}
        for game in range(sum(start), best_of):
            won = chances[game and 2 - game % 2]
            for wins, losses in [score for score in reached if not is_over(score, best_of)]:
                chance = reached.pop((wins, losses))
                after_win, after_loss = (wins + 1, losses), (wins, losses + 1)
                reached[after_win] = reached.get(after_win, 0.0) + chance * won
                reached[after_loss] = reached.get(after_loss, 0.0) + chance * (1 - won)
            reached = dict(sorted(reached.items(), key=lambda each: each[0][1] - each[0][0]))
        return {score: np.asarray(chance @ _WEIGHTS) for score, chance in reached.items()}


def is_over(score: Score, best_of: int) -> bool:
    return 2 * max(score) > best_of or sum(score) >= best_of


def win_chance(scores: dict[Score, Floats]) -> Floats:
    """A drawn series counts as half a win."""
    return np.asarray(sum(chance * (1 + np.sign(wins - losses)) / 2 for (wins, losses), chance in scores.items()))


def check_best_of(best_of: int) -> None:
    if not (isinstance(best_of, int) and 1 <= best_of <= MAX_BEST_OF):
        raise UsageError(f"A series is the best of 1 to {MAX_BEST_OF} games, not of {best_of!r}.")


def head_to_heads(run: Run) -> pl.DataFrame:
    """The played `two_team_games`, with `log_odds` as if they had no sides."""
    advantage = pl.col("side") * run.state.settings.dynamics["side_advantage"]
    return two_team_games(run).drop_nulls("result").with_columns(pl.col("log_odds") - advantage)


def series_in(games: pl.DataFrame) -> pl.DataFrame:
    """Runs of games between two teams who met nobody else meanwhile: the first `date` and `log_odds`, and `results`."""
    games = games.with_row_index("order")
    turns = pl.concat([games.select("order", "team"), games.select("order", team="opponent")]).sort("order")
    earlier = pl.col("order").shift().over("team")
    before = (
        turns.with_columns(before=earlier).group_by("order").agg(pl.col("before").first(), same=_all_equal("before"))
    )
    pair = ("team", "opponent")
    goes_on = (pl.col("same") & (pl.col("date").diff() <= _SERIES_BREAK)).fill_null(False)
    return (
        games.join(before, on="order")
        .sort(*pair, "order")
        .group_by(series=(~goes_on).cum_sum())
        .agg(
            pl.col("order", "date", *pair, "log_odds").first(),
            results="result",
            decided=(pl.col("result") != 0.5).all(),
        )
        .filter("decided", pl.col("results").list.len().is_between(2, _LONGEST_SERIES))
        .sort("order")
        .select("date", *pair, "log_odds", "results")
    )


def posterior_means(series: pl.DataFrame | None) -> tuple[float, float]:
    """Of `shared` and `later_lead`. Only its results decide when a series stops, so its format is not needed."""
    likelihood = np.zeros((len(_SHARED), len(_LATER_LEAD)))
    if series is not None and series.height:
        results = pl.col("results").list
        kinds = series.group_by(
            (pl.col("log_odds") / _LEAD_STEP).round() * _LEAD_STEP,
            first=results.first(),
            wins=results.sum() - results.first(),
            later=results.len() - 1,
        ).len()
        log_odds, first, wins, later, count = kinds.sort(pl.all()).cast(pl.Float64).to_numpy().T[..., None]
        leads = _lead(np.multiply.outer(_LATER_LEAD, log_odds))
        for place, shared in enumerate(_SHARED):
            error, scale = np.sqrt(shared) * _NODES, np.sqrt(1 + shared)
            opening, won = ndtr((2 * first - 1) * (_lead(log_odds) * scale + error)), ndtr(leads * scale + error)
            chances = (opening * won**wins * (1 - won) ** (later - wins)) @ _WEIGHTS
            likelihood[place] = np.log(chances.clip(1e-300)) @ count[:, 0]
    posterior = np.exp(likelihood - likelihood.max())
    posterior /= posterior.sum()
    return float(posterior.sum(axis=1) @ _SHARED), float(posterior.sum(axis=0) @ _LATER_LEAD)


def _all_equal(column: str) -> pl.Expr:
    return (pl.col(column).first() == pl.col(column).last()).fill_null(False)


def _lead(log_odds: Floats) -> Floats:
    """The lead that gives this chance against standard normal luck."""
    return np.asarray(ndtri(expit(np.clip(log_odds, -30, 30))))


def _draw_chance(log_odds: Floats, margin: float) -> Floats:
    lead = _lead(log_odds) * np.sqrt(1 + margin**2)
    return np.asarray(np.minimum(ndtr(lead + margin) - ndtr(lead - margin), 2 * expit(-np.abs(log_odds))))


def _draw_margin(games: pl.DataFrame) -> float:
    """The margin that gives as many draws as there were."""
    drawn = games.filter(result=0.5).height / max(1, games.height)
    if drawn < _FEWEST_DRAWS:
        return 0.0
    margins, log_odds = np.linspace(0, 2, 41), np.quantile(games["log_odds"].to_numpy(), np.linspace(0.01, 0.99, 50))
    return float(np.interp(drawn, [_draw_chance(log_odds, margin).mean() for margin in margins], margins))
