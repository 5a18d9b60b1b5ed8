"""Compiled maximum-likelihood fits of five families to sorted, standardised samples.

Whatever has a closed form is solved inside each likelihood, so Newton's method searches one dimension
for gamma and lognormal, two for beta and three for Burr. An end of the support is searched as its
*closeness* to the sample, log(1 + 1 / gap). The likelihood is smooth in that both where the end touches
the sample and where it recedes to infinity, which is where many real maxima lie.
"""

import math

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.elementary import exp, log, log1p
from pullweight.kernels.families import BETA, BURR, GAMMA, LOGNORMAL, NORMAL
from pullweight.kernels.simd import WIDTH

Parameters = tuple[float, float, float, float]  # two shapes, location and scale, as SciPy has them

BINS = 100
MAX_POINTS = 160  # room for the condensed form of any sample that fits in memory
FARTHEST = 0.005  # closeness at a gap of 200 standard deviations
START = (0.4, 0.4, 0.0)
# Burr's likelihood often has two peaks: a far end with a logistic shape, and a near end with a power law.
BURR_STARTS = ((0.05, 0.0, -0.6), (3.0, 1.0, -1.0))
PROBE = 1e-3  # step of the finite differences
TOLERANCE = 1e-7  # gain in mean log-likelihood that ends a search
MAX_STEPS = 60


def _condense(sample: Floats, points: Floats, weights: Floats) -> int:
    """Stand a few weighted points in for a sample, and return how many.

    The extremes, which decide the support, stay as they are. Runs of values grow toward the middle, and
    each becomes the two points that share its first three moments (Gaussian quadrature).
    """
    size = len(sample)
    start = count = 0
    while start < size:
        length = min(start, (size - start) // 2, size // 8) + 1
        mean = variance = third = 0.0
        for i in range(start, start + length):
            mean += sample[i] / length
        for i in range(start, start + length):
            deviation = sample[i] - mean
            variance += deviation * deviation / length
            third += deviation * deviation * deviation / length
        points[count], weights[count] = mean, length / size
        if variance > 1e-18:
            lean = third / (2 * variance)
            reach = np.sqrt(variance + lean * lean)
            points[count], points[count + 1] = mean + lean - reach, mean + lean + reach
            weights[count + 1] = weights[count] * (reach - lean) / (2 * reach)
            weights[count] -= weights[count + 1]
            count += 1
        count += 1
        start += length
    # Points without weight fill up the last vector.
    while count % WIDTH:
        points[count], weights[count] = points[count - 1], 0.0
        count += 1
    return count


def _polygamma(x: float) -> tuple[float, float]:
    """Digamma and trigamma, by recurrence and the asymptotic series."""
    digamma = trigamma = 0.0
    while x < 8:
        digamma -= 1 / x
        trigamma += 1 / (x * x)
        x += 1
    r = 1 / (x * x)
    digamma += np.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r / 252))
    trigamma += 0.5 * r + (1 + r * (1 / 6 - r * (1 / 30 - r / 42))) / x
    return digamma, trigamma


def _beta_shapes(mean: float, variance: float, log_low: float, log_high: float) -> tuple[float, float]:
    """Solve for beta's shapes, given the means of log(y) and log(1 - y)."""
    total = mean * (1 - mean) / variance - 1
    a, b = mean * total, (1 - mean) * total
    for _ in range(30):
        (psi_a, slope_a), (psi_b, slope_b), (psi, slope) = _polygamma(a), _polygamma(b), _polygamma(a + b)
        miss_a, miss_b = log_low - psi_a + psi, log_high - psi_b + psi
        determinant = slope_a * slope_b - slope * (slope_a + slope_b)
        step_a = ((slope_b - slope) * miss_a + slope * miss_b) / determinant
        step_b = ((slope_a - slope) * miss_b + slope * miss_a) / determinant
        a, b = max(a + step_a, a / 4), max(b + step_b, b / 4)
        if step_a * miss_a + step_b * miss_b < 1e-7:
            break
    return a, b


def _profile(family: int, at: Floats, points: Floats, weights: Floats, terms: Floats) -> tuple[float, Parameters]:
    """The best mean log-likelihood at a search position, and the parameters that reach it.

    The sample has mean 0 and variance 1. `at` holds the lower end's closeness, then for beta the upper
    end's, and for Burr the centre and log width of its logistic curve. `terms` is room for two lines of points.
    """
    below = 1 / np.expm1(at[0]) - points[0]  # from the lower end up to the mean
    above = 1 / np.expm1(at[1]) + points[-1] if family == BETA else 0.0
    power = below * np.exp(-at[2])
    offset = at[1] * np.exp(-at[2])
    # Only short loops are vectorised, and only if they sum nothing.
    logs, others = terms[0], terms[1]
    for i in range(len(points)):
        logs[i] = log(1 + points[i] / below)
    if family == BETA:
        for i in range(len(points)):
            others[i] = log(1 - points[i] / above)
    elif family == BURR:
        for i in range(len(points)):
            others[i] = exp(-abs(offset - power * logs[i]))
        for i in range(len(points)):
            others[i] = max(offset - power * logs[i], 0.0) + log1p(others[i])
    else:
        for i in range(len(points)):
            others[i] = logs[i] * logs[i]
    mean_log = other = 0.0
    for i in range(len(points)):
        mean_log, other = mean_log + weights[i] * logs[i], other + weights[i] * others[i]

    if family == LOGNORMAL:
        sigma = np.sqrt(other - mean_log * mean_log)
        return -np.log(sigma * below) - mean_log, (sigma, 0.0, -below, below * np.exp(mean_log))
    if family == GAMMA:
        shape = (3 + mean_log + np.sqrt((mean_log + 3) * (mean_log + 3) - 24 * mean_log)) / (-12 * mean_log)
        for _ in range(2):
            digamma, trigamma = _polygamma(shape)
            shape -= (np.log(shape) - digamma + mean_log) / (1 / shape - trigamma)
        value = shape * (np.log(shape) - 1) - math.lgamma(shape) + (shape - 1) * mean_log - np.log(below)
        return value, (shape, 0.0, -below, below / shape)
    if family == BETA:
        span = below + above
        log_low, log_high = mean_log + np.log(below / span), other + np.log(above / span)
        a, b = _beta_shapes(below / span, 1 / (span * span), log_low, log_high)
        value = (a - 1) * log_low + (b - 1) * log_high - _log_beta(a, b) - np.log(span)
        return value, (a, b, -below, span)
    value = offset - (power + 1) * mean_log - other - np.log(other) - at[2]
    return value, (power, 1 / other, -below, below * np.exp(at[1] / below))


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _newton_step(curvature: Floats, slope: Floats, damping: float, step: Floats) -> bool:
    """Solve (curvature + damping) step = slope in three dimensions; False unless positive definite."""
    a, b, c = curvature[0, 0] + damping, curvature[1, 1] + damping, curvature[2, 2] + damping
    ba, ca = curvature[1, 0] / a, curvature[2, 0] / a
    b -= ba * ba * a
    cb = (curvature[2, 1] - ba * ca * a) / b
    c -= ca * ca * a + cb * cb * b
    second = slope[1] - ba * slope[0]
    step[2] = (slope[2] - ca * slope[0] - cb * second) / c
    step[1] = second / b - cb * step[2]
    step[0] = slope[0] / a - ba * step[1] - ca * step[2]
    return bool(a > 0 and b > 0 and c > 0)


def _maximise(
    family: int,
    start: tuple[float, float, float],
    closest: float,
    points: Floats,
    weights: Floats,
    terms: Floats,
    work: Floats,
) -> tuple[float, Parameters]:
    """Climb a family's likelihood by damped Newton steps within bounds. Returns as `_profile` does."""
    at, trial, low, high, slope, step, ahead = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    curvature = work[7:]
    dimensions = 3 if family == BURR else 2 if family == BETA else 1
    at[0], at[1], at[2] = start
    for i in range(3):
        low[i], high[i] = FARTHEST, closest
    if family == BURR:
        low[1], high[1], low[2], high[2] = -12.0, 12.0, -4.0, 2.0
    best, parameters = _profile(family, at, points, weights, terms)
    damping = 0.01
    for _ in range(MAX_STEPS):
        for i in range(3):
            trial[i], slope[i] = at[i], 0.0
            for j in range(3):
                curvature[i, j] = 1.0 if i == j else 0.0
        for i in range(dimensions):
            trial[i] = at[i] - PROBE
            behind = _profile(family, trial, points, weights, terms)[0]
            trial[i] = at[i] + PROBE
            ahead[i] = _profile(family, trial, points, weights, terms)[0]
            if at[i] < high[i] if ahead[i] > behind else at[i] > low[i]:  # else a bound holds it
                slope[i] = (ahead[i] - behind) / (2 * PROBE)
                curvature[i, i] = (2 * best - ahead[i] - behind) / (PROBE * PROBE)
                for j in range(i):
                    if slope[j] != 0:
                        trial[j] = at[j] + PROBE
                        both = _profile(family, trial, points, weights, terms)[0]
                        curvature[i, j] = (ahead[i] + ahead[j] - both - best) / (PROBE * PROBE)
                        trial[j] = at[j]
            trial[i] = at[i]
        gain = 0.0
        while gain == 0 and damping < 1e4:
            if _newton_step(curvature, slope, damping, step):
                # Long strides could jump a true maximum and land where the likelihood is unbounded.
                stride = max(1.0, abs(step[0]), abs(step[1]), abs(step[2]))
                for i in range(dimensions):
                    trial[i] = min(max(at[i] + step[i] / stride, low[i]), high[i])
                value, reached = _profile(family, trial, points, weights, terms)
                if value > best:
                    gain, best, parameters = value - best, value, reached
            damping = damping / 8 if gain > 0 else max(damping * 4, 1e-5)
        if gain < TOLERANCE:
            break
        for i in range(dimensions):
            at[i] = trial[i]
    return best, parameters


def _histogram_error(family: int, parameters: Parameters, centres: Floats, heights: Floats) -> float:
    """Sum of squares between a fit's density and the histogram."""
    a, b, location, scale = parameters
    constant = _log_beta(a, b) if family == BETA else math.lgamma(a) if family == GAMMA else 0.0
    error = 0.0
    for i in range(BINS):
        y = (centres[i] - location) / scale
        log_y = np.log(y)
        if family == NORMAL:
            density = np.exp(-y * y / 2) / np.sqrt(2 * math.pi)
        elif family == GAMMA:
            density = np.exp((a - 1) * log_y - y - constant)
        elif family == LOGNORMAL:
            density = np.exp(-log_y * log_y / (2 * a * a)) / (a * y * np.sqrt(2 * math.pi))
        elif family == BETA:
            density = np.exp((a - 1) * log_y + (b - 1) * np.log(1 - y) - constant)
        else:
            softplus = max(-a * log_y, 0.0) + np.log1p(np.exp(-abs(a * log_y)))
            density = a * b * np.exp(-(a + 1) * log_y - (b + 1) * softplus)
        miss = density / scale - heights[i]
        error += miss * miss
    return error


def fit_families(values: Floats, bounds: Ints, parameters: Floats, errors: Floats) -> None:
    """Fit every family to each sample `values[bounds[i]:bounds[i + 1]]`, sorted and standardised.

    Fills `parameters[sample, family]` and `errors[sample, family]`, the misfit to the histogram.
    """
    lines, tables = (*np.empty((2, MAX_POINTS)), *np.empty((2, BINS))), (np.empty((2, MAX_POINTS)), np.empty((10, 3)))
    _fit_families(values, bounds, parameters, errors, lines, tables)


@kernel
def _fit_families(
    values: Floats,
    bounds: Ints,
    parameters: Floats,
    errors: Floats,
    lines: tuple[Floats, ...],
    tables: tuple[Floats, ...],
) -> None:
    (points, weights, centres, heights), (terms, work) = lines, tables
    for index in range(len(bounds) - 1):
        sample = values[bounds[index] : bounds[index + 1]]
        count = _condense(sample, points, weights)
        # The likelihood is unbounded where an end meets a value, so ends keep 1 / n deviations away.
        closest = np.log1p(len(sample))
        width = (sample[-1] - sample[0]) / BINS
        for i in range(BINS):
            centres[i], heights[i] = sample[0] + (i + 0.5) * width, 0.0
        for i in range(len(sample)):
            heights[min(int((sample[i] - sample[0]) / width), BINS - 1)] += 1 / (len(sample) * width)
        for family in range(errors.shape[1]):
            best, fitted = -math.inf, (0.0, 0.0, 0.0, 1.0)
            for attempt in range(0 if family == NORMAL else 2 if family == BURR else 1):
                start = START if family != BURR else BURR_STARTS[1] if attempt else BURR_STARTS[0]
                value, reached = _maximise(family, start, closest, points[:count], weights[:count], terms, work)
                if value > best:
                    best, fitted = value, reached
            errors[index, family] = _histogram_error(family, fitted, centres, heights)
            kept = parameters[index, family]
            kept[0], kept[1], kept[2], kept[3] = fitted
