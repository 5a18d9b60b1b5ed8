"""How strong some line-ups are on a date, and how sure that is."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.league_levels import level_variance, predictability
from pullweight.kernels.rating_filter import aged, faded_form
from pullweight.rating.beliefs import Dynamics
from pullweight.rating.pool import Pool, days
from pullweight.rating.settings import Settings
from pullweight.stats.groups import group_means, group_sums


class Strengths(NamedTuple):
    """In log-odds. Only differences between line-ups mean anything."""

    covariance: Floats
    """[line-up, line-up]: of the true strengths. It holds what a league's teams, or a shared player, have in common."""
    log_odds: Floats
    """[line-up, opponent]: the forecast of one game without sides. It allows for the covariance."""
    slope: Floats
    """[line-up, opponent]: what one unit of lead, such as a side's advantage, adds to the forecast."""


def strengths(settings: Settings, pool: Pool, lineups: Sequence[Sequence[str]], date: datetime) -> Strengths:
    """The line-ups are lists of rated players' ids, and may overlap. Each player is taken to play their usual role."""
    dynamics, day = Dynamics(**settings.dynamics), days(pl.Series([date]))[0]
    places = {player: place for place, player in enumerate(pool.player_ids)}
    sizes = np.array([len(lineup) for lineup in lineups])
    of_row, member = np.arange(len(sizes)).repeat(sizes), np.array([places[who] for each in lineups for who in each])
    players, leagues = pool.players[member], pool.leagues

    def by_lineup(columns: Ints, values: Floats) -> Floats:
        table = np.zeros((len(sizes), columns.max() + 1))
        np.add.at(table, (of_row, columns), values)
        return table

    home, team = (by_lineup(players[key], np.ones(len(member))).argmax(axis=1) for key in ("home", "team"))
    host = leagues[home[of_row]]
    skill, own, shared = aged(
        players,
        players["offset"] + leagues["level"][players["home"]],
        host["level"] + host["mean_offset"],
        day,
        dynamics,
    )
    moved, in_role = players["team"] != team[of_row], players["role_games"] / players["games"]
    skill += dynamics.transfer * moved + dynamics.off_role * np.minimum(in_role, 1 - in_role)
    own += dynamics.transfer_variance * moved
    weight = players["involvement"] / np.bincount(of_row, players["involvement"])[of_row]
    form = group_sums(of_row, weight * dynamics.form * faded_form(players, day))
    mean = np.bincount(of_row, weight * skill) + form + dynamics.size_advantage * np.log(sizes / sizes.mean())

    person = np.unique(member, return_inverse=True)[1]
    level, group = level_variance(leagues[players["home"]], day, dynamics), pool.homes.group[players["home"]]
    # However well leagues are known among those that they meet, nothing is known of them against other groups.
    unknown = (dynamics.league_variance - group_means(group, level)[group]).clip(0)
    # Each column is an independent source of doubt.
    loadings = np.hstack(
        [
            by_lineup(person, weight * np.sqrt(own)),
            by_lineup(person, np.sqrt(weight * shared)),
            by_lineup(players["home"], weight * np.sqrt(level)),
            by_lineup(group, weight * np.sqrt(unknown)),
        ]
    )
    covariance = loadings @ loadings.T
    doubt = (np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance).clip(0)
    boldness = np.where(home[:, None] == home, predictability(leagues[home], dynamics), 1)
    slope = boldness / np.sqrt(1 + dynamics.caution * doubt)
    return Strengths(settings.margin_noise * covariance, np.subtract.outer(mean, mean) * slope, slope)
