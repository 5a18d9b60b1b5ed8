"""From rows to a baseline."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats
from pullweight.core.errors import InputError
from pullweight.core.names import listed
from pullweight.methods.base import Baseline
from pullweight.methods.impact.calibration import calibrated_size, usual_size
from pullweight.methods.impact.lineups import Lineups, codes_of, combined
from pullweight.methods.impact.norm_fitting import fit_norms, large_cohorts
from pullweight.methods.impact.norms import durations
from pullweight.methods.impact.prior import fit_prior
from pullweight.methods.impact.weights import fit_weights, portable_edges
from pullweight.profile import Profile

_POINTS = 100


def fit_baseline(profile: Profile, signs: Floats, scoring: Flags, counts_time: bool, rows: pl.DataFrame) -> Baseline:
    """`signs` are the stats' stated directions, and `scoring` marks those that games are won by."""
    if not (played := ~(durations(rows) <= 0)).all():
        rows = rows.filter(played)
    cohorts, cohort = large_cohorts(profile, rows)
    if not len(cohorts):
        return Baseline(cohorts, {})
    if cohort.min() < 0:
        rows, cohort = rows.filter(cohort >= 0), cohort[cohort >= 0]
    game = codes_of(rows, "game") if "game" in rows else np.arange(rows.height)
    norms = fit_norms(profile, rows, cohorts, cohort, game)
    _, standing, time = norms.standings(profile, rows, cohort)
    standing[np.isnan(standing)] = 0
    standing[-2] *= counts_time

    lineups = Lineups.of(profile, rows, game)
    prior = fit_prior(lineups, standing, time, signs, scoring)
    if not prior.weights[:-2].any():
        raise InputError(
            "Impact cannot tell what is good here: no stat both varies and has a known direction. Use rows with both "
            "wins and losses, or say which way each stat is better in the profile's [directions]."
        )
    weights, mostly_prior = prior.weights, True
    if lineups.has_teams:
        edges, size = portable_edges(lineups, standing, time), usual_size(lineups, combined(weights, standing))
        weights, mostly_prior = fit_weights(lineups, edges, prior, np.append(signs, [1, 1]), size)
    weights = _POINTS * weights * calibrated_size(lineups, combined(weights, standing))

    notes = [_why_the_prior(lineups)] if mostly_prior else []
    found = zip(profile.stats, signs, weights, strict=False)
    if lower := [stat for stat, sign, weight in found if weight < 0 and not sign]:
        notes.append(f"Lower counts as better for {listed(lower)}, by the results.")
    return norms.as_baseline(weights, notes)


def _why_the_prior(lineups: Lineups) -> str:
    moved = np.bincount(lineups.career)[lineups.career] > np.bincount(lineups.stint)[lineups.stint]
    if not lineups.has_teams:
        why = "the rows do not say who played together"
    elif not lineups.has_rivals:
        why = "the rows hold only one side of each game"
    elif moved.mean() < 0.5:
        why = "few players are seen in more than one team or season"
    else:
        why = "there are too few games to tell the stats apart"
    return f"Impact leans on its prior for what each stat is worth, as {why}."
