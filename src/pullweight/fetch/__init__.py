"""Clients that fetch from Wargaming and Riot into a store.

>>> async with Blitz("blitz-store", "eu") as blitz:  # doctest: +SKIP
...     fetched = await blitz.players("some_nickname")
"""

from pullweight.fetch.blitz import Blitz
from pullweight.fetch.errors import FetchError
from pullweight.fetch.jobs import Fetched
from pullweight.fetch.riot import Riot

__all__ = ["Blitz", "FetchError", "Fetched", "Riot"]
