"""What tuning assumes before it has seen a forecast succeed or fail."""

from math import sqrt

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.rating.beliefs import MARGIN_SIZE, Dynamics, Fixtures
from pullweight.rating.evidence import GAME_FEATURES, Evidence, Standards, products
from pullweight.rating.passes import Parameters
from pullweight.rating.places import podium_weight

# These settings can be negative. Each has this prior standard deviation; the others have theirs on a log scale.
SIGNED = {"debut": 0.7, "transfer": 0.15, "off_role": 0.5, "side_advantage": 0.25, "size_advantage": 0.7}
_LOG_SPREADS = {"debut_involvement": 0.5, "caution": 0.5}
_LOG_SPREAD = 0.8
_IS_SIGNED = np.array([name in SIGNED for name in Dynamics._fields])
_SPREADS = np.array([(SIGNED | _LOG_SPREADS).get(name, _LOG_SPREAD) for name in Dynamics._fields])
# For the overall sizes of the margin and of a performance.
_SCALE_SPREADS = np.array([0.3, 0.45])
# What is assumed weighs as much as this many games.
PRIOR_GAMES = 20
_RESULT_WEIGHT = 0.2
# A margin is less noisy than the result that it explains.
_FIRST_MARGIN_SIZE = 1.8
# Where more of the games than this share are a player's first for a team, as in pick-up games, a move says less.
_USUAL_TRANSFERS = 0.05
_GLANCE_ROWS = 20_000


class Prior:
    """Where tuning starts. A point counts each setting's distance from there in prior standard deviations."""

    def __init__(self, standards: Standards, evidence: Evidence, fixtures: Fixtures) -> None:
        games, stats = len(evidence.differences), len(evidence.standings)
        correlations = np.array(standards.correlations)
        trust = games / (games + PRIOR_GAMES)
        # Which stats explain a game's result, together (ridge regression) and each alone.
        alone = correlations[:-2, -1]
        ridge = 0.02 + PRIOR_GAMES / max(1, games)
        together = np.linalg.solve(correlations[:-2, :-2] + ridge * np.eye(stats + 1), alone)
        each = np.append(alone[:stats], 0)
        each /= sqrt(each @ correlations[:-2, :-2] @ each + 0.01)
        podium = 0.0
        if evidence.by_place:
            podium = podium_weight(
                evidence.differences[:, -2], evidence.differences[:, -1], fixtures.starts, fixtures.player
            )
        margin = np.append(together + trust * each / 4, _RESULT_WEIGHT * np.array([podium, 1]))
        self._margin = margin / sqrt(max(margin @ correlations @ margin, _RESULT_WEIGHT**2))

        self.margins = evidence.differences @ self._margin

        rows, usual = evidence.standings.shape[1], Dynamics()
        rarity = _USUAL_TRANSFERS / max(_USUAL_TRANSFERS, _transfers(fixtures))
        self._usual = np.array(
            usual._replace(
                transfer_variance=usual.transfer_variance * rarity**2,
                saturation=0.0 if evidence.standings.any() else usual.saturation,
            )
        )
        self._spreads = np.where(np.equal(Dynamics._fields, "transfer"), rarity, 1) * _SPREADS
        covariances = products(evidence.standings) / max(1, rows)

        def unit(weights: Floats) -> Floats:
            return weights / sqrt(weights @ covariances @ weights + 1e-3)

        self._performance = unit(2 * unit(alone[:stats]) + unit(together[:stats] / standards.spreads[:stats]))
        # A team's mean performance makes its margin, so one player's must vary more in a larger team.
        team_size = rows / max(1, len(fixtures.team))
        self._performance_size = 0.9 * trust * MARGIN_SIZE * sqrt(team_size / 2)
        # Few games cannot tell similar stats apart, so the weights get more freedom as games add up.
        freedom = 0.25 + 0.35 * games / (games + 5_000)
        self._spread = freedom / sqrt(stats + 1) * (np.diag(correlations) > 0)
        self._cuts = np.cumsum([len(Dynamics._fields), 2, stats + len(GAME_FEATURES)])
        self.size = int(self._cuts[-1]) + stats
        chosen = [name.endswith(("variance", "drift", "noise")) for name in Dynamics._fields]
        self.variances = np.eye(self.size)[np.flatnonzero(chosen)]
        """The axes of the settings that are variances."""
        idle = {"saturation": evidence.standings.any(), "first_place": not evidence.by_place}
        free = [not idle.get(name) for name in Dynamics._fields], [True] * 2, self._spread, self._spread[:stats]
        self.axes = np.eye(self.size)[np.concatenate(free) > 0]
        """All that are worth a search."""

    def at(self, points: Floats) -> Parameters:
        """The parameters at one point, or at each line of a table of points."""
        moves, scales, margin, performance = np.split(points, self._cuts, axis=-1)
        sizes = np.exp(_SCALE_SPREADS * scales) * (_FIRST_MARGIN_SIZE, self._performance_size)
        return Parameters(
            np.where(_IS_SIGNED, self._usual + moves * self._spreads, self._usual * np.exp(moves * self._spreads)),
            sizes[..., :1] * (self._margin + self._spread * margin),
            sizes[..., 1:] * (self._performance + self._spread[: performance.shape[-1]] * performance),
        )


def _transfers(fixtures: Fixtures) -> float:
    """The share of rows whose player's last game was for another team."""
    order = np.argsort(fixtures.player[-_GLANCE_ROWS:], kind="stable")
    teams = fixtures.team.repeat(np.diff(fixtures.starts))[-_GLANCE_ROWS:][order]
    again = np.diff(fixtures.player[-_GLANCE_ROWS:][order]) == 0
    return float((again & (np.diff(teams) != 0)).sum() / max(1, again.sum()))
