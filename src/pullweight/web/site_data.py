"""The rows that a site shows, indexed by player, game and series. Nothing here depends on a method."""

from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from threading import Thread

import polars as pl
from msgspec.structs import replace

from pullweight.core.errors import PullweightError, UsageError
from pullweight.evaluation import Evaluation, evaluate
from pullweight.model.lookup import rows_of
from pullweight.profile import Profile
from pullweight.table import Table, cohort_columns
from pullweight.table.layout import ID_MARK, TEXT_COLUMNS, input_column
from pullweight.views.wording import titled
from pullweight.web.addresses import Slugs
from pullweight.web.indexes import RowIndex, Scope
from pullweight.web.matches import Matches

SEASON_COLUMNS = ("season", "year", "split")
"""The input columns that name a split, where the input has them."""
MAX_ROWS = 5_000_000
_SAMPLE_ROWS = 500_000
_ROLE_SHARE = 0.7
_NO_TEXT = pl.lit(None, pl.String)


class SiteData:
    """The `chosen` rows of a `whole` sample. Scoreboards, ratings and cohorts draw on the whole."""

    def __init__(self, chosen: Table, whole: Table) -> None:
        self.source = chosen.profile
        self.chosen, self._whole = chosen, whole
        rows = _held(chosen.map(lambda frame: frame, "Reading"))
        self.profile, self.pick_noun = _shown_profile(chosen.profile, rows)
        rows = self._described(rows)
        self.sample = rows if chosen is whole else _sample(whole, rows)
        self.rows = _rated(rows, whole)
        self.by_player = RowIndex(self.rows, "player")
        players = rows.group_by("player").agg(pl.col("name").drop_nulls().last(), pl.col("games").sum())
        self.directory = players.select("player", pl.coalesce("name", "player"), "games")
        self.players: Slugs[str] = Slugs(self.directory.select("player", "name").iter_rows())
        self.directory = self.directory.with_columns(slug=pl.Series(list(self.players.of.values())))
        self.scopes = Slugs((scope, str(scope)) for scope in _scopes(rows))
        self.values = {key: _distinct(rows, key) for key in ("league", "pick", "role")}
        """What each filter can be set to."""
        self.values["split"] = _distinct(rows, "season") + _distinct(rows, "split")
        usual = [key for key in ("team", "team_name", "role", "league") if key in rows]
        aliases = rows.group_by("player", "name", *usual).agg(pl.col("games").sum())
        self._aliases = Table.of(self.profile, aliases)
        self.matches: Matches | None = None
        if "game" in rows:
            played = pl.col("game").cast(pl.String).is_in(rows["game"].unique().implode())
            everyone = whole.map(lambda frame: frame.filter(played), "Reading")
            lineups = rows if chosen is whole else self._described(_held(everyone))
            self.matches = Matches(lineups, self.profile, self.scopes)

    @cached_property
    def evaluation(self) -> Future[Evaluation]:
        """The methods compared on the chosen rows. It takes seconds, so a thread starts on it when first asked."""
        job: Future[Evaluation] = Future()

        def work() -> None:
            try:
                job.set_result(evaluate(self._whole, among=self.chosen))
            except BaseException as error:
                job.set_exception(error)

        # An executor's thread would hold up Ctrl-C.
        Thread(target=copy_context().run, args=(work,), daemon=True).start()
        return job

    def find(self, who: str) -> str:
        """The id of the player with this id or name. `UsageError` says why there is none."""
        return who if who in self.players.of else str(rows_of(self._aliases, who)["player"][0])

    def _described(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Ids as text, and a column for everything that pages filter or label by."""

        def text(name: str) -> pl.Expr:
            return pl.col(name).cast(pl.String) if name in frame else _NO_TEXT

        season, year, split = (text(input_column(name)) for name in SEASON_COLUMNS)
        season = pl.coalesce(season, year, pl.col("date").dt.year().cast(pl.String) if "date" in frame else _NO_TEXT)
        if self.profile.columns.games:
            # Totals run over a whole career, whatever their date.
            season = split = _NO_TEXT
        cohort = [text(name).str.split(ID_MARK).list.first() for name in cohort_columns(self.profile)]
        columns = {key: text(key) for key in TEXT_COLUMNS if key in frame or key in ("name", "pick")}
        if self.profile.columns.role and "role" not in frame:
            columns["role"] = cohort[0]
        if self.pick_noun and "pick" not in frame:
            columns["pick"] = cohort[-1]
        split = pl.when(split.is_not_null()).then(pl.concat_str(season, split, separator=" ", ignore_nulls=True))
        return frame.with_columns(**columns, season=season, split=split).drop(pl.selectors.starts_with("input:"))


def _shown_profile(profile: Profile, rows: pl.DataFrame) -> tuple[Profile, str | None]:
    """Where a profile names no role or pick, its cohort stands in. The second value is what a pick is called."""
    columns, cohort = profile.columns, profile.cohort
    role = columns.role
    if cohort and not (role or columns.games):
        # A position stays with a player, and a map or a game mode does not.
        counts = rows.group_by("player", cohort_columns(profile)[0]).len().group_by("player").agg(pl.max("len"))
        role = cohort[0] if counts.select(pl.sum("len")).item() >= _ROLE_SHARE * rows.height else None
    pick = columns.pick or (cohort[-1] if cohort and cohort[-1] != role else None)
    noun = pick and (titled(pick.removesuffix("_id")) if pick.isidentifier() else "Pick")
    return replace(profile, columns=replace(columns, role=role, name=columns.name or columns.player)), noun


def _distinct(rows: pl.DataFrame, key: str) -> list[str]:
    return rows[key].drop_nulls().unique().sort().to_list() if key in rows else []


def _held(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frames, count = [], 0
    for frame in batches:
        frames.append(frame)
        if (count := count + frame.height) > MAX_ROWS:
            raise UsageError(f"Pages show at most {MAX_ROWS:,} rows. Choose some with --where, --since or --until.")
    return pl.concat(frames, how="vertical_relaxed", rechunk=True)


def _sample(whole: Table, shown: pl.DataFrame) -> pl.DataFrame:
    """The rows for cohorts' pictures: the whole sample or, where that is large, the shown rows and the start of it."""
    frames: list[pl.DataFrame] = []
    for partition in whole.partitions:
        if sum(map(len, frames)) > _SAMPLE_ROWS:
            others = ~pl.col("player").cast(pl.String).is_in(shown["player"].implode())
            frames = [shown, *(frame.filter(others) for frame in frames)]
            break
        frames.append(partition().frame)
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


def _rated(rows: pl.DataFrame, whole: Table) -> pl.DataFrame:
    """With the `rating`, `low` and `high` after each game, if the data can be rated."""
    columns = whole.profile.columns
    if columns.game and (columns.team or columns.side) and columns.date:
        from pullweight.rating import rate

        with suppress(PullweightError):
            history = rate(whole).history().select("player", "game", "rating", "low", "high")
            return rows.join(history, on=["player", "game"], how="left", maintain_order="left").rechunk()
    return rows


def _scopes(rows: pl.DataFrame) -> list[Scope]:
    """Each league in each season and split, and each pick. A filter that would choose every row is left out."""

    def telling(key: str) -> pl.Expr:
        return pl.col(key) if key in rows and rows[key].n_unique() > 1 else _NO_TEXT.alias(key)

    found = {Scope()}
    for league, season, split in rows.select(*map(telling, ("league", "season", "split"))).unique().iter_rows():
        found |= {Scope(where, when) for where in (None, league) for when in (None, season, split)}
    found |= {Scope(pick=pick) for pick in rows.select(telling("pick")).to_series().unique()}
    return sorted(found, key=lambda scope: [(value or "").casefold() for value in scope])
