"""Ids and names that stand for more than one thing, or that reading has changed."""

import polars as pl

from pullweight.diagnose.check.survey import Survey
from pullweight.table import Table
from pullweight.table.table import Renaming

RECURRING, SHARED = "recurring game id", "shared name"


def identities(table: Table, found: Survey) -> pl.DataFrame:
    renamed = pl.DataFrame(list(table.renamed), dict.fromkeys(Renaming._fields, pl.String), orient="row")
    games = found.game_ids.select(why=pl.lit(RECURRING), column=pl.lit("game"), written="written", now="game")
    # Namesakes that were told apart are listed as that.
    names = found.names.drop_nulls().filter(~pl.col("player").is_in(renamed.filter(why="namesakes")["now"].implode()))
    shared = names.filter(pl.len().over("name") > 1)
    shared = shared.select(why=pl.lit(SHARED), column=pl.lit("name"), written="name", now="player")
    every = pl.concat([renamed, *(each for each in (games, shared) if each.height)])
    keys = "why", "column", "written"
    return every.group_by(keys).agg(pl.col("now").sort()).sort(keys)
