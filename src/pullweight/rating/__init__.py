"""Skill over time: ratings with intervals, and forecasts."""

from pullweight.rating.ratings import Ratings, rate
from pullweight.rating.tournaments.rules import Tournament

__all__ = ["Ratings", "Tournament", "rate"]
