"""Riot's Match-V5: League of Legends matches and their timelines."""

from pullweight.providers.riot.view import claim

__all__ = ["claim"]
