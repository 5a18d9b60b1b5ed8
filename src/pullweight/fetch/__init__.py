"""Clients that fetch from Wargaming and Riot into a store."""

from pullweight.fetch.blitz import Blitz
from pullweight.fetch.errors import FetchError
from pullweight.fetch.jobs import Fetched
from pullweight.fetch.riot import Riot

__all__ = ["Blitz", "FetchError", "Fetched", "Riot"]
