"""What each pick adds to a forecast: a fading sum of its teams' results beyond expectation. See `rating.draft`."""

from typing import Any

import numpy as np

from pullweight.kernels.compiled import kernel
from pullweight.kernels.rating_filter import together_until


def kept(effect: Any, day: float) -> Any:
    """The share of an effect's evidence that still counts on a later day."""
    return np.exp(effect["fading"] * (effect["day"] - day))


def _forecast(game: int, fixtures: Any, keys: Any, effects: Any, chances: Any) -> None:
    total, day = 0.0, fixtures.day[game]
    for lineup in range(fixtures.games[game], fixtures.games[game + 1]):
        worth = 0.0
        for row in range(fixtures.starts[lineup], fixtures.starts[lineup + 1]):
            for key in keys[row]:
                if key >= 0:
                    effect = effects[key]
                    share = kept(effect, day)
                    worth += effect.excess * share / (effect.information * share + effect.prior)
        chances[lineup] *= np.exp(worth)
        total += chances[lineup]
    for lineup in range(fixtures.games[game], fixtures.games[game + 1]):
        chances[lineup] /= total


def _learn(lineup: int, day: float, surprise: float, information: float, starts: Any, keys: Any, effects: Any) -> None:
    for row in range(starts[lineup], starts[lineup + 1]):
        for key in keys[row]:
            if key >= 0:
                effect = effects[key]
                share = kept(effect, day)
                excess, known = effect.excess * share, effect.information * share
                # The forecast allowed for this effect already, so its part is put back.
                effect.excess = excess + surprise + information * excess / (known + effect.prior)
                effect.information, effect.day = known + information, day


@kernel
def add_picks(fixtures: Any, wins: Any, keys: Any, effects: Any, chances: Any) -> None:
    """Turn each line-up's chance into one that knows the picks, and learn from those whose `wins` are not NaN."""
    end = 0
    while end < len(fixtures.day):
        begin, end = end, together_until(end, fixtures.day)
        for game in range(begin, end):
            _forecast(game, fixtures, keys, effects, chances)
        for lineup in range(fixtures.games[begin], fixtures.games[end]):
            if not np.isnan(wins[lineup]):
                chance, day = chances[lineup], fixtures.day[begin]
                _learn(lineup, day, wins[lineup] - chance, chance * (1 - chance), fixtures.starts, keys, effects)
