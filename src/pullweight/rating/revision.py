"""The rows that a state holds, revised by those of an update into what one reading of the latest files would give."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.profile import Profile
from pullweight.rating.matching import same_games
from pullweight.rating.snapshot import Snapshot
from pullweight.table import cohort_columns, people, stat_columns
from pullweight.table.game_ids import folded, with_distinct_games
from pullweight.table.layout import DATE_AS_WRITTEN, GAME_AS_WRITTEN
from pullweight.table.stray_dates import stray_days

# Files that lack more of the games in their own stretch of time are a selection, and withdraw none.
_MOST_WITHDRAWN = 0.1
_MOST_GAPS, _GAPS_PER_GAME = 2, 0.01
_FEWEST_REPEATED = 4
_ABOUT = ("name", "team", "team_name", "side", "role", "league", "home_league", "pick", "outcome", "duration")
_IDS = ("game", "player", "team")
# While the two sets of rows are compared, this is the game's id in the state, or null in a game that is new to it.
_HELD = "game_held"


class Revision(NamedTuple):
    rows: pl.DataFrame
    new: pl.Series
    """The ids of the games that the state did not hold."""
    corrected: pl.Series
    renamed: dict[str, dict[str, str]]
    """For `game`, `player` and `team`: the update's ids that are written otherwise in `rows`."""


def revised(held: pl.DataFrame, given: pl.DataFrame, profile: Profile, start: Snapshot, *, in_parts: bool) -> Revision:
    """A game's latest version takes the place of the earlier. Only `in_parts` can some of its rows stand alone."""
    schema, stats = held.schema, stat_columns(profile)
    given = given.with_columns(pl.col(*_IDS).name.prefix("given:"))
    held, given = _with_namesakes(held, given), _with_namesakes(given, held)
    held = held.with_columns(pl.col("game").alias(_HELD))
    given = given.join(same_games(held, given, stats), on="game", how="left")
    # A list of fixtures says nothing against the games that have been played since.
    blank = pl.all_horizontal(pl.col("outcome", *stats).is_null()).all().over("game")
    given = given.filter(pl.col(_HELD).is_null() | ~blank)

    games = _compared(held, given, profile)
    whole = _whole(games, in_parts)
    gone = pl.concat([whole, _withdrawn(held, whole)])
    kept = held.filter(~pl.col(_HELD).is_in(gone.implode()))
    if len(whole) < games.height:
        kept = kept.join(given, on=[_HELD, folded("player")], how="anti")
        # The parts of a game go by the id and date of the latest.
        latest = given.group_by(_HELD).agg(pl.col(GAME_AS_WRITTEN, DATE_AS_WRITTEN, "league", "period").min())
        kept = kept.update(latest.filter(pl.col(_HELD).is_in(games.filter("moved")[_HELD].implode())), on=_HELD)
    changed = games.filter(pl.col("changed") | ((pl.col("lacking") > 0) & pl.col(_HELD).is_in(whole.implode())))[_HELD]

    rows = pl.concat([kept, given], how="diagonal", rechunk=True)
    rows = _dated(_respelt(rows.with_columns(game=GAME_AS_WRITTEN, date=DATE_AS_WRITTEN), stats), start)
    renamed = {
        key: dict(rows.filter(pl.col(f"given:{key}") != pl.col(key)).select(f"given:{key}", key).unique().rows())
        for key in _IDS
    }
    return Revision(
        rows.select(schema.names()),
        rows.filter(pl.col(_HELD).is_null())["game"].unique(),
        rows.filter(pl.col(_HELD).is_in(changed.implode()))["game"].unique(),
        renamed,
    )


def _with_namesakes(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Where the other rows have had to tell namesakes apart by their teams, these rows follow."""
    ids = others["player"].filter(others["player"].str.ends_with(")")).unique().implode()
    if not len(ids[0]):
        return rows
    spellings = (pl.format("{} ({})", "player", key) for key in ("team_name", "team"))
    return rows.with_columns(player=pl.coalesce(*(pl.when(each.is_in(ids)).then(each) for each in spellings), "player"))


def _compared(held: pl.DataFrame, given: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """For each held game that the update has too, how the two versions differ.

    The update is `lacking` some rows, `repeats` one unchanged, has `moved` the game to another date or id, or has
    `changed` it in that way or any other. Where it lacks rows, it may still have `most` of each team, or a `full` set.
    """
    columns = [*_ABOUT, *cohort_columns(profile), *stat_columns(profile)]
    given = given.drop_nulls(_HELD)
    held = held.filter(pl.col(_HELD).is_in(given[_HELD].unique().implode()))
    ours, theirs = (
        rows.select(_HELD, "player", GAME_AS_WRITTEN, DATE_AS_WRITTEN, *columns, who=folded("player"), here=True)
        for rows in (held, given)
    )
    same = pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"{name}_new")) for name in ["here", *columns])
    rows = ours.join(theirs, on=[_HELD, "who"], how="full", coalesce=True, suffix="_new").with_columns(same=same)
    lacks = pl.col("here_new").is_null()
    earliest, new_earliest = pl.col(DATE_AS_WRITTEN).min(), pl.col(f"{DATE_AS_WRITTEN}_new").min()
    games = rows.group_by(_HELD).agg(
        lacking=lacks.sum(),
        repeats=pl.col("same").any(),
        differs=(~pl.col("same") & ~lacks).any(),
        moved=(earliest != new_earliest).fill_null(earliest.is_null() & new_earliest.is_not_null())
        | (pl.col(GAME_AS_WRITTEN).min() != pl.col(f"{GAME_AS_WRITTEN}_new").min()),
    )
    short = pl.col(_HELD).is_in(games.filter(pl.col("lacking") > 0)[_HELD].implode())
    lineups = rows.filter(short, "here").group_by(_HELD, "team").agg(there=2 * lacks.sum() < pl.len(), size=pl.len())
    sizes = given.filter(short).group_by(_HELD).agg(rows=pl.len(), teams=pl.col("team").n_unique())
    most = (
        lineups.group_by(_HELD)
        .agg(pl.col("there").all(), pl.col("size").sum())
        .join(sizes, on=_HELD)
        .join(games.select(_HELD, "lacking"), on=_HELD)
        .select(
            _HELD,
            most=(pl.col("teams") > 1) & (pl.col("there") | (pl.col("rows") >= pl.col("size"))),
            full=(pl.col("teams") > 1) & (pl.col("rows") >= pl.col("size")),
        )
    )
    return games.join(most, on=_HELD, how="left").with_columns(changed=pl.col("differs") | pl.col("moved"))


def _whole(games: pl.DataFrame, in_parts: bool) -> pl.Series:
    """The held games of which the update has a whole version, so that any row which it lacks has been removed."""
    whole = (pl.col("lacking") == 0) | pl.col("full").fill_null(False)
    most = pl.col("most").fill_null(False)
    # A file of corrections repeats nothing that was right. A new export does.
    if not games["repeats"].any() and (unclear := games.filter(~whole, most)).height:
        raise InputError(
            f"The input changes most rows of the game {unclear[_HELD].min()!r} and lacks the others, which may or may "
            "not have been removed. Give all the game's rows or, to remove some, give it beside an unchanged game."
        )
    if not in_parts and (parts := games.filter(~whole, ~most)).height:
        raise InputError(
            f"The input has only some rows of the game {parts[_HELD].min()!r}, and this profile's stats look at the "
            "other players in a game. Give all its rows."
        )
    return games.filter(whole | most)[_HELD]


def _withdrawn(held: pl.DataFrame, repeated: pl.Series) -> pl.Series:
    """Held games that have been taken out of the files.

    Most absent games are merely in other files. One is withdrawn if the input repeats nearly all of its league's games
    around it, and has only a few gaps, each of one game or one series between the same two teams.
    """
    if len(repeated) < _FEWEST_REPEATED or len(repeated) == held["game"].n_unique():
        return repeated.clear()
    there = pl.col("there")
    games = (
        held.group_by("game")
        .agg(pl.col("league", "date").min(), one=pl.col("team").min(), other=pl.col("team").max())
        .drop_nulls("date")
        .with_columns(there=pl.col("game").is_in(repeated.implode()))
        .sort("league", "date", pl.col("game").str.len_bytes(), "game")
        .filter(((there.cum_sum() > 0) & (there.cum_sum(reverse=True) > 0)).over("league"))
        .filter(((~there).sum() <= pl.max_horizontal(1, _MOST_WITHDRAWN * pl.len())).over("league"))
        .filter((there.sum() >= _FEWEST_REPEATED).over("league"))
        .with_columns(gap=there.rle_id(), most=pl.max_horizontal(_MOST_GAPS, _GAPS_PER_GAME * pl.len()).over("league"))
        .filter(~there)
    )
    one_series = (pl.struct("one", "other").n_unique() == 1).over("gap")
    few = pl.col("gap").n_unique() <= pl.col("most").first()
    games = games.with_columns(one_series=one_series).with_columns(
        out=(pl.col("one_series").all() & few).over("league")
    )
    withdrawn, others = games.filter("out")["game"], games.filter(~pl.col("out"))["game"]
    note_withdrawn(withdrawn)
    if len(others):
        log.info("Kept %s that these files lack: %s.", counted(len(others), "game"), listed(others))
    return withdrawn


def note_withdrawn(games: pl.Series) -> None:
    if len(games):
        log.info("Took out %s that the files no longer have: %s.", counted(len(games), "game"), listed(games))


def _respelt(rows: pl.DataFrame, stats: list[str]) -> pl.DataFrame:
    """With ids as a table of all these rows would have them."""
    rows = with_distinct_games(rows, stats)
    for key in ("team", "role", "league", "home_league", "player"):
        usual = people.usual_spellings(dict(rows[key].drop_nulls().value_counts().rows()))
        if usual and key == "player":
            theirs = rows.filter(folded(key).is_in([each.lower() for each in usual]))
            usual = people.respelt_players(theirs, ["game"])
        rows = rows.with_columns(pl.col(key).replace(usual)) if usual else rows
    return rows


def _dated(rows: pl.DataFrame, start: Snapshot) -> pl.DataFrame:
    """Without the dates that are too far from all the others. An update may be too small to tell that by itself."""
    day = pl.col("date").dt.date().to_physical()
    games = rows.select("game", day).drop_nulls().unique()["date"].to_numpy()
    # Of a snapshot's games, only the days on which its players last played are known.
    earlier = np.resize(np.unique(start.pool.players["day"].astype(np.int64)), len(start.game_ids))
    days, counts = np.unique_counts(np.append(games, earlier))
    stray = day.is_in(days[stray_days(days, counts)].tolist())
    for game, date in (
        rows.filter(stray, pl.col("given:game").is_not_null()).group_by("game").agg(pl.min("date")).rows()
    ):
        log.info("The game %r is dated %.10s, too far from the other games, so it is not rated.", game, date)
    return rows.with_columns(date=pl.when(~stray).then("date"))
