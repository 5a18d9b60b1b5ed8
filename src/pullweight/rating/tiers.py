"""A profile's [leagues], as a prior for their levels."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.names import fold
from pullweight.profile import Profile
from pullweight.profile.leagues import League
from pullweight.rating.beliefs import MARGIN_SIZE, POINTS_PER_LOG_ODDS

# In rating points: the step between tiers where no rating is given, and the doubt in a rating and in a tier alone.
_TIER_GAP = 200
_RATING_DOUBT, _TIER_DOUBT = 60, 120


class Tiers(NamedTuple):
    """Each has a value for each league."""

    tier: Ints
    """0 where none is stated."""
    is_cup: Flags
    level: Floats
    """In log-odds above the lowest tier, where a league that is not listed is taken to be."""
    variance: Floats
    """Of the level, in the filter's unit. 0 where none is stated."""

    @classmethod
    def of(cls, profile: Profile, names: list[str]) -> "Tiers":
        stated = {fold(name): League(each) if isinstance(each, int) else each for name, each in profile.leagues.items()}
        usual = _tier_ratings([each for each in stated.values() if isinstance(each, League)])
        lowest = usual[max(usual)] if usual else 0
        found = [stated.get(fold(name)) for name in names]
        tier, points, doubt = np.zeros(len(names), np.int64), np.zeros(len(names)), np.zeros(len(names))
        for place, league in enumerate(found):
            if isinstance(league, League):
                rated = usual[league.tier] if league.rating is None else league.rating
                tier[place], points[place] = league.tier, rated - lowest
                doubt[place] = _TIER_DOUBT if league.rating is None else _RATING_DOUBT
        is_cup = np.array([each == "cup" for each in found], bool)
        return cls(tier, is_cup, points / POINTS_PER_LOG_ODDS, (doubt / POINTS_PER_LOG_ODDS / MARGIN_SIZE) ** 2)


def _tier_ratings(leagues: list[League]) -> dict[int, float]:
    """Each tier's mean rating. One that has no rated league is so many steps from the nearest that has."""
    rated: dict[int, list[float]] = {}
    for league in leagues:
        if league.rating is not None:
            rated.setdefault(league.tier, []).append(league.rating)
    means = {tier: sum(each) / len(each) for tier, each in sorted(rated.items())} or {1: 0.0}

    def usual(tier: int) -> float:
        nearest = min(means, key=lambda each: abs(each - tier))
        return means[nearest] - _TIER_GAP * (tier - nearest)

    return {league.tier: usual(league.tier) for league in leagues}
