"""Skill over time: ratings with intervals, and forecasts."""

from pullweight.rating.ratings import Ratings, rate

__all__ = ["Ratings", "rate"]
