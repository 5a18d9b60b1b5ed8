"""Learning the filter's settings and stat weights, by making its forecasts of past games as good as they can be."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.progress import track
from pullweight.kernels.simd import WIDTH
from pullweight.profile import Profile
from pullweight.rating.beliefs import MARGIN_SIZE, Dynamics, Records
from pullweight.rating.evidence import Standards, products
from pullweight.rating.passes import Trials, tried
from pullweight.rating.places import Field, log_losses
from pullweight.rating.pool import Pool
from pullweight.rating.prior import PRIOR_GAMES, Prior
from pullweight.rating.schedule import game_heads, game_starts, lineup_starts
from pullweight.rating.settings import Settings
from pullweight.table.partitions import in_threads

# More games than this barely change the settings, so only the latest are used.
_MAX_GAMES = 50_000
# Real stats also show style, so however many box scores there are, they weigh no more than this many. So
# reading more than the next figure would only cost time.
_MAX_BOX_SCORE_WEIGHT = 500
_MAX_BOX_SCORES = 12_000
_SOFTENED_GAMES = 5_000
_FIRST_STAGE_GAMES = 10
_MAX_STEPS = 12
_PROBE = 1e-4
_FIRST_PLACE = Dynamics._fields.index("first_place")
# A step that gains less log-likelihood than this ends the search.
_TOLERANCE = 0.5
_SURE_PROMISE = 6 * _TOLERANCE
_STEP_SHARES = np.array([1, 1 / 2, 1 / 4, 1 / 8])


class _Losses(NamedTuple):
    """What some points in the space of settings give."""

    by_game: Floats
    """[point, game]"""
    skills: Floats
    """[point, player]"""


def tune(rows: pl.DataFrame, profile: Profile) -> Settings:
    """The most probable settings given these ordered rows, and a prior that keeps a small league's sensible."""
    rows = rows.filter(pl.col("result").is_not_null()) if rows["result"].has_nulls() else rows
    rows = rows[game_starts(rows)[-_MAX_GAMES - 1 :].min(initial=rows.height) :]
    standards, evidence = Standards.learn(rows, profile)
    sides = _sides(rows)
    pool, fixtures = Pool().entering(rows, profile, sides)
    prior = Prior(standards, evidence, fixtures)
    field = Field(fixtures.games, evidence.results) if evidence.by_place else None
    targets = evidence.results if field else _softened(evidence.results, prior.margins, fixtures.side)

    def trials(points: Floats, surprises: bool, games: int = _MAX_GAMES) -> Trials:
        first = fixtures._replace(day=fixtures.day[:games])
        return tried(first, evidence, prior.at(np.resize(points, (WIDTH, prior.size))), pool, surprises=surprises)

    def box_score_losses(points: Floats) -> _Losses:
        found = trials(points, surprises=True, games=_MAX_BOX_SCORES)
        return _Losses(_surprise_losses(found.surprises), found.skills.T)

    def forecast_losses(points: Floats) -> _Losses:
        found = trials(points, surprises=False)
        log_odds = found.log_odds.T.copy()
        if field:
            first_place = prior.at(np.resize(points, (WIDTH, prior.size))).dynamics[:, [_FIRST_PLACE]]
            return _Losses(field.losses(log_odds, first_place), found.skills.T)
        return _Losses(log_losses(log_odds, targets), found.skills.T)

    # Box scores tell far more about the variances than results do, so they set the start. Results have the last word.
    start, _ = _search(box_score_losses, np.zeros(prior.size), prior.variances)
    point, doubt = _search(forecast_losses, start, prior.axes)
    best, parameters = trials(point, surprises=True), prior.at(point)
    surprises, skills = best.surprises, best.skills[:, 0]
    return Settings(
        until=rows["date"][-1] if rows.height else None,
        standards=standards,
        sides=sides,
        dynamics=dict(zip(Dynamics._fields, parameters.dynamics.tolist(), strict=True)),
        margin_weights=parameters.margin.tolist(),
        performance_weights=parameters.performance.tolist(),
        margin_noise=float(_noise(surprises["margin_square"][:, 0].sum(), surprises["margins"].sum())),
        own_noise=float(_noise(surprises["performance_squares"][:, 0].sum(), surprises["comparisons"].sum())),
        doubt=float(doubt / (np.square(skills).sum() + 1)),
        knows_cups=True,
    )


def _softened(results: Floats, margins: Floats, sides: Floats) -> Floats:
    """Up to halfway to the result that the margin suggests. That holds less luck, so few games mislead tuning less."""
    hints = np.array([margins, sides[::2] - sides[1::2]])
    suggested = 0.5 + np.linalg.solve(products(hints) + np.eye(2), hints @ (results - 0.5)) @ hints
    return np.asarray(results + (suggested - results) / 2 / (1 + len(results) / _SOFTENED_GAMES))


def _sides(rows: pl.DataFrame) -> list[str]:
    """The sides, commonest first. One that both teams share, such as neutral ground, is none."""
    sides = rows.select("game", "side")[lineup_starts(rows)[:-1]]
    counts = sides.filter(pl.col("side").n_unique().over("game") > 1)["side"].drop_nulls().value_counts()
    return counts.sort("count", "side", descending=[True, False])["side"].to_list()


def _noise(squares: Floats, count: int) -> Floats:
    return (squares + PRIOR_GAMES * MARGIN_SIZE**2) / (count + PRIOR_GAMES)


def _surprise_losses(surprises: Records) -> Floats:
    """[trial, game]: the negative log-likelihood of the margin and the performances."""
    squares = (surprises["margin_square"] + surprises["performance_squares"]).T.copy()
    counts = surprises["margins"] + surprises["comparisons"]
    noise = _noise(squares.sum(axis=1, keepdims=True), counts.sum())
    weight = min(0.5, _MAX_BOX_SCORE_WEIGHT / max(1, len(counts)))
    return np.asarray(weight / 2 * (squares / noise + counts * np.log(noise) + surprises["log_determinant"].T))


def _search(losses: Callable[[Floats], _Losses], start: Floats, axes: Floats) -> tuple[Floats, float]:
    """The most probable point along some axes, and the total variance that its doubt adds to the skills.

    Newton's method with halved steps. The games' slopes, from finite differences, also give the curvature (BHHH).
    `losses` takes up to `WIDTH` points.
    """

    def at(moves: Floats) -> _Losses:
        points = start + moves @ axes
        found = in_threads(losses, np.split(points, range(WIDTH, len(points), WIDTH)))
        return _Losses._make(np.concatenate(each)[: len(points)] for each in zip(*found, strict=True))

    def probed(moves: Floats) -> _Losses:
        """At a point, and then a little way along each axis."""
        return at(moves + _PROBE * np.eye(len(axes) + 1, len(axes), k=-1))

    def cost(moves: Floats, by_game: Floats) -> Floats:
        return np.asarray(by_game.sum(axis=-1) + np.square(moves).sum(axis=-1) / 2)

    moves, ahead = np.zeros(len(axes)), None
    with track("Tuning", _MAX_STEPS) as advance:
        for _ in range(_MAX_STEPS):
            here, ahead = ahead or probed(moves), None
            slopes, skill_slopes = ((each[1:] - each[0]) / _PROBE for each in here)
            # A setting that these games never call on, such as a league's drift in one league, needs no more probes.
            used = slopes.any(axis=1) | skill_slopes.any(axis=1) | (moves != 0)
            if not used.all():
                axes, moves, slopes, skill_slopes = axes[used], moves[used], slopes[used], skill_slopes[used]
            curvature, gradient = products(slopes) + np.eye(len(axes)), slopes.sum(axis=1) + moves
            step = -np.linalg.solve(curvature, gradient)
            candidates = moves + np.outer(_STEP_SHARES, step / np.abs(step).max(initial=1))
            before = cost(moves, here.by_game[0])
            # A step that promises much is nearly always taken whole, so the next probes also serve to test it.
            if -gradient @ step > _SURE_PROMISE:
                ahead = probed(candidates[0])
            if ahead and before - cost(candidates[0], ahead.by_game[0]) > _TOLERANCE:
                moves = candidates[0]
            else:
                gains, ahead = before - cost(candidates, at(candidates).by_game), None
                longest = int(np.argmax(gains > 0))
                moves = candidates[longest] if gains[longest] > 0 else moves
                if not gains[longest] > _TOLERANCE:
                    break
            advance(1)
    return start + moves @ axes, float(np.trace(np.linalg.solve(curvature, products(skill_slopes))))


def walk_forward(rows: pl.DataFrame, profile: Profile) -> Floats:
    """Each line-up's chance under settings from earlier games, learned afresh whenever the number of games doubles."""
    games = game_heads(rows)
    played = games["date"].filter(games["result"].is_not_null())
    stages = ((len(played) - 1) // _FIRST_STAGE_GAMES).bit_length()
    ends = played.gather([_FIRST_STAGE_GAMES * 2**stage - 1 for stage in range(stages)])
    chances, earlier = np.zeros(0), rows.clear()
    for end in pl.concat([ends, games["date"].tail(1)]).unique(maintain_order=True):
        so_far, settings = rows.filter(pl.col("date") <= end), tune(earlier, profile)
        stage = settings.chances(settings.run(so_far, profile, Pool()))
        chances, earlier = np.append(chances, stage[len(chances) :]), so_far
    return chances
