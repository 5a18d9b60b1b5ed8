"""The folder of fetched snapshots and matches. docs/store.md describes its format."""

from pullweight.store.reading import Store, is_store
from pullweight.store.writing import StoreWriter

__all__ = ["Store", "StoreWriter", "is_store"]
