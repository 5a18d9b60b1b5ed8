"""Teams' ratings: now, and after each game."""

from datetime import datetime

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.rating.beliefs import TRACE, Z_95, Records
from pullweight.rating.labels import numbered
from pullweight.rating.rosters import played_lineups, rosters
from pullweight.rating.runs import Run
from pullweight.rating.scale import Scale
from pullweight.rating.schedule import PLAYED, lineup_starts

_RECENT_RESULTS = 5


def current_teams(run: Run, scale: Scale, players: pl.DataFrame, active_since: datetime) -> pl.DataFrame:
    """A row for each team, not yet ranked, with its `team_id`, its `members`' ids, and the `size` of its last line-up.

    A team is `active` if it has played in the last year and most of that line-up has stayed. One that has
    broken up is rated by its last line-up.
    """
    pool, about = run.filtered.pool, [key for key in ("league", "tier", "group") if key in players]
    last_lineups = (
        rosters(run)
        .with_columns(size=pl.len().over("team_id"), intact=pl.col("stays").mean().over("team_id") > 0.5)
        .join(players.select("player", "name", "rating", "form", *about), on="player", maintain_order="left")
    )
    places = numbered(last_lineups["player"], pool.player_ids)[0]
    last_lineups = last_lineups.with_columns(index=places, weight=pool.players["involvement"][places])
    members = last_lineups.filter(pl.col("stays") | ~pl.col("intact"))
    if "league" in about:
        # The players of a team that broke up have taken their home leagues with them.
        former = _leagues_played_in(run, players.select(about).drop_nulls("league").unique("league"))
        members = members.update(
            former.with_columns(intact=False), on=["team_id", "intact"], include_nulls=True, maintain_order="left"
        )
    places = members["index"].to_numpy()
    records = pool.players[places]
    members = members.with_columns(position=records["role"].copy())
    starts = np.flatnonzero(np.diff(members["team_id"].rle_id().cast(pl.Int64).to_numpy(), prepend=-1))
    weight, at_home = pl.col("weight"), pl.struct(about).mode().sort().first() if about else pl.lit(None)
    teams = members.group_by("team_id", maintain_order=True).agg(
        pl.col("team", "games", "last_game", "size", "intact").first(),
        home=at_home,
        form=((pl.col("form") * weight).sum() / weight.filter(pl.col("form").is_not_null()).sum()).fill_nan(None),
        lineup=pl.col("name").sort_by("position", -weight, "name").str.join(", "),
        members=pl.col("player").sort_by("position", -weight, "name"),
    )
    points = scale.points(_together(scale.now[places], records["involvement"], starts), within_league="league" in about)
    teams = teams.with_columns(*(pl.col("home").struct.field(key) for key in about), **points)
    return (
        _with_vacancies(teams, last_lineups, players.filter(pl.col("last_game") >= active_since))
        .join(_recent_results(run), on="team_id", how="left")
        .select(
            "team",
            *about,
            "games",
            pl.col("^(rating|(league_)?(low|high))$"),
            *("form", "recent", "lineup", "last_game"),
            (pl.col("intact") & (pl.col("last_game") >= active_since)).alias("active"),
            *("team_id", "members", "size", "intact", "vacancy"),
        )
    )


def team_history(run: Run, scale: Scale) -> pl.DataFrame:
    """A row for each team in each played game, with its `team_id` and the line-up's rating after it."""
    rows, trace, starts = run.rows, run.filtered.trace, lineup_starts(run.rows)[:-1]
    played = rows["result"].is_not_null().to_numpy()
    together = _together(trace, np.where(played, trace["involvement"], 1.0), starts)[played[starts]]
    names = rows.filter(PLAYED).group_by("lineup").agg(names=pl.coalesce("name", "player").sort().str.join(", "))
    name = pl.coalesce("team_name", "team")
    other = pl.when(pl.int_range(pl.len()) == 0).then(name.last()).otherwise(name.first())
    lineups = played_lineups(run).join(names, on="lineup", maintain_order="left")
    return lineups.select(
        name.alias("team"),
        pl.col("game").cast(pl.String),
        "date",
        pl.when(pl.len() == 2).then(other).over("game").alias("opponent"),
        "outcome",
        *(pl.Series(key, values) for key, values in scale.points(together).items()),
        lineup="names",
        team_id="team",
    )


def _with_vacancies(teams: pl.DataFrame, last_lineups: pl.DataFrame, active: pl.DataFrame) -> pl.DataFrame:
    """Count each empty place as an unknown player of the team's league, but no better than the one who left.

    Adds `vacancy`, with the fields of `lineups.Vacancy`.
    """
    league = pl.col("league") if "league" in teams else pl.lit(None, pl.String)
    rating, share = pl.col("rating"), pl.col("share")
    typical = active.with_columns(league=league).group_by("league").agg(mean=rating.mean(), variance=rating.var())
    empty = (
        last_lineups.with_columns(share=pl.col("weight") / pl.col("weight").sum().over("team_id"))
        .filter("intact", ~pl.col("stays"))
        .select("team_id", "share", "rating")
        .join(teams.select("team_id", league=league), on="team_id", maintain_order="left")
        .join(typical, on="league", how="left", nulls_equal=True, maintain_order="left")
        .group_by("team_id")
        .agg(
            share.sum(),
            points=(share * pl.min_horizontal("rating", "mean")).sum(),
            variance=(share**2 * pl.col("variance")).sum(),
            places=pl.format(", {} vacant", pl.len()),
        )
    )
    figures = pl.col("share", "points", "variance")
    filled = (1 - share) * rating + pl.col("points")
    ends = [
        (filled + sign * ((pl.col(name) - rating) ** 2 + Z_95**2 * pl.col("variance")).sqrt()).alias(name)
        for name, sign in (("low", -1), ("high", 1), ("league_low", -1), ("league_high", 1))
        if name in teams
    ]
    teams = teams.join(empty, on="team_id", how="left", maintain_order="left").with_columns(figures.fill_null(0.0))
    lineup = pl.col("lineup") + pl.col("places").fill_null("")
    return teams.with_columns(*ends, rating=filled, lineup=lineup, vacancy=pl.struct(figures))


def _leagues_played_in(run: Run, leagues: pl.DataFrame) -> pl.DataFrame:
    """For each `team_id`, the row of the one of these `leagues` that it last played in."""
    played = played_lineups(run).select("league", team_id="team").join(leagues, on="league", maintain_order="left")
    return played.unique("team_id", keep="last")


def _together(trace: Records, involvement: Floats, starts: Ints) -> Records:
    """Each line-up as one point of a trace. Its players' own errors average out, and those that they share do not."""
    sizes = np.diff(starts, append=len(trace))
    weight = involvement / np.add.reduceat(involvement, starts).repeat(sizes)
    lineups = TRACE.zeros(len(starts))
    for name in ("skill", "shared_variance", "league_variance"):
        lineups[name] = np.add.reduceat(weight * trace[name], starts)
    lineups["own_variance"] = np.add.reduceat(weight**2 * trace["own_variance"], starts)
    # Where most of the players share a home, it is the median too.
    by_home = np.sort(np.arange(len(starts)).repeat(sizes) << 32 | trace["home"])
    lineups["home"], lineups["role"] = by_home[starts + sizes // 2] & 0xFFFFFFFF, np.bincount(trace["role"]).argmax()
    return lineups


def _recent_results(run: Run) -> pl.DataFrame:
    """As `WLD`, or as places."""
    lineups = played_lineups(run)
    own = pl.when(pl.col("game").is_first_distinct()).then("result").otherwise(1 - pl.col("result"))
    letter = pl.when(own > 0.5).then(pl.lit("W")).when(own < 0.5).then(pl.lit("L")).otherwise(pl.lit("D"))
    marks, gap = (pl.col("place").cast(pl.Int64).cast(pl.String), " ") if "place" in lineups else (letter, "")
    recent = lineups.select(team_id="team", recent=marks).group_by("team_id")
    return recent.agg(pl.col("recent").tail(_RECENT_RESULTS).str.join(gap))
