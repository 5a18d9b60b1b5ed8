"""Levels by period, and a Kalman smoother for random walks that may jump."""

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel

UNKNOWN_START = 100.0
ROUNDS = 6


@kernel
def smooth_walks(counts: Floats, sums: Floats, usual: Floats, steps: Floats, means: Floats, variances: Floats) -> None:
    """Fill `means` with the level of each walk, whose steps are Cauchy with the scale of `usual`. All are [time, walk].

    Each round re-estimates every step's variance from the last (expectation-maximisation), so a step that the data
    insists on stops being shrunk. `steps` starts as a copy of `usual`.
    """
    times, walks = counts.shape
    for _ in range(ROUNDS):
        for t in range(times):
            for w in range(walks):
                mean, variance = (means[t - 1, w], variances[t - 1, w]) if t else (0.0, UNKNOWN_START)
                variances[t, w] = 1 / (1 / (variance + steps[t, w]) + counts[t, w])
                means[t, w] = mean + variances[t, w] * (sums[t, w] - counts[t, w] * mean)
        for t in range(times - 1, 0, -1):
            for w in range(walks):
                share = steps[t, w] / (variances[t - 1, w] + steps[t, w])
                step = share * (means[t, w] - means[t - 1, w])
                doubt = share * variances[t - 1, w]
                steps[t, w] = (usual[t, w] + step * step + share * share * variances[t, w] + doubt) / 2
                means[t - 1, w] = means[t, w] - step
                variances[t - 1, w] = (1 - share) * (1 - share) * variances[t, w] + doubt


@kernel
def sum_by_period(
    values: Floats, periods: Ints, bounds: Ints, deciles: Floats, counts: Floats, sums: Floats, spreads: Floats
) -> None:
    """Count and sum the z-scores of each sample `values[bounds[i]:bounds[i + 1]]` into [period, i].

    Values far outside its first and last `deciles` are pulled in first, so that one cannot move a whole period.
    """
    for i in range(len(spreads)):
        rows, low, span = range(bounds[i], bounds[i + 1]), deciles[i, 0], deciles[i, 1] - deciles[i, 0]
        size, total, squares = bounds[i + 1] - bounds[i], 0.0, 0.0
        for row in rows:
            tame = min(max((values[row] - low) / span, -2.0), 3.0)
            total, squares = total + tame, squares + tame * tame
            counts[periods[row], i] += 1
            sums[periods[row], i] += tame
        spread = np.sqrt(squares / size - (total / size) * (total / size))
        for period in range(len(sums)):
            sums[period, i] = (sums[period, i] - counts[period, i] * total / size) / spread
        spreads[i] = spread * span
