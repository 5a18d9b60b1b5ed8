"""The leaderboard of teams."""

import numpy as np
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.model.grouping import grouped
from pullweight.model.players import ranked
from pullweight.model.scorer import Scorer, column, whole_games
from pullweight.model.totals import UNSCORED, mean_scores, most_played
from pullweight.stats.groups import group_means, group_sums
from pullweight.stats.shrinkage import fit_population, tells_skill_from_luck
from pullweight.table import Table


def team_scores(scorer: Scorer, table: Table, parts: bool = False) -> pl.DataFrame:
    """A row for each team: the mean score of its players' rows, ranked with an allowance for luck within its league."""
    columns = table.profile.columns
    if not columns.team:
        raise UsageError("Scores per team need `team` in the profile's [columns].")
    # Team-mates share a game's luck, so it is their games that repeat, and not their rows.
    unit = "player" if columns.games else next((key for key in ("game", "date") if getattr(columns, key)), "player")
    usual = [key for key in ("team_name", "league") if getattr(columns, key)]
    lines = mean_scores(scorer, table, ["team", unit], usual, parts).drop_nulls("team")
    if lines.is_empty():
        raise UsageError("None of the scored rows has a team.")
    codes, ids = grouped(lines, ["team"])
    rows = lines["games"].to_numpy().astype(np.float64)
    weights = rows if unit == "player" else np.ones(len(rows))
    games = group_sums(codes, weights)
    figures = lines.columns[lines.get_column_index("score") : lines.get_column_index(UNSCORED)]
    score, *others = (column(name, group_means(codes, lines[name].to_numpy(), rows)) for name in figures)

    adjusted = margin = np.full(len(games), np.nan)
    if tells_skill_from_luck(codes, weights):
        adjusted, margin = fit_population(codes, weights, lines["score"].to_numpy()).shrink(score.to_numpy(), games)
    teams = ids.hstack([most_played(codes, lines[key], rows) for key in usual]).cast(pl.String)
    order, rank = ranked(teams, np.where(np.isnan(adjusted), score, adjusted), ties_by="team")
    interval = {"adjusted": adjusted, "low": adjusted - margin, "high": adjusted + margin}
    placed = [whole_games(pl.Series("games", games)), score, *(column(*each) for each in interval.items()), *others]
    return teams.hstack(placed)[order].insert_column(0, pl.Series("rank", rank))


def by_name(teams: pl.DataFrame) -> pl.DataFrame:
    """With `team` as in every other table: the name where there is one. The id is then `team_id`."""
    if "team_name" not in teams:
        return teams
    named = teams.rename({"team": "team_id", "team_name": "team"})
    return named.with_columns(pl.col("team").fill_null(pl.col("team_id")))
