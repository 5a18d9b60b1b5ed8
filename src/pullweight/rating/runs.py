"""Runs of the rating: the first from a table, and each next one from the last and more games."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import polars as pl

from pullweight.core.errors import InputError, ModelError, UsageError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.profile import Profile
from pullweight.rating.limits import KnownLimits
from pullweight.rating.revision import Revision, note_withdrawn, revised
from pullweight.rating.schedule import PLAYED, game_rows, row_schema, schedule
from pullweight.rating.settings import Filtered, Settings
from pullweight.rating.snapshot import Snapshot
from pullweight.rating.state import State
from pullweight.rating.tuning import tune
from pullweight.table import Table
from pullweight.table.layout import GAME_AS_WRITTEN, incomplete_column


@dataclass(frozen=True)
class Run:
    """A state, with its rows in order of play."""

    state: State
    rows: pl.DataFrame
    news: pl.Series | None = None
    """The ids of the games that no earlier run has reported as they are now. None stands for all."""
    renamed: dict[str, dict[str, str]] = field(default_factory=dict)
    """As in `Revision`."""

    @property
    def as_of(self) -> datetime:
        last: datetime = self.rows["date"].filter(self.rows["result"].is_not_null())[-1]
        return last

    @property
    def is_news(self) -> pl.Expr:
        game = pl.col("game").cast(pl.String)
        return game.is_not_null() if self.news is None else game.is_in(self.news.implode())

    @cached_property
    def filtered(self) -> Filtered:
        return self.state.settings.run(self.rows, self.state.profile, self.state.start.pool)

    def roster(self) -> pl.DataFrame:
        """Each rated player's latest `name` and `team`."""
        latest = pl.all().last(ignore_nulls=True)
        team = pl.coalesce("team_name", pl.col("team").cast(pl.String)).alias("team")
        played = self.rows.lazy().filter(PLAYED).select("player", "name", team).group_by("player").agg(latest)
        rosters = [self.state.start.roster.lazy().drop("role"), played.cast({"player": pl.String})]
        return pl.concat(rosters).group_by("player").agg(latest).collect()

    def lasting(self) -> State:
        """The state without its fixtures, which may yet be put off or played by others."""
        rows = self.state.rows
        if rows["outcome"].has_nulls():
            rows = rows.filter(pl.col("outcome").count().over("game") > 0)
        return replace(self.state, rows=rows)


def first_run(table: Table, tune_until: datetime | None, until: datetime | None) -> Run:
    rows, ordered = _up_to(game_rows(table.frame, table.profile), until)
    settings = _tuned(ordered, table.profile, tune_until)
    assert settings.until
    return Run(State(table.profile, settings, tune_until or settings.until, rows, KnownLimits.of(table)), ordered)


def next_run(last: Run, table: Table, tune_until: datetime | None, until: datetime | None) -> Run:
    state, profile = last.lasting(), last.state.profile
    if row_schema(table.profile) != row_schema(profile) or table.profile.stats.keys() != profile.stats.keys():
        raise ModelError(f"These ratings need a table with their own cohorts and stats: {listed(profile.stats)}.")
    if until and until < last.as_of:
        raise UsageError(f"These ratings already run to {last.as_of:%F}, so they cannot go back to {until:%F}.")
    if state.begun_by == 1:
        # That release read a workbook's 33.6% as 0.336, and a text file's as 33.6.
        table = table.scaled_to_suit(lambda each: last.state.settings.standards.strangeness(each.frame, profile))
    table, limits = state.limits.judging(table, state.rows)

    given, start, outdated = game_rows(table.frame, table.profile), state.start, False
    if start and start.is_covered_by(given):
        earlier = given.filter(start.is_past, start.has_id)
        note_withdrawn(start.absent_from(given))
        outdated = not start.follows_from(earlier, profile, state.settings)
        state = replace(state, rows=_beside(earlier, state.rows), start=Snapshot())
    elif start and tune_until:
        raise start.refusal("The settings are to be learned again.", given)
    elif start:
        given = start.later(given)

    revision = revised(state.rows, given, profile, state.start, in_parts=incomplete_column() not in table.frame)
    rows, ordered = _up_to(revision.rows, until)
    state = replace(state, rows=rows, limits=limits, tune_until=tune_until or state.tune_until)
    if not state.start and (outdated or _tuning_games_differ(last, state, ordered, revision, start)):
        state = replace(state, settings=_tuned(ordered, profile, state.tune_until))
        log.info("The tuning games have changed, so the settings were learned again.")

    # A fixture that was never played is no news once later games have been.
    news = ordered.filter(PLAYED | (pl.col("date") >= last.as_of))["game"].unique().cast(pl.String)
    new, corrected = (games.filter(games.is_in(news.implode())) for games in (revision.new, revision.corrected))
    fixed = f" and {counted(len(corrected), 'corrected one')}" if len(corrected) else ""
    log.info("The input has %s%s.", counted(len(new), "new game"), fixed)
    return Run(state, ordered, pl.concat([new, corrected]), revision.renamed)


def _beside(earlier: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """The rows of a snapshot's games with those of later ones, which may use the same ids."""
    label = pl.format("{} ({})", GAME_AS_WRITTEN, pl.col("date").min().over("game").dt.date())
    clashes = pl.col("game").is_in(held["game"].implode())
    return pl.concat([earlier.with_columns(game=pl.when(clashes).then(label).fill_null(pl.col("game"))), held])


def _up_to(rows: pl.DataFrame, until: datetime | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of the games up to a moment, and their schedule."""
    if until:
        rows = rows.filter((pl.col("date").min().over("game") <= until).fill_null(True))
    ordered = schedule(rows) if rows.height else None
    if ordered is None or not ordered["result"].count():
        raise InputError(f"There is no game with an outcome{f' up to {until:%F}' if until else ''}.")
    return rows, ordered


def _tuning_rows(ordered: pl.DataFrame, tune_until: datetime | None) -> pl.DataFrame:
    return ordered.filter(PLAYED, pl.col("date") <= (tune_until or datetime.max))


def _tuned(ordered: pl.DataFrame, profile: Profile, tune_until: datetime | None) -> Settings:
    rows = _tuning_rows(ordered, tune_until)
    if rows.is_empty():
        first = ordered.filter(PLAYED)["date"][0]
        raise UsageError(f"There is no game to tune on up to {tune_until:%F}: the first is on {first:%F}.")
    return tune(rows, profile)


def _tuning_games_differ(last: Run, state: State, ordered: pl.DataFrame, revision: Revision, start: Snapshot) -> bool:
    """`start` is the snapshot that the last run began from."""
    before, now = _tuning_rows(last.rows, last.state.tune_until), _tuning_rows(ordered, state.tune_until)
    if start:
        # Version 0.1 did not count games that arrived later with the very timestamp of its last.
        alongside = (pl.col("date") == last.state.tune_until) & pl.col("game").cast(pl.String).is_in(
            revision.new.implode()
        )
        now = now.filter(~alongside, ~(start.is_past & start.has_id))
    return state.tune_until != last.state.tune_until or not _same(before, now)


def _same(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    unread = ["game", GAME_AS_WRITTEN, "lineup", "name", "team_name"]
    first, second = (rows.drop(unread).cast({pl.selectors.enum(): pl.String}) for rows in (one, other))
    return first.equals(second)
