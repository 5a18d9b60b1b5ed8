"""Tanks' names, tiers and classes, and the cohorts that follow from them."""

import numpy as np
import polars as pl

from pullweight.files.values import typed
from pullweight.providers.codes import Coded
from pullweight.table import ColumnRequests
from pullweight.table.layout import ID_MARK

DESCRIPTIONS = ("tank_name", "tier", "type")

_CLASSES = {"lightTank": "light", "mediumTank": "medium", "heavyTank": "heavy", "AT-SPG": "tank destroyer"}
_KNOWN = pl.col("tier").is_not_null() & pl.col("type").is_not_null()
_NAME_AND_ID = pl.concat_str(pl.col("tank_name").fill_null(""), "tank_id", separator=ID_MARK)

SUPPLIED = {
    "tank": pl.coalesce("tank_name", pl.format("#{}", "tank_id")),
    "tier": pl.col("tier"),
    "class": pl.when(_KNOWN).then(pl.col("type").replace(_CLASSES)),
    "tier_cohort": pl.when(_KNOWN).then(pl.format("tier {}", "tier")).otherwise(_NAME_AND_ID),
    "tank_cohort": pl.when(_KNOWN).then(_NAME_AND_ID),
}


def described(rows: pl.DataFrame, tank_list: pl.DataFrame, requests: ColumnRequests) -> pl.DataFrame:
    """The `SUPPLIED` columns of `requests`, worked out once for each tank. A row's own words win over the list's."""
    own = [name for name in DESCRIPTIONS if name in rows]
    codes, distinct = Coded.of(rows, "tank_id", *own)
    tanks = (
        distinct.join(tank_list, on="tank_id", how="left", maintain_order="left", suffix=":listed")
        .with_columns_seq(pl.coalesce(pl.col(name).cast(pl.String), f"{name}:listed") for name in own)
        .select_seq(**SUPPLIED)
    )
    # Categories are a quarter the size of text to copy, and quicker to group.
    return typed(tanks, requests, "the tank list", 1).cast({pl.String: pl.Categorical})[codes.view(np.uint32)]
