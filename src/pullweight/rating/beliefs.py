"""What the filter believes and assumes.

Skill is in log-odds, and a team's strength is the mean of its players' skills, weighted by how much they usually
play. A skill is the level of the player's home league plus an offset. The offset's uncertainty has two parts: one
shared with team-mates, which only results against other teams can reduce, and one of the player's own. Variances are
multiples of the noise in one game's margin.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints

Records = NDArray[np.void]


def record_type(floats: str, integers: str) -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])


# `form` is a fading sum of the surprises in the margins of a player's games.
PLAYER = record_type(
    "offset own_variance shared_variance involvement form day", "games team role role_games home loyalty"
)
# `settled` is the recent share of a league's players who are not new. `favourites_excess` is how far its favourites
# have beaten their forecasts, and `favourites_information` is that sum's variance by chance.
LEAGUE = record_type("level variance mean_offset settled favourites_excess favourites_information day", "games")
# How unexpected a game was: squared standardised surprises, and the log determinant of their covariance.
SURPRISE = record_type("margin_square performance_squares log_determinant", "comparisons")
# What a row's player was rated after the game.
TRACE = record_type("skill own_variance shared_variance league_variance", "home role")


class Dynamics(NamedTuple):
    """How skills start, move and show. The defaults are what tuning starts from and shrinks toward."""

    own_variance: float = 0.25
    shared_variance: float = 0.25
    league_variance: float = 0.5
    own_drift: float = 3e-4
    """Variance added by a day, as are the next two."""
    shared_drift: float = 2e-4
    league_drift: float = 1e-4
    game_drift: float = 3e-4
    """Shared variance added by a game."""
    transfer_variance: float = 0.02
    performance_noise: float = 1.0
    reversion: float = 4e-4
    """How fast, per day, a skill returns to the league's mean."""
    caution: float = 1.4
    """How far uncertainty pulls a forecast toward even."""
    predictability_spread: float = 0.1
    """How much leagues differ in how surely their favourites win, as a share of the log-odds."""
    repeat_noise: float = 0.25
    """Noise added to the margin of a game between players who have just played, as in a series."""
    repeat_caution: float = 0.1
    """How far such a game's forecast is pulled toward even."""
    form: float = 0.008
    """How much of a recent surprise in the margin carries over to the next game, beyond what it says of skill."""
    debut_involvement: float = 0.8
    league_pull: float = 1.5
    """In a newcomer's first rating, the league's mean counts as this many team-mates."""
    debut: float = -0.3
    """A newcomer's skill, against that of the players around them."""
    transfer: float = 0.0
    """What being taken on by another team says about a player's skill."""
    off_role: float = -0.5
    """What a player gives up in a role that they have never played."""
    side_advantage: float = 0.0
    size_advantage: float = 0.0
    """Times the log of the ratio of the line-ups' sizes."""
    volume: float = 0.3
    """Where time played is unknown, how far high stats of every kind mark a player as more involved."""


class Fixtures(NamedTuple):
    """What is known before each game, in order of play. Line-ups 2g and 2g + 1 meet in game g."""

    starts: Ints
    player: Ints
    role: Ints
    """0 where it is unknown."""
    team: Ints
    league: Ints
    day: Floats
    side: Floats
    """1 if only the first team is on the reference side, -1 if only the second is."""
