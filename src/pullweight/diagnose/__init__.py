"""Guess the profile of an unknown export, and check a table before trusting its scores."""

from pullweight.diagnose.check.checking import Check, check
from pullweight.diagnose.guess.guessing import Guess, guess, guess_profile

__all__ = ["Check", "Guess", "check", "guess", "guess_profile"]
