"""Ids as integers."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.stats.groups import group_codes


def enumerated(labels: pl.Series) -> pl.Series:
    """Text as an enumeration of its values, in sorted order."""
    return labels if labels.dtype == pl.Enum else labels.cast(pl.Enum(labels.unique().drop_nulls().sort()))


def label_codes(labels: pl.Series) -> Ints:
    """Each label's place among the sorted labels, or -1 for null."""
    return enumerated(labels).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def numbered(labels: pl.Series, known: list[str]) -> tuple[Ints, list[str]]:
    """Each label's place in `known`, and `known` with the new labels added in order of appearance. Null is ""."""
    codes, firsts = group_codes(label_codes(labels), in_key_order=False)
    places = {label: place for place, label in enumerate(known)}
    found = [places.setdefault(label or "", len(places)) for label in labels.gather(firsts).to_list()]
    return np.array(found, np.int64)[codes], list(places)
