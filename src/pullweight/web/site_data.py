"""The rows that a site shows, indexed by player, game and series. Nothing here depends on a method."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from datetime import datetime, timedelta
from functools import cache, cached_property, partial
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

import polars as pl
from msgspec.structs import replace

from pullweight.core.arrays import Ints
from pullweight.core.errors import PullweightError, UsageError
from pullweight.core.progress import silenced
from pullweight.evaluation import Evaluation, evaluate
from pullweight.model.awards import PERIOD, Every, with_periods
from pullweight.model.box_scores import known_in
from pullweight.model.careers import current_teams, in_order_of_play, teams_last
from pullweight.model.cohort_summaries import Sample
from pullweight.model.headlines import for_display
from pullweight.model.lookup import rows_of
from pullweight.model.matches import without_fixtures
from pullweight.model.picks import pick_names
from pullweight.model.time_spans import TimeSpan, time_spans
from pullweight.profile import Profile
from pullweight.table import Table, cohort_columns
from pullweight.table.layout import ID_MARK, SESSION_COLUMNS, TEXT_COLUMNS, input_column
from pullweight.views.wording import Wording, titled
from pullweight.web.addresses import Slugs, slug
from pullweight.web.indexes import RowIndex
from pullweight.web.matches import Matches
from pullweight.web.previews import Previews
from pullweight.web.scopes import Scope, Scopes
from pullweight.web.teams import Teams

if TYPE_CHECKING:
    from pullweight.rating import Ratings, Tournament

Result = TypeVar("Result")

MAX_ROWS = 5_000_000
_SEASON_COLUMNS = ("season", "year", "split")
_SAMPLE_ROWS = 500_000
_ROWS_IN_A_PICK_FILE = 10_000
_ROLE_SHARE = 0.7
# Longer than the play-offs go on without a team.
_LONG_AFTER = timedelta(days=45)
_NO_TEXT = pl.lit(None, pl.String)


def for_pages(profile: Profile) -> list[str]:
    """What a site's tables should carry, so that the input is read only once."""
    return [*_SEASON_COLUMNS, *for_display(profile)]


class SiteData:
    """The `chosen` rows of a `whole` sample. Scoreboards, ratings and cohorts draw on the whole."""

    def __init__(self, chosen: Table, whole: Table, tournaments: Sequence["Tournament"] = ()) -> None:
        self._tournaments = tournaments
        self.source, unfiltered = chosen.profile, chosen is whole
        self.whole = whole = whole.carrying(for_pages(whole.profile))
        self.chosen = chosen = whole if unfiltered else chosen.carrying(for_pages(self.source))
        rows = _held(chosen.map(lambda frame: frame, "Reading"))
        self._ratings = in_background(partial(_ratings, whole, None if unfiltered else _end(chosen, rows, whole)))
        rows = without_fixtures(rows, self.source)
        self.profile, self.pick_noun = _shown_profile(self.source, rows)
        self.wording = Wording(self.source)
        self.plain_stats = known_in(rows, self.profile)
        rows = self._described(rows)
        self.sample = rows if unfiltered else _sample(whole, rows)
        self.scopes = Scopes(rows)
        self.rows = rows = in_order_of_play(self.scopes.assigned(rows)).rechunk()
        self.by_player = RowIndex(rows, "player")
        self.periods_played = cache(self._periods_played)
        self.span = time_spans(rows, self.profile)[None]
        self.period = self.wording.period(self.span)

        players = rows.group_by("player").agg(pl.col("name").drop_nulls().last(), pl.col("games").sum()).sort("player")
        players = players.select("player", pl.coalesce("name", "player"), "games")
        self.players: Slugs[str] = Slugs(players.select("player", "name").iter_rows())
        players = players.with_columns(slug=pl.Series(list(self.players.of.values())))
        self.directory = players.join(current_teams(rows), on="player", maintain_order="left")
        """Each player's latest `name` and `team`, and their `slug`."""
        self.values = {key: _distinct(rows, key) for key in ("league", "season", "pick", "role")}
        """What each filter can be set to."""
        self.values["split"] = self.values["season"] + _distinct(rows, "split")
        usual = [key for key in ("team", "team_name", "role", "league") if key in rows]
        aliases = rows.group_by("player", "name", *usual).agg(pl.col("games").sum())
        self._aliases = Table.of(self.profile, aliases)
        self.matches = Matches(self._whole_games(unfiltered), self.profile, self.scopes) if "game" in rows else None
        among = None if unfiltered else chosen
        self.teams = Teams(rows, among, self.scopes, self._ratings.result) if teams_last(rows) else None

    @cached_property
    def previews(self) -> Previews:
        with silenced():
            return Previews(self.teams, self._tournaments)

    def team_address(self, team: str | None) -> str:
        return self.teams.address(team) if self.teams else ""

    def _whole_games(self, unfiltered: bool) -> pl.DataFrame:
        """Everyone in the chosen games, with their `slug`, and whether each `has_page`."""
        rows = self.sample
        if not unfiltered:
            played = pl.col("game").cast(pl.String).is_in(self.rows["game"].unique().implode())
            rows = self._described(_held(self.whole.map(lambda frame: frame.filter(played), "Reading")))
        others = rows.filter(~pl.col("player").is_in(self.directory["player"].implode()))["player"].unique()
        slugs = self.players.of | {player: slug(player, player) for player in others}
        return rows.with_columns(
            slug=pl.col("player").replace_strict(slugs), has_page=~pl.col("player").is_in(others.implode())
        )

    def rated_together(self, players: pl.Series) -> bool:
        """Whether these players' ratings can be compared, as they cannot between leagues that never meet."""
        groups = self._rating_groups
        return (
            bool(self.ratings.width) and len({groups[each] for each in players if each in groups} if groups else ()) < 2
        )

    @cached_property
    def _rating_groups(self) -> dict[str, int]:
        players = ratings.players() if (ratings := self._ratings.result()) else pl.DataFrame()
        return dict(players["player", "group"].iter_rows()) if "group" in players else {}

    @cached_property
    def cohort_sample(self) -> Sample:
        return Sample(self.sample, self.source)

    @cached_property
    def sample_hashes(self) -> Ints:
        return self.sample.hash_rows().to_numpy()

    @cached_property
    def pick_names(self) -> dict[str, str]:
        return pick_names(self.sample, self.source)

    @cached_property
    def periods(self) -> dict[Scope, str]:
        """What each scope's pages say of the time that they cover."""
        found = {key: text for level in self.scopes.levels for key, text in self.periods_by(self.rows, level).items()}
        return {scope: found[number] for scope, number in self.scopes.number.items()}

    def periods_by(self, rows: pl.DataFrame, key: str) -> dict[object, str]:
        return {value: self.wording.period(span) for value, span in time_spans(rows, self.profile, key).items()}

    @cached_property
    def picks_in(self) -> dict[Scope, dict[str, str]]:
        """For each scope, the slug of the file that holds each pick's leaderboard. Large scopes have several."""
        found: dict[Scope, dict[str, str]] = {scope: {} for scope in self.scopes.all}
        if len(self.values["pick"]) > 1:
            counts = self.rows.drop_nulls("pick").group_by("pick", *self.scopes.levels).len()
            counts = self.scopes.memberships(counts, "pick", "len").group_by("scope", "pick").sum()
            file = ((pl.col("len").cum_sum() - pl.col("len")) // _ROWS_IN_A_PICK_FILE).over("scope")
            counts = counts.sort(pl.col("pick").str.to_lowercase(), "pick").select("scope", "pick", file)
            for number, pick, part in counts.iter_rows():
                scope = self.scopes.all[number]
                found[scope][pick] = f"{self.scopes.slugs.of[scope]}-{part + 1}"
        return found

    @cached_property
    def pick_files(self) -> dict[str, tuple[Scope, list[str]]]:
        files: dict[str, tuple[Scope, list[str]]] = {}
        for scope, picks in self.picks_in.items():
            for pick, file in picks.items():
                files.setdefault(file, (scope, []))[1].append(pick)
        return files

    @cached_property
    def award_periods(self) -> tuple[Every | None, ...]:
        return ("week", "month", None) if self.matches and self.span.last else (None,)

    def _periods_played(self, every: Every) -> pl.DataFrame:
        """Each `scope`, with each `PERIOD` in which it has games."""
        played = with_periods(self.rows, every).select(*PERIOD, *self.scopes.levels).unique()
        return self.scopes.memberships(played, *PERIOD).unique()

    @cached_property
    def award_pages(self) -> dict[str, tuple[Scope, Every | None]]:
        """By slug. That of a scope leads to its shortest periods."""
        ends = {every: f"-{every or 'whole'}" for every in self.award_periods} | {self.award_periods[0]: ""}
        return {
            slug + end: (scope, every) for scope, slug in self.scopes.slugs.of.items() for every, end in ends.items()
        }

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """Beside `rows`, the `rating`, `rating_low` and `rating_high` after each game. No columns if there are none."""
        if (ratings := self._ratings.result()) is None:
            return pl.DataFrame()
        keys = ["player", "game"]
        history = ratings.history().select(*keys, "rating", rating_low="low", rating_high="high")
        return self.rows.select(keys).join(history, on=keys, how="left", maintain_order="left").drop(keys)

    @cached_property
    def whole_span(self) -> TimeSpan:
        """Of the whole input."""
        keys = "outcome", "date", *map(input_column, SESSION_COLUMNS)
        parts = self.whole.map(lambda frame: frame.select(key for key in keys if key in frame).unique(), "Reading")
        played = pl.concat(parts, how="vertical_relaxed").drop_nulls("outcome")
        return time_spans(played, self.profile).get(None, self.span)

    @cached_property
    def evaluation(self) -> Future[Evaluation]:
        """The methods compared on the whole input. It takes seconds, so a thread starts on it when first asked."""
        return in_background(partial(evaluate, self.whole))

    def find(self, who: str) -> str:
        """The id of the player with this id or name. `UsageError` says why there is none."""
        return who if who in self.players.of else str(rows_of(self._aliases, who)["player"][0])

    def _described(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Ids as text, and a column for everything that pages filter or label by."""

        def text(name: str) -> pl.Expr:
            return pl.col(name).cast(pl.String) if name in frame else _NO_TEXT

        season, year, split = (text(input_column(name)) for name in _SEASON_COLUMNS)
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
        return frame.with_columns(**columns, season=season, split=split).drop(
            map(input_column, _SEASON_COLUMNS), strict=False
        )


def _shown_profile(profile: Profile, rows: pl.DataFrame) -> tuple[Profile, str | None]:
    """Where a profile names no role or pick, its cohort stands in. The second value is what a pick is called."""
    columns, cohort = profile.columns, profile.cohort
    role = columns.role
    if cohort and not (role or columns.games):
        # A position stays with a player, and a map or a game mode does not.
        counts = rows.group_by("player", cohort_columns(profile)[0]).len().group_by("player").agg(pl.max("len"))
        role = cohort[0] if counts.select(pl.sum("len")).item() >= _ROLE_SHARE * rows.height else None
    pick = columns.pick or (cohort[-1] if cohort and cohort[-1] != role else None)
    noun = pick and titled(profile.show.nouns.pick or (pick.removesuffix("_id") if pick.isidentifier() else "pick"))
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


def _end(chosen: Table, rows: pl.DataFrame, whole: Table) -> datetime | None:
    """Where the chosen `rows` are of a time that is over, its end: a past season's site must not rank today's teams."""
    if ends := [each.until for each in chosen.selections if each.until]:
        return min(ends)
    if "game" not in rows or "date" not in rows or not isinstance(last := rows["date"].max(), datetime):
        return None
    later = pl.col("date") > last + _LONG_AFTER
    if "league" in rows:
        later &= pl.col("league").cast(pl.String).is_in(_distinct(rows.cast({"league": pl.String}), "league"))
    return last if any(whole.map(lambda frame: frame.select(later.any()).item(), "Reading")) else None


def _ratings(whole: Table, until: datetime | None) -> "Ratings | None":
    columns = whole.profile.columns
    if columns.game and (columns.team or columns.side) and columns.date:
        from pullweight.rating import rate

        with suppress(PullweightError), silenced():
            return rate(whole, until=until)
    return None


def in_background(work: Callable[[], Result]) -> Future[Result]:
    job: Future[Result] = Future()

    def run() -> None:
        try:
            job.set_result(work())
        except BaseException as error:
            job.set_exception(error)

    # An executor's thread would hold up Ctrl-C.
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return job
