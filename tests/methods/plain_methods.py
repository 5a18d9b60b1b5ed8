"""WSS and KitScore written plainly, a cohort and a pair at a time, sharing no code with the product."""

from functools import cache

import numpy as np
from numpy.polynomial import Polynomial


class Sample:
    """`x` is [row, stat] per game with NaN for missing; `y` win rates; `g` games; `keys` a tuple for each row."""

    def __init__(self, x, y, g, keys, min_rows=30, min_stats=None):
        # Taking a whole number away is exact, and keeps large offsets from costing the reference its digits.
        self.x = x - np.array([np.floor(np.nanmin(c)) if np.isfinite(c).any() else 0 for c in x.T])
        self.y, self.g, self.keys = y, g, keys
        self.min_rows, self.min_stats = min_rows, min_stats or (x.shape[1] + 1) // 2
        self.members = {}
        for row, key in enumerate(keys):
            for length in range(1, len(key) + 1):
                self.members.setdefault(key[:length], []).append(row)
        self.cohort_of = cache(self._cohort_of)

    @classmethod
    def of(cls, table):
        frame, profile = table.frame, table.profile
        x = frame.select(f"stat:{stat}" for stat in profile.stats).to_numpy() / frame.select("games").to_numpy()
        keys = frame.select(f"cohort:{level}" for level in range(len(profile.cohort))).rows() or [("all",)] * len(x)
        return cls(
            x,
            (frame["outcome"] / frame["games"]).to_numpy(),
            frame["games"].to_numpy(),
            keys,
            profile.min_rows,
            profile.min_stats,
        )

    def _cohort_of(self, key):
        while key:
            outcomes = self.y[self.members[key]]
            if len(outcomes) >= self.min_rows and np.nanmin(outcomes) < np.nanmax(outcomes):
                return key
            key = key[:-1]
        return None

    def scores(self, fit, score):
        fitted = cache(lambda key: fit(*(each[self.members[key]] for each in (self.x, self.y, self.g))))
        result = np.full(len(self.y), np.nan)
        for row, key in enumerate(self.keys):
            if self.cohort_of(key) and np.isfinite(self.x[row]).sum() >= self.min_stats:
                result[row] = score(fitted(self.cohort_of(key)), self.x[row], self.y[row])
        return result


def _both(a, b, g):
    known = np.isfinite(a) & np.isfinite(b)
    a, b, g = a[known], b[known], g[known]
    return a, b, g, len(a) > 0 and np.ptp(a) > 0 and np.ptp(b) > 0


def pearson(a, b, g):
    a, b, g, varied = _both(a, b, g)
    if not varied:
        return 0.0
    covariance = np.cov(a, b, aweights=g, ddof=0)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def wss(sample, literal=False):
    def fit(x, y, g):
        mu, sigma = np.zeros(x.shape[1]), np.ones(x.shape[1])
        for i, column in enumerate(x.T):
            values, _, weights, varied = _both(column, column, g)
            if varied:
                mu[i] = np.average(values, weights=weights)
                sigma[i] = np.sqrt(np.average((values - mu[i]) ** 2, weights=weights))
        among = np.array([[pearson(a, b, g) for a in x.T] for b in x.T])
        np.fill_diagonal(among, 1)
        values, vectors = np.linalg.eigh(among)
        if values[0] < -1e-10:
            among = vectors @ np.diag(np.maximum(values, 1e-6)) @ vectors.T
            among /= np.sqrt(np.outer(np.diag(among), np.diag(among)))
        return mu, sigma, np.array([pearson(column, y, g) for column in x.T]), among

    def score(fitted, x, _):
        mu, sigma, r, among = fitted
        has = np.isfinite(x)
        r, z = r[has], ((x - mu) / sigma)[has]
        divisor = r.sum() if literal else np.sqrt(r @ among[np.ix_(has, has)] @ r)
        return 100 * (r @ z) / divisor if divisor > 0 else np.nan

    return sample.scores(fit, score)


def kitscore(sample, literal=False, degree=3):
    def polynomial(a, b, g):
        a, b, g, varied = _both(a, b, np.ones_like(g) if literal else g)
        if not varied:
            return Polynomial([0.0]), 0.0
        curve = Polynomial.fit(a, b, min(degree, len(set(a)) - 1), w=np.sqrt(g))
        total = np.sum(g * (b - np.average(b, weights=g)) ** 2)
        return curve, 1 - np.sum(g * (b - curve(a)) ** 2) / total

    def fit(x, y, g):
        stats = []
        for i, column in enumerate(x.T):
            curve, r2 = polynomial(column, y, g)
            shared = 1 + sum(polynomial(column, other, g)[1] for k, other in enumerate(x.T) if k != i)
            if r2:
                stats.append((i, curve, r2 / shared, np.nanmin(column), np.nanmax(column)))
        return stats

    def score(stats, x, y):
        total = weights = 0.0
        for i, curve, weight, low, high in stats:
            if np.isfinite(x[i]):
                predicted = curve(x[i]) if literal else min(max(curve(min(max(x[i], low), high)), 0), 1)
                total += weight * (y - predicted)
                weights += weight
        return 1000 * total / weights if weights else np.nan

    return sample.scores(fit, score)
