"""Seeded, made-up data in which every player's true skill is known."""

from pullweight.simulate.games import league
from pullweight.simulate.simulation import Simulation
from pullweight.simulate.totals import tank_totals

__all__ = ["Simulation", "league", "tank_totals"]
