"""Games among any number of teams: what their places say, and the chance of finishing first."""

from statistics import NormalDist

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.stats.groups import group_means

# Forecasts are judged on each team against this many others, so that the cost grows only with the number of teams.
_RIVALS = 3
_FEW_GAMES = 5
_PODIUM_SPREAD = 0.4


def place_differences(totals: Floats, outcomes: Floats, games: Ints) -> Floats:
    """[feature, line-up]: some totals, the podium and the place, each against the game's other teams.

    A place counts as the normal deviate that is usual for it, and the podium is what sets the top apart from the
    bottom. All are scaled to vary as the difference between two teams does.
    """
    counts = np.diff(games)
    game, size = np.arange(len(counts)).repeat(counts), counts.repeat(counts)
    ranks = pl.DataFrame({"game": game, "outcome": outcomes}, nan_to_null=True).select(
        pl.col("outcome").rank().over("game")
    )
    # Blom's approximation to the expected order statistics.
    shares, which = np.unique((ranks.to_series().to_numpy() - 0.375) / (size + 0.25), return_inverse=True)
    deviates = np.array([np.nan if np.isnan(share) else NormalDist().inv_cdf(share) for share in shares.tolist()])[
        which
    ]
    features = np.vstack([totals, deviates**2, deviates])
    return np.asarray((features - group_means(game, features)[:, game]) * np.sqrt(2 * size / (size - 1)))


def podium_weight(podium: Floats, place: Floats, starts: Ints, player: Ints) -> float:
    """What the podium counts for beside the place, by how well each foretells the players' other games.

    In some games a lucky team can win but only a bad one comes last, and in others it is the reverse.
    """
    sizes = np.diff(starts)
    own = place.repeat(sizes)
    elsewhere = (np.bincount(player, own)[player] - own) / (np.bincount(player)[player] + _FEW_GAMES)
    usual = np.add.reduceat(elsewhere, starts[:-1]) / sizes
    signal, chance = max(float(place @ usual), 0) ** 2, usual @ usual / _PODIUM_SPREAD**2
    return float((podium @ usual) * np.sqrt(signal) / (signal + chance + 1e-9))


def winners(outcomes: Floats, games: Ints) -> Floats:
    """Each line-up's share of first place, or NaN until the game is played."""
    counts = np.diff(games)
    best = np.where(np.isnan(outcomes), np.nan, outcomes == np.maximum.reduceat(outcomes, games[:-1]).repeat(counts))
    return np.asarray(best / np.add.reduceat(best, games[:-1]).repeat(counts))


def log_losses(log_odds: Floats, results: Floats) -> Floats:
    # Several times faster than `np.logaddexp`.
    return np.asarray(np.log(1 + np.exp(-np.abs(log_odds))) + log_odds.clip(0) - results * log_odds)


def log_chances_of_first(log_odds: Floats, games: Ints, first_place: float | Floats) -> Floats:
    """[..., line-up]. With `first_place` at 0 it is the Plackett-Luce model, and with two teams it always is."""
    counts = np.diff(games)
    sharpened = log_odds * (1 + first_place * np.log(counts / 2).repeat(counts))
    sharpened -= np.maximum.reduceat(sharpened, games[:-1], axis=-1).repeat(counts, axis=-1)
    return np.asarray(
        sharpened - np.log(np.add.reduceat(np.exp(sharpened), games[:-1], axis=-1)).repeat(counts, axis=-1)
    )


class Field:
    """Judges forecasts of played games by who won, and by who finished above whom."""

    def __init__(self, games: Ints, outcomes: Floats) -> None:
        counts = np.diff(games)
        head, size = games[:-1].repeat(counts), counts.repeat(counts)
        steps = 1 + np.arange(_RIVALS)[:, None] % (size - 1)
        self._games, self._rivals = games, head + (np.arange(len(head)) - head + steps) % size
        self._above = (1 + np.sign(outcomes - outcomes[self._rivals])) / 2
        # The order of n teams tells about as much as (2n - 1) / 3 separate duels would.
        self._weights = (2 * size - 1) / 3 / (size * _RIVALS)
        self._winners = winners(outcomes, games) * (size > 2)

    def losses(self, log_odds: Floats, first_place: Floats) -> Floats:
        """[trial, game], from [trial, line-up]."""
        pairs = log_losses(log_odds[:, None] - log_odds[:, self._rivals], self._above).sum(axis=1)
        first = log_chances_of_first(log_odds, self._games, first_place)
        return np.add.reduceat(self._weights * pairs - self._winners * first, self._games[:-1], axis=1)
