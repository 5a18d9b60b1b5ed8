"""What heads an explanation: whom the player plays for, when, against whom, and their box score."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from pullweight.model.box_scores import known_in, plain_stats, to_carry
from pullweight.model.careers import current_teams, records
from pullweight.model.explanation import Explanation
from pullweight.model.lookup import games_called, matching
from pullweight.model.matches import game_results, match_facts, with_lineups
from pullweight.model.picks import with_picks
from pullweight.model.time_spans import TimeSpan, time_spans
from pullweight.profile import Profile
from pullweight.profile.show import PlainStat
from pullweight.table import Table
from pullweight.table.layout import SESSION_COLUMNS


def for_display(profile: Profile) -> list[str]:
    """What a table must carry for pages and cards."""
    return [*SESSION_COLUMNS, *to_carry(profile, [*plain_stats(profile), *match_facts(profile).values()])]


@dataclass(frozen=True)
class Headline:
    profile: Profile
    about: list[str]
    """The latest team, role and league, as far as they are known. In one game, also the pick."""
    span: TimeSpan
    stats: list[PlainStat]
    record: pl.DataFrame
    """The player's row of `records`."""
    match: dict[str, Any] | None
    """In one game, the team's row of `game_results`, and whether it is `in_series`."""


def headline(table: Table, explanation: Explanation) -> Headline:
    """For an explanation of some rows of this table."""
    table, profile = table.carrying(for_display(table.profile)), table.profile
    own = pl.col("player").cast(pl.String) == explanation.summary["player"]
    rows, match = matching(table, own), None
    if explanation.game is not None:
        whole = table.whole
        this_game = pl.col("game").cast(pl.String) == games_called(rows, explanation.game)[0]
        rows = rows.filter(this_game)
        together = this_game
        if "series" in rows and rows["series"].count():
            together |= pl.col("series").cast(pl.String) == str(rows["series"][0])
        lineups = with_lineups(matching(whole, together))
        results = game_results(lineups, profile, []).with_columns(in_series=pl.col("number").max().over("series") > 1)
        match = results.filter(this_game, lineup=lineups.filter(this_game, own)["lineup"][0]).row(0, named=True)
    stats = known_in(rows, profile)
    about = [*current_teams(rows).drop("player").row(0), *(with_picks(rows, profile)["pick"] if match else [])]
    span = time_spans(rows, profile)[None]
    return Headline(profile, list(filter(None, about)), span, stats, records(rows, profile, ["player"], stats), match)
