"""Figures for a first look at some rows, or at a model's sample."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pullweight.core.arrays import Floats
from pullweight.methods.summaries import Curve, histogram
from pullweight.profile import Profile
from pullweight.stats.groups import group_means
from pullweight.stats.shrinkage import Population
from pullweight.table import stat_columns
from pullweight.table.keys import per_game

_MOST_DRAWN = 50_000


class StatOverview(NamedTuple):
    """For each of a profile's stats, per game."""

    missing: Floats
    mean: Floats
    histograms: list[Curve]


def stat_overview(rows: pl.DataFrame, profile: Profile) -> StatOverview:
    values, step = per_game(rows, stat_columns(profile)), rows.height // _MOST_DRAWN + 1
    means = group_means(np.zeros(rows.height, np.intp), values, rows["games"].to_numpy())[:, 0]
    histograms = [histogram(each[::step], rows.select("games")[::step]) for each in values]
    return StatOverview(np.isnan(values).mean(axis=1), means, histograms)


def scores_at(population: Population, percentiles: ArrayLike) -> Floats:
    """The adjusted scores of the players at these percentiles."""
    levels = np.linspace(0, 100, len(population.quantiles))
    return np.interp(np.asarray(percentiles, np.float64), levels, population.quantiles)
