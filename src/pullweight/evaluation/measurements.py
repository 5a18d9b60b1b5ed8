"""Where the measures put their figures, and their reasons for having none."""

from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.evaluation.intervals import Estimate
from pullweight.evaluation.measures import MEASURES, WIN_RATE, contenders

_TEXT, _NUMBER = pl.String(), pl.Float64()
_INTERVAL = {"low": _NUMBER, "high": _NUMBER}
_SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    "figures": {"measure": _TEXT, "method": _TEXT, "value": _NUMBER, **_INTERVAL}
    | {"best": pl.Boolean(), "players": pl.Int64(), "detail": _TEXT},
    "comparisons": {"measure": _TEXT, "method": _TEXT, "against": _TEXT, "difference": _NUMBER, **_INTERVAL}
    | {"verdict": _TEXT},
    "roles": {"method": _TEXT, "role": _TEXT, "players": pl.Int64(), "mean": _NUMBER, "spread": _NUMBER}
    | {"top_share": _NUMBER, **_INTERVAL},
    "farming": {"method": _TEXT, "stat": _TEXT, "change": _TEXT, "linked": pl.Boolean(), "points": _NUMBER}
    | {"gain": _NUMBER, **_INTERVAL},
    "omitted": {"measure": _TEXT, "method": _TEXT, "reason": _TEXT},
}
_ROUNDING = 1e-9

Bounds = tuple[Floats, Floats]


class Measurements:
    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in _SCHEMAS}
        self.notes: list[str] = []

    def omit(self, measures: Iterable[str | None], reason: str, method: str | None = None) -> None:
        """Say why there is no figure. None stands for every measure, or every method."""
        self.rows["omitted"] += [(measure, method, reason) for measure in measures]

    def add(
        self,
        measure: str,
        methods: Sequence[str],
        value: Floats,
        bounds: Bounds,
        players: int,
        differences: Bounds | None = None,
        details: Sequence[str | None] | None = None,
    ) -> None:
        """Record a figure for each method that has one, and with the bounds of their `differences`, compare them."""
        known, beaten = np.flatnonzero(~np.isnan(bounds[0])).tolist(), set()
        for method in (each for i, each in enumerate(methods) if i not in known):
            self.omit([measure], "It hardly differs among those compared.", method)
        # No stat moves a win rate, so it would always be best at farming, and hide the best of the rest.
        unrivalled = WIN_RATE if measure.startswith("farming") else None
        for i, k in permutations(known, 2):
            if differences is not None:
                low, high = differences[0][i, k], differences[1][i, k]
                verdict = "unclear"
                if low > _ROUNDING or high < -_ROUNDING:
                    verdict = "better" if (low > 0) == MEASURES[measure].higher_is_better else "worse"
                if verdict == "worse" and methods[k] != unrivalled:
                    beaten.add(i)
                gap = value[i] - value[k]
                self.rows["comparisons"].append((measure, methods[i], methods[k], gap, low, high, verdict))
        for i in known:
            best = None if differences is None or methods[i] == unrivalled else i not in beaten
            figures = [each[i] if np.isfinite(each[i]) else None for each in (value, *bounds)]
            self.rows["figures"].append((measure, methods[i], *figures, best, players, details and details[i]))

    def add_correlations(self, measure: str, methods: Sequence[str], estimate: Estimate, players: int) -> None:
        self.add(
            measure, methods, estimate.value, estimate.correlation_bounds(), players, estimate.differences().bounds()
        )

    def table(self, name: str) -> pl.DataFrame:
        frame = pl.DataFrame(self.rows[name], _SCHEMAS[name], orient="row").fill_nan(None)
        orders = {"measure": list(MEASURES), "method": contenders()}
        keys = [pl.col(key).cast(pl.Enum(order)) for key, order in orders.items() if key in frame]
        return frame.sort(keys, maintain_order=True)
