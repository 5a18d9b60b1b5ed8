"""Learning the filter's settings and stat weights, by making its forecasts of past games as good as they can be."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Floats
from pullweight.core.progress import track
from pullweight.profile import Profile
from pullweight.rating.beliefs import TRACE, Dynamics, Records
from pullweight.rating.evidence import Standards
from pullweight.rating.filter import run
from pullweight.rating.pool import Pool
from pullweight.rating.prior import MARGIN_SIZE, PRIOR_GAMES, Prior
from pullweight.rating.schedule import game_heads
from pullweight.table.partitions import in_threads

# More games than this barely change the settings, so only the latest are used.
_MAX_GAMES = 50_000
# Real stats also show style, so however many box scores there are, they weigh no more than this many.
_MAX_BOX_SCORE_WEIGHT = 1_000
_FIRST_STAGE_GAMES = 10
_MAX_STEPS = 12
_PROBE = 1e-4
# A step that gains less log-likelihood than this ends the search.
_TOLERANCE = 0.5
_NO_TRACE = np.zeros(0, TRACE)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """All that is learned from the tuning games."""

    until: datetime | None
    """The date of the last tuning game."""
    standards: Standards
    sides: list[str]
    """Commonest first. The side advantage is that of the first."""
    dynamics: dict[str, float]
    margin_weights: list[float]
    performance_weights: list[float]
    margin_noise: float
    """The variance, in log-odds, of one unit of the filter's shared and league variances."""
    own_noise: float
    """The same for a player's own variance."""
    doubt: float
    """The variance that uncertain settings add to a skill, as a share of its squared distance from the average."""

    def run(self, rows: pl.DataFrame, profile: Profile, pool: Pool) -> tuple[Pool, Floats, Records]:
        """Rate ordered rows. Returns the pool after them, each game's pre-game log-odds, and each row's trace."""
        pool, fixtures = pool.entering(rows, self.sides)
        weights = np.array(self.margin_weights), np.array(self.performance_weights)
        evidence, trace = self.standards.evidence(rows, profile), np.zeros(rows.height, TRACE)
        log_odds, _ = run(fixtures, evidence, Dynamics(**self.dynamics), *weights, pool.players, pool.leagues, trace)
        return pool, log_odds, trace


class _Trial(NamedTuple):
    log_odds: Floats
    skills: Floats
    surprises: Records


def tune(rows: pl.DataFrame, profile: Profile) -> Settings:
    """The most probable settings given these ordered rows, and a prior that keeps a small league's sensible."""
    rows = rows.filter(pl.col("result").is_not_null())
    rows = rows.filter(pl.col("lineup").rle_id() >= pl.col("lineup").n_unique().cast(pl.Int64) - 2 * _MAX_GAMES)
    standards = Standards.learn(rows, profile)
    evidence = standards.evidence(rows, profile)
    sides = _sides(rows)
    pool, fixtures = Pool().entering(rows, sides)
    prior = Prior(standards, evidence)

    def trial(point: Floats) -> _Trial:
        players, leagues = pool.players.copy(), pool.leagues.copy()
        log_odds, surprises = run(fixtures, evidence, *prior.at(point), players, leagues, _NO_TRACE)
        skills = players["offset"] + leagues["level"][players["home"]]
        return _Trial(log_odds, skills - skills.sum() / max(1, len(skills)), surprises)

    def forecast_losses(tried: _Trial) -> Floats:
        return np.asarray(np.logaddexp(0, tried.log_odds) - evidence.results * tried.log_odds)

    # Box scores tell far more about the variances than results do, so they set the start. Results have the last word.
    start, _, _ = _search(trial, _surprise_losses, np.zeros(prior.size), prior.variances)
    point, best, doubt = _search(trial, forecast_losses, start, np.eye(prior.size))
    dynamics, margin_weights, performance_weights = prior.at(point)
    surprises = best.surprises
    return Settings(
        until=rows["date"][-1] if rows.height else None,
        standards=standards,
        sides=sides,
        dynamics=dynamics._asdict(),
        margin_weights=margin_weights.tolist(),
        performance_weights=performance_weights.tolist(),
        margin_noise=_noise(surprises["margin_square"].sum(), len(surprises)),
        own_noise=_noise(surprises["performance_squares"].sum(), surprises["comparisons"].sum()),
        doubt=float(doubt / (best.skills @ best.skills + 1)),
    )


def _sides(rows: pl.DataFrame) -> list[str]:
    """The sides, commonest first. One that both teams share, such as neutral ground, is none."""
    lineups = rows.select("game", "lineup", "side").unique("lineup").filter(pl.col("side").n_unique().over("game") == 2)
    counts = lineups["side"].drop_nulls().value_counts()
    return counts.sort("count", "side", descending=[True, False])["side"].to_list()


def _noise(squares: float, count: int) -> float:
    return float((squares + PRIOR_GAMES * MARGIN_SIZE**2) / (count + PRIOR_GAMES))


def _surprise_losses(tried: _Trial) -> Floats:
    """The negative log-likelihood of each game's margin and performances."""
    surprises = tried.surprises
    squares, counts = surprises["margin_square"] + surprises["performance_squares"], 1 + surprises["comparisons"]
    noise = _noise(squares.sum(), counts.sum())
    weight = min(1, _MAX_BOX_SCORE_WEIGHT / max(1, len(squares)))
    return np.asarray(weight * (squares / noise + counts * np.log(noise) + surprises["log_determinant"]) / 2)


def _search(
    trial: Callable[[Floats], _Trial], losses: Callable[[_Trial], Floats], start: Floats, axes: Floats
) -> tuple[Floats, _Trial, float]:
    """The most probable point along some axes, its trial, and the total variance that its doubt adds to the skills.

    Newton's method with halved steps. The games' slopes, from finite differences, also give the curvature (BHHH).
    """

    def cost(moves: Floats, tried: _Trial) -> float:
        return float(losses(tried).sum() + moves @ moves / 2)

    moves, best = np.zeros(len(axes)), trial(start)
    with track("Tuning", _MAX_STEPS) as advance:
        for _ in range(_MAX_STEPS):
            probes = list(in_threads(trial, list(start + moves @ axes + _PROBE * axes)))
            slopes = (np.array([losses(probe) for probe in probes]) - losses(best)) / _PROBE
            skill_slopes = (np.array([probe.skills for probe in probes]) - best.skills) / _PROBE
            curvature = slopes @ slopes.T + np.eye(len(axes))
            step = -np.linalg.solve(curvature, slopes.sum(axis=1) + moves)
            step /= max(1, abs(step).max())
            for share in (1, 1 / 2, 1 / 4, 1 / 8):
                tried = trial(start + (moves + share * step) @ axes)
                gained = cost(moves, best) - cost(moves + share * step, tried)
                if gained > 0:
                    moves, best = moves + share * step, tried
                    break
            if not gained > _TOLERANCE:
                break
            advance(1)
    return start + moves @ axes, best, float((skill_slopes * np.linalg.solve(curvature, skill_slopes)).sum())


def walk_forward(rows: pl.DataFrame, profile: Profile) -> Floats:
    """Each game's log-odds under settings from earlier games, learned afresh whenever the number of games doubles."""
    games = game_heads(rows)
    played = games["date"].filter(games["result"].is_not_null())
    stages = ((len(played) - 1) // _FIRST_STAGE_GAMES).bit_length()
    ends = played.gather([_FIRST_STAGE_GAMES * 2**stage - 1 for stage in range(stages)])
    log_odds, earlier = np.zeros(0), rows.clear()
    for end in pl.concat([ends, games["date"].tail(1)]).unique(maintain_order=True):
        so_far = rows.filter(pl.col("date") <= end)
        _, stage, _ = tune(earlier, profile).run(so_far, profile, Pool())
        log_odds, earlier = np.append(log_odds, stage[len(log_odds) :]), so_far
    return log_odds


def win_probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
