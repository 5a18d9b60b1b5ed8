"""World of Tanks Blitz: snapshots of players' totals in each tank."""

from pullweight.sources.blitz.view import claim

__all__ = ["claim"]
