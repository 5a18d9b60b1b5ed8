"""Does a player's score repeat itself?"""

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.evaluation.dataset import FEWEST_GAMES, weight_for
from pullweight.evaluation.intervals import player_correlation
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.measures import TARGET_RELIABILITY
from pullweight.evaluation.scoring import HeldOut
from pullweight.stats.groups import group_codes


def measure_reliability(held: HeldOut, measured: Measurements) -> None:
    rows = held.rows
    halves = [rows[rows.half == half] for half in (0, 1)]
    played = np.array([half.played for half in halves])
    players = np.flatnonzero(played.min(axis=0) >= FEWEST_GAMES)
    first, second = (half.means(held.scores[:, rows.half == index])[:, players] for index, half in enumerate(halves))
    games = 2 / (1 / played[:, players]).sum(axis=0)
    weights, roles = weight_for(games), group_codes(rows.usual(rows.role)[players]).codes
    teams = np.array([rows.last(rows.team, order)[players] for order in (rows.by_time, rows.by_time[::-1])])
    estimate = player_correlation(first, second, weights, roles, teams, players)
    if estimate is None:
        reason = f"Too few players of the same role have {FEWEST_GAMES} games in each half."
        if rows.profile.columns.games:
            reason = "A total cannot be halved, and too few players have totals in several cohorts or periods."
        measured.omit(["reliability", "games_needed"], reason)
        return
    measured.add_correlations("reliability", held.methods, estimate, len(players))

    # Noise goes with 1 / games, so the harmonic mean is the length of test that the correlation stands for.
    typical = float(1 / np.average(1 / games, weights=weights))
    measured.notes.append(f"Reliability is that of {typical:,.0f} games, the typical half.")
    low, high = estimate.correlation_bounds()
    bounds = _games_needed(high, typical), _games_needed(low, typical)
    measured.add("games_needed", held.methods, _games_needed(estimate.value, typical), bounds, len(players))


def _games_needed(reliability: Floats, games: float) -> Floats:
    """By the Spearman-Brown formula; infinite where no number of games would do."""
    odds = TARGET_RELIABILITY / (1 - TARGET_RELIABILITY)
    needed = np.maximum(games * odds * ratio(1 - reliability, reliability, np.inf), 1)
    return np.where(np.isnan(reliability), np.nan, needed)
