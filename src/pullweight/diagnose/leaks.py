"""Stats that give the result away. A score built on one rewards being on the winning team, not helping it win."""

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import Grouping, pearson, share
from pullweight.diagnose.guess import vocabulary as v

GIVES_RESULT_AWAY = "gives the result away"

# Honest stats reach about 0.6 in single games, and more over a career, where luck has averaged out.
_GAME_CORRELATION = 0.8
_TOTALS_CORRELATION = 0.95
_FEWEST_CASES = 30
_OWN_SPREAD = 0.1


def named_like_a_leak(name: str, totals: bool) -> bool:
    """Experience counts too in totals, since games award more of it for a win."""
    name = v.words(name)
    return bool(v.compiled(v.LEAK).search(name) or (totals and v.compiled(v.EXPERIENCE).fullmatch(name)))


@np.errstate(over="ignore", invalid="ignore")
def leak_in(values: Floats, outcome: Floats, teams: Grouping | None, totals: bool) -> str | None:
    """How the values give the outcome away, if they do. `teams` groups the rows of each team in each game."""
    r = pearson(values, outcome)
    rows = int((~np.isnan(values + outcome)).sum())
    # The bar is raised by what chance could add in a small sample.
    bar = np.tanh(np.arctanh(_TOTALS_CORRELATION if totals else _GAME_CORRELATION) + 1 / np.sqrt(max(rows - 3, 1)))
    if abs(r) >= bar:
        return "it is nearly the result itself"
    if totals or np.isnan(r):
        return None
    if teams and teams.spread_within(values) < _OWN_SPREAD and abs(r) >= 0.3:
        return "it is the team's figure, not the player's"

    decided = ~np.isnan(values) & ((outcome == 0) | (outcome == 1))
    cases = outcome[decided & (values != 0)]
    usual = share(outcome[decided] == (r > 0))
    if len(cases) >= _FEWEST_CASES and share(cases == (r > 0)) > 0.995 and usual ** len(cases) < 1e-6:
        return f"only {'winners' if r > 0 else 'losers'} have any"

    if share(values[decided] < 0) > 0.1:
        margin = (teams.means(values) if teams else values)[decided]
        agrees = ((margin > 0) == (outcome[decided] == (r > 0)))[margin != 0]
        contests = len(agrees) / (teams.usual_size if teams else 1)
        if contests >= _FEWEST_CASES / 2 and share(agrees) > 0.97:
            return "its sign for the team tells who won"
    return None
