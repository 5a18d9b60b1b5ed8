"""What a method shows of one cohort, and the histograms and curves that go into it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.families import FAMILIES
from pullweight.stats.distributions import cdf

_MOST_BINS = 30
_CURVE_POINTS = 48
_TAILS = np.array([0.002, 0.998])

Curve = dict[str, Floats]


@dataclass
class StatSummary:
    stat: str
    bins: Curve
    """The `share` of games from each `start` to its `end`."""
    typical: float
    weight: float
    fit: str = ""
    """The name of the fitted distribution, or why there is none."""
    curve: Curve | None = None
    """The `share` that the fitted distribution gives to a bin around each `x`."""
    polynomial: Curve | None = None
    """The `win_rate` that the method predicts at each `x`."""
    observed: Curve | None = None
    """The mean `x` and `win_rate` in groups of similar values."""


@dataclass
class CohortSummary:
    stats: list[StatSummary]
    correlations: Floats | None = None
    """Among the profile's stats and, last, the outcome. If the method has learnt none, the rows' are shown."""
    note: str = ""
    """A sentence on the histograms."""
    rows: int = 0
    """How many rows of the cohort there were to draw."""


def histogram(values: Floats, rows: pl.DataFrame) -> Curve:
    """Whole numbers get bins of whole numbers. The far tails are left off, and still count toward the total."""
    known = np.isfinite(values)
    values, games = values[known], rows.get_column("games").to_numpy()[known]
    if not len(values):
        return dict.fromkeys(("start", "end", "share"), values)
    # In order, the quantiles and the bins both follow from the running total.
    order = np.argsort(values)
    values, running = values[order], np.append(0.0, games[order].cumsum())
    low, high = values[np.searchsorted(running[1:], _TAILS * running[-1])]
    count = int(np.clip(np.sqrt(len(values)), 6, _MOST_BINS))
    if low == high or np.array_equal(values, values.round()):
        step = max(1.0, np.ceil((high - low + 1) / count))
        edges = low - 0.5 + step * np.arange((high - low) // step + 2)
    else:
        edges = np.linspace(low, high, count + 1)
    below = running[np.append(values.searchsorted(edges[:-1]), values.searchsorted(edges[-1], "right"))]
    return {"start": edges[:-1], "end": edges[1:], "share": np.diff(below) / running[-1]}


def points_across(bins: Curve) -> Floats:
    return np.linspace(bins["start"][0], bins["end"][-1], _CURVE_POINTS)


def distribution_curve(bins: Curve, family: int, parameters: Floats) -> Curve | None:
    if not len(bins["start"]) or family >= len(FAMILIES):
        return None
    x, half = points_across(bins), (bins["end"][0] - bins["start"][0]) / 2
    only: Ints = np.zeros(2 * len(x), np.intp)
    below, above = cdf(np.array([family]), parameters[None], only, np.append(x - half, x + half)).reshape(2, -1)
    return {"x": x, "share": above - below}
