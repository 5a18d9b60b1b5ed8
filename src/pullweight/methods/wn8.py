"""WN8, the community's rating for World of Tanks: five stats as ratios to their expected values.

    WN8 = 980 D + 210 D F + 155 F S + 75 C F + 145 min(1.8, W)

Each letter is a ratio (damage, frags, spots, defence, wins), rescaled to run from 0 at its floor to 1 where it is as
expected. F, S and C count only as far as the damage bears them out.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, ratio
from pullweight.core.errors import InputError, ModelError
from pullweight.core.names import listed
from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.partial_sums import Sums
from pullweight.methods.sums import MomentMethod
from pullweight.profile import Profile
from pullweight.stats.moments import Moments
from pullweight.table import stat_column
from pullweight.table.keys import per_game

STATS = ("damage_dealt", "frags", "spotted", "dropped_capture_points")
_FLOORS = np.array([[0.22], [0.12], [0.38], [0.10], [0.71]])
_POINTS = np.array([[980.0], [210.0], [155.0], [75.0], [145.0]])
_MOST_OVER_DAMAGE = np.array([[0.2], [0.1], [0.1]])
_MOST_FOR_WINS = 1.8


class WN8(MomentMethod):
    name = "wn8"
    title = "WN8"
    measures = "Damage, frags, spots, defence and wins against the tank's expected values. All as expected is 1565."
    for_one_game = True
    standing_name = "ratio"
    neutral = 1.0
    typical_score = float(_POINTS.sum())
    bands = (
        *((0, "#930d0d"), (300, "#cd3333"), (450, "#cc7a00"), (650, "#ccb800"), (900, "#849b24")),
        *((1200, "#4d7326"), (1600, "#4099bf"), (2000, "#3972c6"), (2450, "#793db6"), (2900, "#401070")),
    )
    fewest_players = 30
    other_baseline = "BlitzStars' tank averages as the --model"

    @classmethod
    def unsuited(cls, profile: Profile) -> str | None:
        lacking = listed(stat for stat in STATS if stat not in profile.stats)
        return f"WN8 is for World of Tanks. It needs stats that the profile lacks: {lacking}." if lacking else None

    @property
    def stats(self) -> list[str]:
        return [*STATS, "win_rate"]

    def solve(self, summary: Sums) -> Baseline:
        # A class or tier stands in for a rare tank. If it must for most, the score is WN8 in name only.
        battles, known = summary.moments.own_powers()[:, -1, 0], summary.moments.rows >= self.profile.min_rows
        if 2 * battles[known].sum() <= battles.sum():
            raise InputError(
                f"WN8 needs each tank's expected values, and most of these battles are in tanks with under "
                f"{self.profile.min_rows} rows to take them from. Use more players, or {self.other_baseline}."
            )
        baseline = super().solve(summary)
        baseline.arrays["expected"] = np.ascontiguousarray(baseline.arrays["expected"].T)
        return baseline

    def learn(self, moments: Moments) -> dict[str, Floats]:
        return {"expected": moments.mean()[:, [*map(list(self.profile.stats).index, STATS), -1]]}

    def from_means(self, cohorts: Cohorts, means: Mapping[str, Floats]) -> Baseline:
        expected = np.array([means[name] for name in (*STATS, "outcome")])
        if not len(kept := np.flatnonzero(np.isfinite(expected).all(axis=0))):
            raise ModelError(f"has no tank with averages of battles, wins, {', '.join(STATS)}")
        cohorts = Cohorts([cohorts.keys[each] for each in kept], [cohorts.rows[each] for each in kept])
        return Baseline(cohorts, {"expected": np.ascontiguousarray(expected[:, kept])})

    def overall_standing(self, means: Mapping[str, Floats]) -> Floats:
        """A mean of ratios can be over 1 where the mean value is below the mean expected."""
        return np.where(means["typical"] > 0, ratio(means["value"], means["typical"]), means["standing"])

    def effects(self, tables: Mapping[str, Floats]) -> Floats:
        """A ratio above 1 adds only as much as the formula lets it count."""
        excess = tables["standing"] - 1
        effects: Floats = tables["weight"] * np.minimum(excess, np.maximum(tables["rescaled"] - 1, 0))
        return effects

    def check(self, baseline: Baseline) -> None:
        baseline.expect(expected=(len(self.stats), len(baseline.cohorts)))

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort = self.cohort_of(baseline, frame)
        expected = baseline.arrays["expected"].take(cohort, axis=1)
        ratios = per_game(frame, [*map(stat_column, STATS), "outcome"])
        with np.errstate(all="ignore"):
            # Where nobody in a cohort ever does a thing, everyone is as expected in it.
            ratios = np.where(expected == 0, 0 * ratios + 1, ratios / expected)
            scaled = np.maximum((ratios - _FLOORS) / (1 - _FLOORS), 0)
            damage, frags, _, _, wins = scaled
            np.minimum(scaled[1:4], damage + _MOST_OVER_DAMAGE, out=scaled[1:4])
            np.minimum(wins, _MOST_FOR_WINS, out=wins)
            parts = _POINTS * scaled
            parts[1] *= damage
            parts[2:4] *= frags
            score = parts.sum(axis=0)

        reason = np.zeros(frame.height, np.uint8)
        reason[~np.isfinite(score)] = Reason.FEW_STATS
        reason[frame.get_column("outcome").is_null().to_numpy()] = Reason.NO_OUTCOME
        reason[cohort < 0] = Reason.NO_COHORT
        score[reason > 0] = np.nan
        scores = Scores(cohort, score, reason)
        if explain:
            weight = np.repeat(_POINTS, frame.height, axis=1)
            scores.by_stat = {
                "typical": expected,
                "standing": ratios,
                "weight": weight,
                "part": parts,
                "rescaled": scaled,
            }
        return scores
