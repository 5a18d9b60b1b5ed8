"""Who is who in Riot's matches, where each application's key gives a player another `puuid`."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.providers.riot.box_scores import SEAT

_ID = pl.col("player_id")
# A Riot ID is one person's everywhere; a summoner name, which has no tag, only on its server.
_NAME = pl.concat_str(
    pl.col("player_name").str.to_lowercase(),
    pl.when(pl.col("player_name").str.contains("#", literal=True))
    .then(pl.lit(""))
    .otherwise(pl.col("platform").fill_null("")),
    separator="\n",
)


def with_one_id_each(frame: pl.DataFrame) -> pl.DataFrame:
    """Give each person the `player_id` of their earliest match. The frame has ten rows for each copy of a match.

    Two ids are one person's if they have one seat in copies of a match, or if they have one name and may come from two
    keys. Ids that met in a match, or through other players, are from one key, so then the name has changed hands.
    """
    rows = frame.select_seq(_ID, "date", name=_NAME, seat=pl.concat_str("game_id", SEAT, separator=" "))
    if not any(rows.select(_ID, link).drop_nulls().unique()[link].is_duplicated().any() for link in ("name", "seat")):
        return frame
    rows = rows.with_columns(id=_ID.rank("dense").cast(pl.Int64) - 1)
    ids = rows["id"].to_numpy()
    keys = _connected(ids, np.repeat(ids[::10], 10), ids.max() + 1)
    names = rows.select("id", "name", key=keys[ids]).drop_nulls().unique()
    names = names.filter(~pl.struct("name", "key").is_duplicated().any().over("name"))
    links = pl.concat(
        some.select("id", other=pl.col("id").min().over(link)) for some, link in ((names, "name"), (rows, "seat"))
    )
    people = _connected(links["id"].to_numpy(), links["other"].to_numpy(), len(keys))
    # A stand-in for a missing id, which is the name, yields to a real one.
    rows = rows.with_columns(person=people[ids], stand_in=(frame["player_id"] == frame["player_name"]).fill_null(False))
    earliest = rows.select(_ID.sort_by("stand_in", "date", _ID, nulls_last=True).first().over("person"))
    if joined := int((np.bincount(people) > 1).sum()):
        log.info("Joined the ids of %s whom different API keys gave different ones.", counted(joined, "player"))
    return frame.with_columns(earliest)


def _connected(some: Ints, others: Ints, count: int) -> Ints:
    """For each of `count` things, a number that it shares with all that these pairs link it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(coo_array((np.ones(len(some), bool), (some, others)), (count, count)), directed=False)[
        1
    ]
