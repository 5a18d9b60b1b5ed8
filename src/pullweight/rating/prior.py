"""What tuning assumes before it has seen a forecast succeed or fail."""

from math import sqrt

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.rating.beliefs import MARGIN_SIZE, Dynamics
from pullweight.rating.evidence import GAME_FEATURES, Evidence, Standards, products
from pullweight.rating.passes import Parameters

# These settings can be negative. Each has this prior standard deviation; the others have theirs on a log scale.
SIGNED = {"debut": 0.7, "transfer": 0.15, "off_role": 0.5, "side_advantage": 0.25, "size_advantage": 0.7}
_LOG_SPREADS = {"debut_involvement": 0.5, "caution": 0.5}
_LOG_SPREAD = 0.8
_USUAL = np.array(Dynamics())
_IS_SIGNED = np.array([name in SIGNED for name in Dynamics._fields])
_SPREADS = np.array([(SIGNED | _LOG_SPREADS).get(name, _LOG_SPREAD) for name in Dynamics._fields])
# For the overall sizes of the margin and of a performance.
_SCALE_SPREADS = np.array([0.3, 0.45])
# What is assumed weighs as much as this many games.
PRIOR_GAMES = 20
_RESULT_WEIGHT = 0.4


class Prior:
    """Where tuning starts. A point counts each setting's distance from there in prior standard deviations."""

    def __init__(self, standards: Standards, evidence: Evidence, lineups: int) -> None:
        games, stats = len(evidence.differences), len(evidence.standings)
        correlations = np.array(standards.correlations)
        trust = games / (games + PRIOR_GAMES)
        # Which stats explain a game's result, together (ridge regression) and each alone.
        alone = correlations[:-2, -1]
        ridge = 0.02 + PRIOR_GAMES / max(1, games)
        together = np.linalg.solve(correlations[:-2, :-2] + ridge * np.eye(stats + 1), alone)
        margin = np.append(together, [0, _RESULT_WEIGHT])
        self._margin = margin / sqrt(max(margin @ correlations @ margin, _RESULT_WEIGHT**2))

        rows = evidence.standings.shape[1]
        covariances = products(evidence.standings) / max(1, rows)

        def unit(weights: Floats) -> Floats:
            return weights / sqrt(weights @ covariances @ weights + 1e-3)

        self._performance = unit(2 * unit(alone[:stats]) + unit(together[:stats] / standards.spreads[:stats]))
        # A team's mean performance makes its margin, so one player's must vary more in a larger team.
        team_size = rows / max(1, lineups)
        self._performance_size = 0.9 * trust * MARGIN_SIZE * sqrt(team_size / 2)
        # Few games cannot tell similar stats apart, so the weights get more freedom as games add up.
        freedom = 0.25 + 0.35 * games / (games + 5_000)
        self._spread = freedom / sqrt(stats + 1) * (np.diag(correlations) > 0)
        self._cuts = np.cumsum([len(Dynamics._fields), 2, stats + len(GAME_FEATURES)])
        self.size = int(self._cuts[-1]) + stats
        chosen = [name.endswith(("variance", "drift", "noise")) for name in Dynamics._fields]
        self.variances = np.eye(self.size)[np.flatnonzero(chosen)]
        """The axes of the settings that are variances."""

    def at(self, points: Floats) -> Parameters:
        """The parameters at one point, or at each line of a table of points."""
        moves, scales, margin, performance = np.split(points, self._cuts, axis=-1)
        sizes = np.exp(_SCALE_SPREADS * scales) * (MARGIN_SIZE, self._performance_size)
        return Parameters(
            np.where(_IS_SIGNED, _USUAL + moves * _SPREADS, _USUAL * np.exp(moves * _SPREADS)),
            sizes[..., :1] * (self._margin + self._spread * margin),
            sizes[..., 1:] * (self._performance + self._spread[: performance.shape[-1]] * performance),
        )
