"""A score's parts, ready to be shown."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.methods import Method
from pullweight.views.wording import figure, points_text, titled


class Part(NamedTuple):
    stat: str
    value: str
    typical: str
    standing: str
    points: str
    bar: float
    """The effect, from -1 to 1, where 1 is the largest among the players shown."""
    effect: float
    above_typical: bool

    @property
    def verdict(self) -> str:
        """The stat as a strength or a weakness, saying which way it lies where less is better."""
        if self.above_typical == (self.effect > 0):
            return self.stat
        return f"{self.stat} ({'high' if self.above_typical else 'low'})"


def parts_of(method: Method, by_stat: Mapping[str, Floats]) -> list[list[Part | None]]:
    """[player, stat] from tables [stat, player], with None for a stat that did not count."""
    effect = by_stat["effect"]
    bars = (effect / (np.abs(effect).max(initial=0) or 1)).round(2)
    figures = [by_stat[name] for name in ("value", "typical", "standing", "points")]
    tables = [table.T.tolist() for table in (*figures, bars, effect, by_stat["value"] > by_stat["typical"])]
    names, signed = list(map(titled, method.stats)), not method.neutral
    return [
        [
            None
            if isnan(standing)
            else Part(
                name,
                figure(value),
                figure(typical),
                figure(standing, 2, signed=signed),
                points_text(points, method),
                *rest,
            )
            for name, value, typical, standing, points, *rest in zip(names, *player, strict=True)
        ]
        for player in zip(*tables, strict=True)
    ]


def largest_first(parts: Sequence[Part | None]) -> list[Part]:
    return sorted(filter(None, parts), key=lambda part: -part.bar)
