"""Passes of the compiled filter over some games: one that rates them, or many at once that try out settings."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.place_filter import run_places
from pullweight.kernels.rating_filter import run
from pullweight.kernels.simd import WIDTH
from pullweight.rating.beliefs import (
    DYNAMICS,
    ENTRANT,
    LEAGUE,
    NUMBER,
    PLAYER,
    SURPRISE,
    TEAM,
    TRACE,
    Fixtures,
    Records,
)
from pullweight.rating.evidence import Evidence
from pullweight.rating.pool import Pool


class Parameters(NamedTuple):
    """What tuning chooses. Each is a vector or, for several trials, has a line for each."""

    dynamics: Floats
    """In the order of `Dynamics`."""
    margin: Floats
    """The weights of a game's differences."""
    performance: Floats
    """The weights of a row's standings."""


class Trials(NamedTuple):
    """What passes under `WIDTH` sets of parameters gave. Trials are on the last axis."""

    log_odds: Floats
    skills: Floats
    """Each player's at the end, from the players' mean."""
    surprises: Records


class _Scratch(NamedTuple):
    entrants: Records
    """Room for the players of the largest game."""
    teams: Records
    speakers: Ints
    """An integer for each league."""


class _Outputs(NamedTuple):
    log_odds: Records
    """Each game's forecast for its first team or, with places, each line-up's."""
    surprises: Records
    """For each game, or empty if they are not wanted. So is the trace, for each row."""
    trace: Records


def rated(fixtures: Fixtures, evidence: Evidence, parameters: Parameters, pool: Pool) -> tuple[Floats, Records]:
    """Update the pool's records with the games. Returns the pre-game log-odds, and each row's trace."""
    outputs = _Outputs(NUMBER.zeros(len(evidence.results)), SURPRISE.zeros(0), TRACE.zeros(len(fixtures.player)))
    _run(fixtures, evidence, parameters, pool.players, pool.leagues, outputs)
    return outputs.log_odds["value"], outputs.trace


def tried(fixtures: Fixtures, evidence: Evidence, parameters: Parameters, pool: Pool, *, surprises: bool) -> Trials:
    """Rate the pool's players from scratch under `WIDTH` sets of parameters, in little more time than one takes."""
    games, forecasts = len(fixtures.day), len(evidence.results)
    players, leagues = PLAYER.zeros(len(pool.players), WIDTH), LEAGUE.zeros(len(pool.leagues), WIDTH)
    outputs = _Outputs(NUMBER.zeros(forecasts, WIDTH), SURPRISE.zeros(games * surprises, WIDTH), TRACE.zeros(0, WIDTH))
    _run(fixtures, evidence, parameters, players, leagues, outputs)
    skills = players["offset"] + leagues["level"][players["home"]]
    return Trials(outputs.log_odds["value"], skills - skills.sum(axis=0) / max(1, len(skills)), outputs.surprises)


def _run(
    fixtures: Fixtures,
    evidence: Evidence,
    parameters: Parameters,
    players: Records,
    leagues: Records,
    outputs: _Outputs,
) -> None:
    settings = WIDTH if parameters.dynamics.ndim > 1 else 1
    kinds = DYNAMICS.zeros(0, settings).dtype, *[NUMBER.zeros(0, settings).dtype] * 2
    records = Parameters._make(each.T.flatten().view(kind) for each, kind in zip(parameters, kinds, strict=True))
    entrants, teams = (int(np.diff(each).max(initial=0)) for each in (fixtures.starts[fixtures.games], fixtures.games))
    scratch = _Scratch(ENTRANT.zeros(entrants, settings), TEAM.zeros(teams, settings), np.zeros(len(leagues), np.int64))
    (run_places if evidence.by_place else run)(fixtures, evidence, records, players, leagues, scratch, outputs)
