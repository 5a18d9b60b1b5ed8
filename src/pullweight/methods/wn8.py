"""WN8, the community's rating for World of Tanks: five stats as ratios to their expected values.

    WN8 = 980 D + 210 D F + 155 F S + 75 C F + 145 min(1.8, W)

Each letter is a ratio (damage, frags, spots, defence, wins), rescaled to run from 0 at its floor to 1 where it is as
expected. F, S and C count only as far as the damage bears them out.
"""

import numpy as np
import polars as pl

from pullweight.core.errors import InputError, UsageError
from pullweight.core.names import listed
from pullweight.methods.base import Baseline, Options, Reason, Scores
from pullweight.methods.sums import MomentMethod, Sums
from pullweight.profile import Profile
from pullweight.table import cohort_columns, stat_column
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
    standing = "ratio"
    neutral = 1.0

    def __init__(self, profile: Profile, options: Options) -> None:
        super().__init__(profile, options)
        if lacking := [stat for stat in STATS if stat not in profile.stats]:
            raise UsageError(f"WN8 is for World of Tanks. It needs stats that the profile lacks: {listed(lacking)}.")

    @property
    def stats(self) -> list[str]:
        return [*STATS, "win_rate"]

    def solve(self, summary: Sums) -> Baseline:
        keys, everyone = self.family(summary)
        cohorts, moments = self.chosen(keys, everyone, self.sound(everyone))
        if not len(cohorts):
            raise InputError(
                f"WN8 needs expected values, and no tank has {self.profile.min_rows} rows to take them from. "
                "Fit on more players, or give BlitzStars' tank averages as the model (--model FILE)."
            )
        means = np.where(moments.own_powers()[..., 0] > 0, moments.centre + moments.offset(), np.nan)
        used = [*map(list(self.profile.stats).index, STATS), -1]
        return Baseline(cohorts, {"expected": np.ascontiguousarray(means.T[used])})

    def check(self, baseline: Baseline) -> None:
        baseline.expect(expected=(len(self.stats), len(baseline.cohorts)))

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort = baseline.cohorts.locate(frame, cohort_columns(self.profile))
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
