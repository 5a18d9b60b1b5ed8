"""Who plays for each team now."""

import polars as pl

from pullweight.rating.runs import Run
from pullweight.rating.schedule import PLAYED, lineup_starts

# A side that most of its players joined from this many other teams, so shortly before, is a selection: the all-stars.
_SELECTION_SOURCES = 3
_SELECTION_NOTICE = pl.duration(days=21)
_WHEN = ("date", "lineup")


def played_lineups(run: Run) -> pl.DataFrame:
    """The first row of each line-up that has played, in order, with its team's id as text and its `size`."""
    starts = lineup_starts(run.rows)
    heads = run.rows.select("game", "lineup", "date", "team", "team_name", "league", "^(outcome|place)$", "result")[
        starts[:-1]
    ]
    return heads.with_columns(pl.col("team").cast(pl.String), size=pl.Series(starts[1:] - starts[:-1])).filter(PLAYED)


def rosters(run: Run) -> pl.DataFrame:
    """A row for each player of each team's latest game: `team_id`, `team`, `games`, `last_game` and `player`.

    `stays` is false for a player who has since moved on. Playing for a selection is no move, and nobody stays in one.
    """
    stints, played = _stints(run), played_lineups(run)
    names = pl.concat([stints.select("team_id", "team"), played.select(team_id="team", team="team_name")])
    games = played.group_by(team_id="team").agg(games=pl.len().cast(pl.Int64))
    return (
        _latest(stints)
        .join(_clubs(stints), on="player", how="left")
        .select("team_id", "player", last_game="date", stays=pl.col("club").eq_missing(pl.col("team_id")))
        .join(names.group_by("team_id").agg(pl.col("team").last(ignore_nulls=True)), on="team_id")
        .join(games, on="team_id", how="left")
        # A snapshot has not counted a team's games.
        .with_columns(pl.col("team").fill_null(pl.col("team_id")), pl.when(not run.state.start).then("games"))
        .sort("team_id", "player")
    )


def clubs(run: Run) -> pl.DataFrame:
    """The id of each `player`'s `club`: their latest team that is no selection."""
    return _clubs(_stints(run))


def _clubs(stints: pl.DataFrame) -> pl.DataFrame:
    selections = _selections(_latest(stints), stints)
    return stints.filter(~pl.col("team_id").is_in(selections.implode())).group_by("player").agg(club=pl.last("team_id"))


def _latest(stints: pl.DataFrame) -> pl.DataFrame:
    return stints.filter(pl.all_horizontal(pl.col(key) == pl.col(key).last().over("team_id") for key in _WHEN))


def _stints(run: Run) -> pl.DataFrame:
    """Each player's last game for each of their teams, in order of play."""
    stints = (
        run.rows.lazy()
        .filter(PLAYED)
        .group_by("player", team_id="team")
        .agg(pl.col(_WHEN).last())
        .with_columns(pl.col("player", "team_id").cast(pl.String), team=pl.lit(None, pl.String))
        .collect()
    )
    if start := run.state.start:
        # Of the games before a snapshot, only each player's last is known.
        earlier = pl.DataFrame(
            {
                "player": start.pool.player_ids,
                "team_id": pl.Series(start.pool.team_ids).gather(start.pool.players["team"].copy()),
                "date": start.pool.last_games(),
            }
        ).join(start.roster.select("player", "team"), on="player")
        earlier = earlier.join(stints, on=["player", "team_id"], how="anti").with_columns(lineup=-1)
        stints = pl.concat([stints, earlier], how="diagonal_relaxed")
    return stints.sort(*_WHEN, "team_id")


def _selections(latest: pl.DataFrame, stints: pl.DataFrame) -> pl.Series:
    elsewhere = stints.select("player", source="team_id", then="date")
    borrowed = (
        latest.with_columns(size=pl.len().over("team_id"))
        .join(elsewhere, on="player")
        .filter(pl.col("then") < pl.col("date"), pl.col("then") > pl.col("date") - _SELECTION_NOTICE)
        .sort("then", "source")
        .unique(["team_id", "player"], keep="last")
    )
    most = (2 * pl.len() > pl.col("size").first()) & (pl.col("source").n_unique() >= _SELECTION_SOURCES)
    return borrowed.group_by("team_id").agg(is_selection=most).filter("is_selection")["team_id"]
