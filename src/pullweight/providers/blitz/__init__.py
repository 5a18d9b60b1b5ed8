"""World of Tanks Blitz: snapshots of players' totals in each tank."""

from pullweight.providers.blitz.view import claim

__all__ = ["claim"]
