"""What the filter believes and assumes.

Skill is in log-odds, and a team's strength is the mean of its players' skills, weighted by how much they usually
play. A skill is the level of the player's home league plus an offset. The offset's uncertainty has two parts: one
shared with team-mates, which only results against other teams can reduce, and one of the player's own. Variances are
multiples of the noise in one game's margin.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.kernels import simd

Records = NDArray[np.void]

# Elo's scale: 400 points are odds of 10 to 1.
POINTS_PER_LOG_ODDS = 400 / np.log(10)
# The standard deviation of the hidden margin whose sign is the result, in log-odds.
MARGIN_SIZE = 2.1
Z_95 = 1.959964


class RecordType(NamedTuple):
    """Names of fields: floats that depend on the settings, floats that do not, and integers."""

    tuned: str
    plain: str = ""
    integers: str = ""

    @property
    def names(self) -> list[str]:
        return " ".join(self).split()

    def zeros(self, count: int, settings: int = 1) -> Records:
        """Blank records for one set of settings, or for `simd.WIDTH` of them."""
        dtype = self._dtype(settings)
        return simd.aligned(count * dtype.itemsize // 8).view(dtype)

    @cache  # noqa: B019  (there are only the few below)
    def _dtype(self, settings: int) -> np.dtype[Any]:
        kinds = ("f8", (settings,)) if settings > 1 else "f8", "f8", "i8"
        fields = [(name, kind) for names, kind in zip(self, kinds, strict=True) for name in names.split()]
        # Padding keeps each vector within one cache line.
        size = -(-np.dtype(fields).itemsize // (8 * settings)) * 8 * settings
        names, formats = zip(*fields, strict=True)
        return np.dtype((np.record, {"names": names, "formats": formats, "itemsize": size}))


# `form` is a fading sum of the surprises in the margins of a player's games.
PLAYER = RecordType(
    "offset own_variance shared_variance involvement form", "day", "games team role role_games home loyalty"
)
# `settled` is the recent share of a league's players who are not new. `favourites_excess` is how far its favourites
# have beaten their forecasts, and `favourites_information` is that sum's variance by chance.
LEAGUE = RecordType("level variance mean_offset favourites_excess favourites_information", "settled day", "games")
# A player during one game.
ENTRANT = RecordType(
    "skill form handicap own_variance shared_variance weight exposure involvement surprise precision",
    integers="home role_games repeating exposed",
)
# A team during one game of any number of teams.
TEAM = RecordType("strength variance surprise trust")
# How unexpected a game was: squared standardised surprises, and the log determinant of their covariance.
SURPRISE = RecordType("margin_square performance_squares log_determinant", integers="margins comparisons")
# What a row's player was rated after the game.
TRACE = RecordType("skill own_variance shared_variance league_variance involvement", integers="home role")
NUMBER = RecordType("value")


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
    debut: float = -0.8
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
    movers: float = 0.5
    """How far the performances of players who have changed league count toward their old league's level."""
    first_place: float = 0.15
    """How much more strength counts for finishing first, the larger the field is."""
    saturation: float = 0.3
    """How far a margin falls short of a large lead, as a bare result must. With stats it is 0."""


# Settings that were saved without these work as they did then.
NEUTRAL = {"movers": 0.0, "first_place": 0.0, "saturation": 0.0}
DYNAMICS = RecordType(" ".join(Dynamics._fields))


class Fixtures(NamedTuple):
    """What is known before each game, in order of play."""

    games: Ints
    """The first line-up of each game, and then the number of line-ups."""
    starts: Ints
    """The same for the rows of each line-up."""
    # For each row:
    player: Ints
    role: Ints
    """0 where it is unknown."""
    # For each line-up:
    team: Ints
    home: Ints
    side: Floats
    """1 on the reference side, else 0."""
    lateness: Floats
    """From 0 in its home's first days to 1. A whole team that is new at the start is no weaker for that."""
    # For each game:
    league: Ints
    """The home that its teams share, or else the competition."""
    day: Floats
    apart: Flags
    """Whether nothing has yet compared its teams' homes."""
    # For each league:
    league_since: Floats
    """The day from which it is known to be no cup."""
    stated_level: Floats
    stated_variance: Floats
    stated: Ints
    """The leagues that have these two."""
