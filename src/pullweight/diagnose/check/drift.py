"""How far new rows are from those that a model was fitted on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.names import counted
from pullweight.methods import Reason
from pullweight.model import Model
from pullweight.table import cohort_columns, stat_column

_NOTABLE_SHIFT = 0.2
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Drift:
    """A model's view of new rows."""

    stats: pl.DataFrame
    """For each `stat`: `model_mean` (typical of these rows' cohorts), `shift` in standard deviations, and `drifted`."""
    score: float | None
    """The mean score of these rows."""
    model_score: float | None
    """That of the players whom the model was fitted on, if it knows."""
    fallen_back: int
    """Scored rows whose own cohort the model does not have."""
    unscored: dict[str, int]
    warnings: list[str]


def drift_from(model: Model, rows: pl.DataFrame) -> Drift:
    """Each row is compared with its own cohort, so a new mix of roles or champions is not drift."""
    method, scores = model.method, model.scorer.scores(rows, explain=True)
    games, scored = rows["games"].to_numpy(), scores.reason == Reason.NONE
    lines: list[tuple[str, float | None, float | None, bool]] = []
    warnings = []
    for stat, typical, standing in zip(
        method.stats, scores.by_stat["typical"], scores.by_stat["standing"], strict=True
    ):
        if stat not in method.profile.stats:
            continue
        # A grade is centred on its neutral value even where the stat is skewed, and `typical` is then a median.
        gaps = standing - method.neutral if method.neutral else rows[stat_column(stat)].to_numpy() / games - typical
        known = ~np.isnan(gaps)
        if not known.any():
            lines.append((stat, None, None, False))
            continue
        shift = _shift(gaps[known], games[known])
        drifted = bool(abs(shift) >= max(_NOTABLE_SHIFT, _STANDARD_ERRORS / np.sqrt(known.sum())))
        lines.append((stat, np.average(typical[known], weights=games[known]), shift, drifted))
        if drifted:
            warnings.append(f"{stat} has drifted: it is {shift:+.2f} standard deviations from the model's.")
    if warnings:
        warnings.append("Fit the model again on recent rows, unless these players really are that different.")

    reasons = dict(model.scorer.unscored(scores.reason))
    warnings += [f"{counted(count, 'row')} with no score from this model: {why}." for why, count in reasons.items()]
    depth = np.sum([rows[name].is_not_null().to_numpy() for name in cohort_columns(model.profile)], axis=0)
    used = np.array([len(key) for key in model.baseline.cohorts.keys])[scores.cohort]
    schema = {"stat": pl.String, "model_mean": pl.Float64, "shift": pl.Float64, "drifted": pl.Boolean}
    return Drift(
        pl.DataFrame(lines, schema, orient="row"),
        float(np.average(scores.score[scored], weights=games[scored])) if scored.any() else None,
        model.population.mean if model.population.players else None,
        int((scored & (used < depth)).sum()),
        reasons,
        warnings,
    )


def _shift(gaps: Floats, games: Floats) -> float:
    mean = np.average(gaps, weights=games)
    spread = np.sqrt(np.average((gaps - mean) ** 2, weights=games))
    return float(mean / spread) if spread else 0.0
