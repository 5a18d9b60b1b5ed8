"""The Gaussian filter: one pass over the games, forecasting each and then learning from it.

Skill is in log-odds, and a team's strength is the mean of its players' skills, weighted by how much they usually
play. A skill is the level of the player's home league plus an offset. The offset's uncertainty has two parts: one
shared with team-mates, which only results against other teams can reduce, and one of the player's own. Variances are
multiples of the noise in one game's margin.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from pullweight.rating.evidence import Evidence
from pullweight.stats.arrays import Floats, Ints
from pullweight.stats.compiled import jit

Records = NDArray[np.void]

PLAYER = np.dtype(
    [(name, np.float64) for name in ("offset", "own_variance", "shared_variance", "involvement", "day")]
    + [(name, np.int64) for name in ("games", "team", "home", "loyalty")]
)
LEAGUE = np.dtype(
    [(name, np.float64) for name in ("level", "variance", "mean_offset", "settled", "day")] + [("games", np.int64)]
)
# What each row's player was rated after the game.
TRACE = np.dtype(
    [(name, np.float64) for name in ("skill", "own_variance", "shared_variance", "league_variance")]
    + [("home", np.int64)]
)
_ENTRANT = np.dtype(
    [(name, np.float64) for name in ("skill", "own_variance", "shared_variance", "weight", "surprise", "precision")]
    + [("home", np.int64)]
)
# A player's home league changes after this many more games elsewhere, so a tournament does not change it.
_MAX_LOYALTY = 20
_LEAGUE_MEMORY = 75
_INVOLVEMENT_MEMORY = 4
_MIN_INVOLVEMENT = 0.05

_inlined = jit(inline="always", cache=False)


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
    debut_involvement: float = 0.8
    league_pull: float = 1.5
    """In a newcomer's first rating, the league's mean counts as this many team-mates."""
    debut: float = -0.3
    """A newcomer's skill, against that of the players around them."""
    growth: float = 0.0
    """The skill gained by a player's nth game, times n."""
    side_advantage: float = 0.0
    size_advantage: float = 0.0
    """Times the log of the ratio of the line-ups' sizes."""
    star_involvement: float = 0.0
    """How far a good performance, like time played, makes a player count for more in the team."""


class Fixtures(NamedTuple):
    """What is known before each game, in order of play. Line-ups 2g and 2g + 1 meet in game g."""

    starts: Ints
    player: Ints
    team: Ints
    league: Ints
    day: Floats
    side: Floats
    """1 if only the first team is on the reference side, -1 if only the second is."""


@register_jitable
def aged(player: Any, skill: Any, league_mean: Any, day: float, dynamics: Dynamics) -> tuple[Any, Any, Any]:
    """The skill, own variance and shared variance on a later day, of one player or of an array of them."""
    idle = day - player["day"]
    fading = dynamics.reversion * idle
    return (
        skill + (league_mean - skill) * fading / (1 + fading),
        player["own_variance"] + dynamics.own_drift * idle,
        player["shared_variance"] + dynamics.shared_drift * idle,
    )


@_inlined
def _open_league(game, fixtures, dynamics, players, leagues):
    """A new league starts at the level of the rated players in its first game."""
    total, known = 0.0, 0
    for row in range(fixtures.starts[2 * game], fixtures.starts[2 * game + 2]):
        player = players[fixtures.player[row]]
        if player.games:
            total += player.offset + leagues[player.home].level
            known += 1
    league = leagues[fixtures.league[game]]
    league.level = total / max(1, known)
    league.variance = dynamics.league_variance
    league.day = fixtures.day[game]


@_inlined
def _enter(lineup, first, fixtures, dynamics, players, leagues, entrants):
    """Put a line-up's pre-game ratings in `entrants`, which starts at row `first`. Returns the sum of its weights."""
    game = lineup // 2
    league = leagues[fixtures.league[game]]
    league_mean = league.level + league.mean_offset
    start, end = fixtures.starts[lineup], fixtures.starts[lineup + 1]
    total, known, weight = 0.0, 0, 0.0
    for row in range(start, end):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        if player.games:
            skill = player.offset + leagues[player.home].level
            skill, own, shared = aged(player, skill, league_mean, fixtures.day[game], dynamics)
            entrant.skill = skill
            entrant.own_variance = own + dynamics.transfer_variance * (player.team != fixtures.team[lineup])
            entrant.shared_variance = shared
            entrant.weight = player.involvement
            entrant.home = player.home
            total += skill
            weight += player.involvement
            known += 1
    if known < end - start:
        around = (total + dynamics.league_pull * league_mean) / (known + dynamics.league_pull)
        for row in range(start, end):
            if not players[fixtures.player[row]].games:
                entrant = entrants[row - first]
                entrant.skill = around + dynamics.debut * league.settled
                entrant.own_variance = dynamics.own_variance
                entrant.shared_variance = dynamics.shared_variance * (1 - known / (end - start))
                entrant.weight = dynamics.debut_involvement
                entrant.home = fixtures.league[game]
                weight += entrant.weight
    return weight


@jit
def run(
    fixtures: Fixtures,
    evidence: Evidence,
    dynamics: Dynamics,
    margin_weights: Floats,
    performance_weights: Floats,
    players: Records,
    leagues: Records,
    trace: Records,
) -> tuple[Floats, Floats]:
    """Update `players` and `leagues` with the games, and fill `trace` unless it is empty.

    Returns each game's pre-game log-odds for its first team, and the noise that was met: the sum and the count of
    squared standardised surprises, for margins and then for performances.
    """
    starts, day = fixtures.starts, fixtures.day
    log_odds, noise = np.zeros(len(day)), np.zeros(4)
    widest = 0
    for game in range(len(day)):
        widest = max(widest, starts[2 * game + 2] - starts[2 * game])
    entrants = np.zeros(widest, _ENTRANT)
    exposure, homes = np.zeros(len(leagues)), np.zeros(widest, np.int64)
    exposures = np.zeros(widest)

    end = 0
    while end < len(day):
        begin = end
        while end < len(day) and day[end] == day[begin]:
            end += 1
        # Games with one timestamp are all forecast in a first round, and only then learned from in a second.
        count = end - begin
        for turn in range(2 * count if count > 1 else 1):
            game = begin + (turn if turn < count else turn - count)
            first, middle, last = starts[2 * game], starts[2 * game + 1], starts[2 * game + 2]
            league = leagues[fixtures.league[game]]
            if not league.games:
                _open_league(game, fixtures, dynamics, players, leagues)

            lead = dynamics.side_advantage * fixtures.side[game]
            if middle - first != last - middle:
                lead += dynamics.size_advantage * np.log((middle - first) / (last - middle))
            variance = 0.0
            for lineup in range(2 * game, 2 * game + 2):
                scale = (-1.0 if lineup % 2 else 1.0) / _enter(
                    lineup, first, fixtures, dynamics, players, leagues, entrants
                )
                for row in range(starts[lineup], starts[lineup + 1]):
                    entrant = entrants[row - first]
                    entrant.weight *= scale
                    lead += entrant.weight * entrant.skill
                    variance += entrant.weight**2 * entrant.own_variance + abs(entrant.weight) * entrant.shared_variance
                    exposure[entrant.home] += entrant.weight
            crossed = 0
            for row in range(last - first):
                home = entrants[row].home
                if abs(exposure[home]) > 1e-9:
                    homes[crossed], exposures[crossed] = home, exposure[home]
                    drift = dynamics.league_drift * (day[game] - leagues[home].day)
                    variance += exposure[home] ** 2 * (leagues[home].variance + drift)
                    crossed += 1
                exposure[home] = 0.0
            if turn < count:
                log_odds[game] = lead / np.sqrt(1 + dynamics.caution * variance)
                if count > 1:
                    continue
            if np.isnan(evidence.differences[game, -1]):
                continue

            margin = 0.0
            for feature in range(len(margin_weights)):
                margin += margin_weights[feature] * evidence.differences[game, feature]
            trust = 1 / (1 + variance)
            step = (margin - lead) * trust
            noise[0] += (margin - lead) * step
            noise[1] += 1

            total, debuts = 0.0, 0
            for lineup in range(2 * game, 2 * game + 2):
                precision, usual, measured = 1e-300, 0.0, -1
                for row in range(starts[lineup], starts[lineup + 1]):
                    player, entrant = players[fixtures.player[row]], entrants[row - first]
                    performance = 0.0
                    for stat in range(len(performance_weights)):
                        performance += performance_weights[stat] * evidence.standings[row, stat]
                    entrant.surprise = performance - entrant.skill
                    entrant.precision = evidence.measured[row] / (entrant.own_variance + dynamics.performance_noise)
                    precision += entrant.precision
                    usual += entrant.precision * entrant.surprise
                    measured += entrant.precision > 0
                    involvement = max(
                        _MIN_INVOLVEMENT, evidence.time_played[row] + dynamics.star_involvement * performance
                    )
                    if not player.games:
                        player.involvement = dynamics.debut_involvement
                        debuts += 1
                    player.involvement += (involvement - player.involvement) / _INVOLVEMENT_MEMORY
                usual /= precision
                noise[3] += max(0, measured)
                for row in range(starts[lineup], starts[lineup + 1]):
                    player, entrant = players[fixtures.player[row]], entrants[row - first]
                    own, shared = entrant.own_variance, entrant.shared_variance
                    surprise = entrant.surprise - usual
                    noise[2] += surprise**2 * entrant.precision
                    player.games += 1
                    skill = entrant.skill + own * entrant.precision * surprise + dynamics.growth / player.games
                    skill += (own * entrant.weight + (-shared if lineup % 2 else shared)) * step
                    total += skill
                    own -= own**2 * entrant.precision * (1 - entrant.precision / precision)
                    player.own_variance = own / (1 + own * entrant.weight**2 * trust)
                    player.shared_variance = shared / (1 + shared * trust) + dynamics.game_drift
                    player.offset = skill - leagues[entrant.home].level
                    player.home, player.team, player.day = entrant.home, fixtures.team[lineup], day[game]

            league.games += 1
            memory = 1 / min(league.games, _LEAGUE_MEMORY)
            league.mean_offset += (total / (last - first) - league.level - league.mean_offset) * memory
            league.settled += (1 - debuts / (last - first) - league.settled) * memory
            for each in range(crossed):
                visitor = leagues[homes[each]]
                visitor.variance += dynamics.league_drift * (day[game] - visitor.day)
                visitor.day = day[game]
                visitor.level += visitor.variance * exposures[each] * step
                visitor.variance -= (visitor.variance * exposures[each]) ** 2 * trust
            for row in range(first, last):
                player = players[fixtures.player[row]]
                if player.home == fixtures.league[game]:
                    player.loyalty = min(player.loyalty + 1, _MAX_LOYALTY)
                elif player.loyalty:
                    player.loyalty -= 1
                else:
                    player.offset += leagues[player.home].level - league.level
                    player.home = fixtures.league[game]
                if len(trace):
                    point = trace[row]
                    point.skill, point.home = player.offset + leagues[player.home].level, player.home
                    point.own_variance, point.shared_variance = player.own_variance, player.shared_variance
                    point.league_variance = leagues[player.home].variance
    return log_odds, noise
