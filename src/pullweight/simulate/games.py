"""A five-a-side league with the columns of the `lol` profile."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import UsageError
from pullweight.core.forks import starting_polars
from pullweight.profile import load_profile
from pullweight.simulate.simulation import Simulation

_ROLES = ("top", "jungle", "mid", "bot", "support")
_CHAMPIONS = (
    *("Bulwark", "Duelist", "Juggernaut", "Skirmisher"),
    *("Hunter", "Raider", "Stalker", "Warden"),
    *("Assassin", "Battlemage", "Oracle", "Sorcerer"),
    *("Archer", "Gunner", "Ranger", "Sniper"),
    *("Catcher", "Enchanter", "Guardian", "Healer"),
)
_PICK_RATES = (0.4, 0.3, 0.22, 0.08)
_COLOURS = (
    "Amber",
    "Azure",
    "Cobalt",
    "Coral",
    "Ivory",
    "Jade",
    "Onyx",
    "Ruby",
    "Sable",
    "Slate",
    "Teal",
    "Umber",
)
_ANIMALS = (
    "Fox",
    "Heron",
    "Lynx",
    "Otter",
    "Raven",
    "Viper",
    "Wolf",
    "Moth",
    "Ibex",
    "Orca",
    "Newt",
    "Kite",
    "Yak",
)
_PLACES = (
    "Harbour",
    "Summit",
    "Delta",
    "Mesa",
    "Tundra",
    "Canyon",
    "Lagoon",
    "Prairie",
    "Glacier",
    "Oasis",
    "Fjord",
)
# Per minute, for each role.
_RATES = {
    "damage": (480, 330, 560, 590, 170),
    "gold": (390, 350, 410, 430, 245),
    "cs": (7.8, 5.6, 8.5, 8.9, 1.2),
    "vision": (0.95, 1.45, 1.05, 1.15, 2.5),
    "crowd_control": (0.8, 0.9, 0.6, 0.3, 1.2),
    "kills": (0.085, 0.095, 0.115, 0.135, 0.028),
    "deaths": (0.1, 0.1, 0.09, 0.085, 0.11),
}
# How strongly each follows the player's form and the team's lead, and its own noise, all on a log scale.
_RESPONSES = {
    "damage": (0.14, 0.05, 0.2),
    "gold": (0.05, 0.06, 0.05),
    "cs": (0.05, 0.02, 0.08),
    "vision": (0.07, 0.05, 0.17),
    "crowd_control": (0.06, 0.05, 0.35),
    "kills": (0.22, 0.28, 0.1),
    "deaths": (-0.15, -0.3, 0.1),
}
_GAMES_PER_SERIES = 3
_ROUNDS_PER_PATCH = 12
_START = datetime(2024, 1, 6, 17)


def league(teams: int = 10, games: int = 540, *, leagues: int = 1, seed: int = 0) -> Simulation:
    """Simulate `games` games, in series of three, among `teams` teams that are split into `leagues`.

    A player's form in a game is their skill plus luck. The side with the better form tends to win, and stats follow
    form, the team's lead, the role and the champion.

    Parameters
    ----------
    teams, games, leagues : int
        How many of each, in all. A team has five players.
    seed : int
        One seed always gives the same rows.

    Returns
    -------
    Simulation
        Its rows suit the `lol` profile.

    Examples
    --------
    >>> import pullweight as pw
    >>> pw.simulate.league(teams=4, games=30).rows.height
    300
    """
    starting_polars()
    if games < 1 or leagues < 1 or teams < 2 * leagues:
        raise UsageError("A simulated league needs a game, and two teams in each league.")
    random = np.random.default_rng(seed)
    skill = random.normal(size=teams * 5)
    series = np.arange(games) // _GAMES_PER_SERIES
    sides = _pairings(random, teams, leagues, int(series[-1]) + 1)[series]
    sides = np.where(np.arange(games)[:, None] % 2, sides[:, ::-1], sides)

    # Everything below is [game, side, role].
    player = sides[:, :, None] * 5 + np.arange(5)
    form = 0.5 * skill[player] + random.normal(size=player.shape)
    lead = (form[:, 0].sum(axis=1) - form[:, 1].sum(axis=1)) / 3.5 + random.normal(0, 0.5, games)
    lead = np.stack([lead, -lead], axis=1)[:, :, None]
    minutes = (31 * np.exp(random.normal(0, 0.14, (games, 1, 1)) - 0.05 * abs(lead[:, :1]))).round(2)
    champion = 4 * np.arange(5) + random.choice(4, player.shape, p=_PICK_RATES)

    box: dict[str, Floats | Ints] = {}
    for stat, (to_form, to_lead, noise) in _RESPONSES.items():
        style = random.normal(0, noise / 2, len(_CHAMPIONS))[champion]
        level = to_form * form + to_lead * lead + style + random.normal(0, noise, player.shape)
        mean = np.array(_RATES[stat]) * minutes * np.exp(level)
        box[stat] = random.poisson(mean) if stat in ("kills", "deaths") else mean.round().astype(np.int64)
    team_kills = box["kills"].sum(axis=2, keepdims=True)
    box["assists"] = random.binomial((team_kills - box["kills"]).astype(np.int64), 1 / (1 + np.exp(-0.2 - 0.3 * form)))
    box["solo_kills"] = random.binomial(box["kills"].astype(np.int64), 0.12)
    box["pentakills"] = random.binomial(box["kills"] >= 8, 0.05)
    box["damage_share"] = (box["damage"] / box["damage"].sum(axis=2, keepdims=True)).round(4)
    for stat, size in {"gold_diff": 380, "xp_diff": 330, "cs_diff": 8}.items():
        early = size * (0.7 * form + random.normal(size=player.shape))
        box[stat] = (early - early[:, ::-1]).round().astype(np.int64)

    def spread(values: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(values, form.shape).ravel()

    game, player, team = spread(np.arange(games)[:, None, None]), player.ravel(), player.ravel() // 5
    per_round = max(teams // 2, 1) * _GAMES_PER_SERIES
    hours = game // per_round * 72 + game % per_round * 48 // per_round
    rows = pl.DataFrame(
        {
            "game_id": game + 1,
            "series_id": game // _GAMES_PER_SERIES + 1,
            "date": np.datetime64(_START, "us") + (hours * 3600 + game % per_round).astype("timedelta64[s]"),
            "league": _numbered(["League"], leagues, always=leagues > 1).gather(team % leagues),
            "patch": "1." + pl.Series(game // per_round // _ROUNDS_PER_PATCH + 1).cast(pl.String).str.zfill(2),
            "player_id": player + 1,
            "player_name": _handles(teams * 5).gather(player),
            "team": _numbered(list(_PLACES), teams).gather(team),
            "side": pl.Series(["Blue", "Red"]).gather(spread(np.arange(2)[:, None])),
            "role": pl.Series(_ROLES).gather(player % 5),
            "champion": pl.Series(_CHAMPIONS).gather(champion.ravel()),
            "win": spread((lead > 0).astype(np.int64)),
            "minutes": spread(minutes),
            "team_kills": spread(team_kills),
            **{stat: values.ravel() for stat, values in box.items()},
        }
    )
    skills = pl.DataFrame({"player": np.arange(1, len(skill) + 1).astype(str), "skill": skill})
    return Simulation(rows, skills, load_profile("lol"))


def _pairings(random: np.random.Generator, teams: int, leagues: int, count: int) -> Ints:
    """[series, side]: two different teams of one league. Team t plays in league t % leagues."""
    home = random.integers(teams, size=count)
    division = home % leagues
    size = (teams - division + leagues - 1) // leagues
    away = (home // leagues + random.integers(1, size)) % size * leagues + division
    return np.array([home, away], np.int64).T


def _numbered(names: list[str], count: int, always: bool = False) -> pl.Series:
    """`count` names: the given ones, then the same again with numbers."""
    laps = ((name, index // len(names) + 1) for index in range(count) for name in [names[index % len(names)]])
    return pl.Series([f"{name} {lap}" if always or lap > 1 else name for name, lap in laps])


def _handles(count: int) -> pl.Series:
    pairs = range(len(_COLOURS) * len(_ANIMALS))
    return _numbered([_COLOURS[each % len(_COLOURS)] + _ANIMALS[each % len(_ANIMALS)] for each in pairs], count)
