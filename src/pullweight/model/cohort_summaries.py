"""What a model has learnt about one cohort, beside the rows that belong to it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.kernels import predictions as kitscore
from pullweight.kernels import standard_scores as wss
from pullweight.kernels.families import FAMILIES, NORMAL
from pullweight.methods.sheep.periods import Periods
from pullweight.methods.sheep.samples import split_cohorts
from pullweight.methods.sheep.scales import GRADINGS, Scales
from pullweight.methods.sums import PartialSums
from pullweight.model.model import Model
from pullweight.stats.correlations import correlations
from pullweight.stats.distributions import cdf
from pullweight.stats.groups import group_codes, group_means
from pullweight.table import cohort_columns
from pullweight.table.keys import per_game

# Enough for a smooth picture. A larger cohort is thinned evenly.
_MOST_ROWS = 20_000
_MOST_BINS = 30
_CURVE_POINTS = 48
_OUTCOME_GROUPS = 10
_TAILS = (0.002, 0.998)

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
    """The `win_rate` that KitScore predicts at each `x`."""
    observed: Curve | None = None
    """The mean `x` and `win_rate` in groups of similar values."""


@dataclass
class CohortSummary:
    rows: int
    stats: list[StatSummary]
    correlations: Floats
    """Among the profile's stats and, last, the outcome."""


class CohortSummaries:
    """The cohorts of a model, drawn with some canonical rows."""

    def __init__(self, model: Model, frame: pl.DataFrame) -> None:
        self._model, self._frame, cohorts = model, frame, model.baseline.cohorts
        keyed, self._sampled = (frame, cohort_columns(model.profile)), np.ones(frame.height, bool)
        if model.method.name == "sheep":
            keyed = split_cohorts(model.profile, frame)
            if "date" in frame:
                # The Sheep score's sample is only the latest years.
                first = model.baseline.arrays["period_starts"][0]
                self._sampled = ~(frame.get_column("date").to_physical().to_numpy() < first)
        self._cohort_of_row = cohorts.locate(*keyed)
        self._family: list[list[int]] = [[] for _ in cohorts.keys]
        for cohort, key in enumerate(cohorts.keys):
            for ancestor in {cohorts.find(key[:length]) for length in range(len(key) + 1)} - {-1}:
                self._family[ancestor].append(cohort)

    def of(self, cohort: int) -> CohortSummary:
        """The summary of a cohort that some of the rows belong to."""
        method = self._model.method
        members = np.flatnonzero(np.isin(self._cohort_of_row, self._family[cohort], kind="table"))
        if self._sampled[members].any():
            members = members[self._sampled[members]]
        rows = self._frame[members[:: len(members) // _MOST_ROWS + 1]]
        drawn = _PAINTERS[method.name](self._model, cohort, rows, method.values(rows))
        return CohortSummary(
            len(members), [each for each in drawn if len(each.bins["share"])], self._related(cohort, rows)
        )

    def _related(self, cohort: int, rows: pl.DataFrame) -> Floats:
        """WSS has learnt correlations. For the other methods they are those of the rows."""
        profile, arrays = self._model.profile, self._model.baseline.arrays
        if self._model.method.name == "wss":
            r = arrays["stats"][cohort, wss.R]
            return np.block([[arrays["correlations"][cohort], r[:, None]], [r, np.ones(1)]])
        partial_fit = PartialSums(replace(profile, columns=replace(profile.columns, cohort=())), 1, weighted=True)
        partial_fit.add(rows)
        related: Floats = correlations(partial_fit.result().moments)[0]
        return related


def _histogram(values: Floats, rows: pl.DataFrame) -> Curve:
    """Whole numbers get bins of whole numbers. The far tails are left off, and still count toward the total."""
    known = np.isfinite(values)
    values, games = values[known], rows.get_column("games").to_numpy()[known]
    if not len(values):
        return dict.fromkeys(("start", "end", "share"), values)
    low, high = np.quantile(values, _TAILS, method="inverted_cdf", weights=games if np.ptp(games) else None)
    count = int(np.clip(np.sqrt(len(values)), 6, _MOST_BINS))
    if low == high or np.array_equal(values, values.round()):
        step = max(1.0, np.ceil((high - low + 1) / count))
        edges = low - 0.5 + step * np.arange((high - low) // step + 2)
    else:
        edges = np.linspace(low, high, count + 1)
    return {"start": edges[:-1], "end": edges[1:], "share": np.histogram(values, edges, weights=games)[0] / games.sum()}


def _curve(bins: Curve, family: int, parameters: Floats) -> Curve | None:
    if not len(bins["start"]) or family >= len(FAMILIES):
        return None
    x, half = np.linspace(bins["start"][0], bins["end"][-1], _CURVE_POINTS), (bins["end"][0] - bins["start"][0]) / 2
    only: Ints = np.zeros(len(x), np.intp)
    below, above = (cdf(np.array([family]), parameters[None], only, x + side) for side in (-half, half))
    return {"x": x, "share": above - below}


def _wss(model: Model, cohort: int, rows: pl.DataFrame, values: Floats) -> list[StatSummary]:
    lines = model.baseline.arrays["stats"][cohort]
    means, r = lines[wss.CENTRE] + lines[wss.OFFSET], lines[wss.R]
    divisor = r.sum() if model.method.options.literal else model.baseline.arrays["deviation"][cohort]
    weights, stats = ratio(r, np.full(len(r), divisor)), []
    for stat, own, mean, scale, weight in zip(
        model.method.stats, values, means, lines[wss.SCALE], weights, strict=True
    ):
        bins = _histogram(own, rows)
        curve = _curve(bins, NORMAL, np.array([0, 0, mean, 1 / scale])) if scale else None
        stats.append(StatSummary(stat, bins, mean, weight, FAMILIES[NORMAL] if scale else "constant", curve))
    return stats


def _kitscore(model: Model, cohort: int, rows: pl.DataFrame, values: Floats) -> list[StatSummary]:
    table = model.baseline.arrays["stats"][cohort]
    weights, stats = ratio(table[kitscore.WEIGHT], np.full(len(values), table[kitscore.WEIGHT].sum())), []
    for stat, own, lines, weight in zip(model.method.stats, values, table.T, weights, strict=True):
        stats.append(drawn := StatSummary(stat, _histogram(own, rows), lines[kitscore.MEAN], weight))
        if len(drawn.bins["start"]) and np.isfinite(lines[kitscore.CENTRE]):
            x = np.linspace(drawn.bins["start"][0], drawn.bins["end"][-1], _CURVE_POINTS)
            limited = not model.method.options.literal
            x = x.clip(lines[kitscore.LOW], lines[kitscore.HIGH]) if limited else x
            predicted = np.polynomial.polynomial.polyval(x - lines[kitscore.CENTRE], lines[kitscore.POLYNOMIAL :])
            drawn.polynomial = {"x": x, "win_rate": predicted.clip(0, 1) if limited else predicted}
            drawn.observed = _observed(own, rows)
    return stats


def _observed(values: Floats, rows: pl.DataFrame) -> Curve:
    games, outcome = rows.get_column("games").to_numpy(), per_game(rows, ["outcome"])[0]
    known = np.isfinite(values + outcome)
    values, games, outcome = values[known], games[known], outcome[known]
    bounds = np.quantile(values, np.arange(1, _OUTCOME_GROUPS) / _OUTCOME_GROUPS) if known.any() else values
    group = np.searchsorted(bounds, values)
    x, win_rate = group_means(group_codes(group).codes, np.array([values, outcome]), games)
    return {"x": x, "win_rate": win_rate}


def _sheep(model: Model, cohort: int, rows: pl.DataFrame, values: Floats) -> list[StatSummary]:
    """The distributions were fitted without each period's drift, so the histograms leave it out too."""
    scales = Scales(**model.baseline.arrays)
    period = Periods(model.baseline.labels["periods"], scales.period_starts).locate(rows)
    stats = []
    for stat, own, scale, weight in zip(
        model.method.stats, values, scales.scale_of[:, cohort], _usual_weights(model, rows), strict=True
    ):
        if scale >= 0:
            bins, grading = _histogram(own - scales.drift(scale, period), rows), scales.grading[scale]
            curve = _curve(bins, grading, scales.parameters[scale])
            stats.append(StatSummary(stat, bins, scales.median[scale], weight, GRADINGS[grading], curve))
    return stats


def _wn8(model: Model, cohort: int, rows: pl.DataFrame, values: Floats) -> list[StatSummary]:
    figures = model.baseline.arrays["expected"][:, cohort], _usual_weights(model, rows)
    return [
        StatSummary(stat, _histogram(own, rows), expected, weight)
        for stat, own, expected, weight in zip(model.method.stats, values, *figures, strict=True)
    ]


def _usual_weights(model: Model, rows: pl.DataFrame) -> Floats:
    """The weights of a row with the most stats."""
    weights = model.scorer.scores(rows.gather_every(rows.height // 40 + 1), explain=True).by_stat["weight"]
    usual: Floats = np.nan_to_num(weights[:, np.isfinite(weights).sum(axis=0).argmax()])
    return usual


_PAINTERS: dict[str, Callable[[Model, int, pl.DataFrame, Floats], list[StatSummary]]] = {
    "wss": _wss,
    "kitscore": _kitscore,
    "sheep": _sheep,
    "wn8": _wn8,
}
