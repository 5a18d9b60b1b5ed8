"""What must be known of all the game rows before any of them is final, and the corrections that follow from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pullweight.core.arrays import has_repeats
from pullweight.core.errors import InputError
from pullweight.table import context, people, slips
from pullweight.table.copies import differing, merged_copies
from pullweight.table.extremes import Extremes, Limits
from pullweight.table.game_ids import folded, with_distinct_games
from pullweight.table.keys import key_hashes
from pullweight.table.layout import DATE_AS_WRITTEN, GAME_AS_WRITTEN, cohort_columns, stat_columns
from pullweight.table.partitions import Findings, Rows, Slip
from pullweight.table.plan import CORRECTION, Plan
from pullweight.table.stray_dates import has_wide_gap, stray_days
from pullweight.table.table import Renaming

Frames = Callable[[], Iterable[pl.DataFrame]]

_TYPED_BY_HAND = ("player", "team", "side", "role", "league")
_CLASHES = "row:clashes"
_FEW_ROWS = 1_000
_MOST_CHUNKS = 16
_DAY_MICROSECONDS = 86_400_000_000


class Conflict(InputError):
    """Rows of one player in one game that disagree. Whoever knows the input says where they are."""

    def __init__(self, rows: pl.DataFrame, columns: list[str]) -> None:
        super().__init__("Two rows of one player in one game disagree.")
        self.player, self.columns = rows["player"][0], columns
        self.game = rows.select(pl.coalesce(name for name in (GAME_AS_WRITTEN, "game") if name in rows)).item(0, 0)
        self.rows = rows


def without_copies(plan: Plan, rows: Rows) -> Rows:
    """Identified rows of whole games, with each game under an id of its own and each row once, where copies agree."""
    if not plan.profile.columns.game:
        return rows
    frame = with_distinct_games(rows.frame, plan.figures)
    if not has_repeats(key_hashes([frame.get_column("game"), people.without_case(frame.get_column("player"))])):
        return Rows(frame, rows.left_out)

    key, left_out = [pl.col("game"), folded("player")], rows.left_out.copy()
    if CORRECTION in frame:
        correction = pl.col(CORRECTION).fill_null(False)
        frame = frame.filter(correction | ~correction.any().over(key))
        left_out["replaced by a correction"] += rows.frame.height - frame.height
    before = frame.height
    frame = merged_copies(frame, key, plan.compared)
    if "team" in frame:
        frame = merged_copies(frame, [*key, folded("team")], plan.compared)
    left_out["repeated player and game"] += before - frame.height
    return Rows(frame.with_columns((pl.len().over(key) > 1).alias(_CLASHES)), +left_out)


@dataclass
class Survey:
    """Of some rows from `without_copies`. Surveys of whole games add up."""

    extremes: dict[str, Extremes] = field(default_factory=dict)
    days: set[int] = field(default_factory=set)
    spellings: dict[str, pl.Series] = field(default_factory=dict)
    sizes: dict[str, Counter[int]] = field(default_factory=dict)
    clashes: list[pl.DataFrame] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan, frame: pl.DataFrame) -> "Survey":
        totals = bool(plan.profile.columns.games)
        return cls(
            {} if totals else slips.extremes_of(frame, plan.figures),
            _distinct_days(frame["date"]) if "date" in frame and not totals else set(),
            {name: people.spellings(frame.get_column(name)) for name in _TYPED_BY_HAND if name in frame},
            context.group_sizes(frame, plan.profile) if plan.context & context.ROWS_IN.keys() else {},
            [frame.filter(_CLASHES)] if _CLASHES in frame else [],
        )

    def add(self, other: "Survey") -> None:
        self.extremes = slips.joined(self.extremes, other.extremes)
        self.days.update(other.days)
        for name, spellings in other.spellings.items():
            self.spellings[name] = pl.concat([self.spellings.get(name, spellings.clear()), spellings])
            # Thinned now and then, so that it grows with the names and not with the rows.
            if self.spellings[name].n_chunks() > _MOST_CHUNKS:
                self.spellings[name] = self.spellings[name].unique().rechunk()
        for name, sizes in other.sizes.items():
            self.sizes.setdefault(name, Counter()).update(sizes)
        self.clashes += other.clashes


def _distinct_days(dates: pl.Series) -> set[int]:
    days = (dates.drop_nulls() if dates.has_nulls() else dates).cast(pl.Int64).to_numpy() // _DAY_MICROSECONDS
    if len(days) < _FEW_ROWS:
        return set(days.tolist())
    first = days.min()
    return set((np.flatnonzero(np.bincount(days - first)) + first).tolist())


def _stray_days(days: set[int], frames: Frames) -> list[int]:
    if not has_wide_gap(np.array(sorted(days))):
        return []
    day, games = pl.col("date").dt.date().to_physical(), Counter[int]()
    for frame in frames():
        counts = frame.drop_nulls("date").group_by(day).agg(pl.col("game").n_unique() if "game" in frame else pl.len())
        games.update(dict(counts.rows()))
    ordered, counts_in_order = np.array(sorted(games.items())).T
    strays: list[int] = ordered[stray_days(ordered, counts_in_order)].tolist()
    return strays


def _usual_spellings(name: str, frames: Frames) -> dict[str, str]:
    counts = Counter[str]()
    for frame in frames():
        counts.update(dict(frame.get_column(name).drop_nulls().rename("spelling").value_counts().rows()))
    return people.usual_spellings({str(spelling): count for spelling, count in counts.items()})


@dataclass
class Corrections:
    """Applied to any whole games of an input, these give the same rows as applied to all."""

    plan: Plan
    limits: Limits
    spans: Limits
    """The lowest and highest values that the input holds."""
    respelt: Mapping[str, Mapping[str, str]]
    stray_days: list[int]
    namesakes: people.Namesakes | None = None

    @classmethod
    def of(cls, plan: Plan, survey: Survey, frames: Frames, given: Limits) -> "Corrections":
        """`frames` gives the surveyed rows again. The `given` limits take the place of learned ones."""

        def rows_of(players: Iterable[object]) -> pl.DataFrame:
            wanted = pl.Series([str(player).lower() for player in players], dtype=pl.String).unique().implode()
            kept = [*people.ROSTER_COLUMNS, *cohort_columns(plan.profile)]
            some = (each.select(name for name in kept if name in each) for each in frames())
            return pl.concat((each.filter(folded("player").is_in(wanted)) for each in some), how="vertical_relaxed")

        mixed = {name: found for name, each in survey.spellings.items() if (found := people.differ_by_case(each))}
        respelt = {name: _usual_spellings(name, frames) for name in mixed if name != "player"}
        if "player" in mixed:
            rows = rows_of(mixed["player"]).cast({"player": pl.String})
            totals = [name for name in ("date", "period", "pick", *cohort_columns(plan.profile)) if name in rows]
            slot = ["game"] if "game" in rows else totals if plan.profile.columns.games else None
            respelt["player"] = people.respelt_players(rows, slot)

        strays = _stray_days(survey.days, frames)
        limits = slips.learned_limits(survey.extremes, {**context.size_limits(survey.sizes), **given})
        spans = {name: each.span for name, each in survey.extremes.items()}
        spans |= {name: (float(min(sizes)), float(max(sizes))) for name, sizes in survey.sizes.items() if sizes}
        corrections = cls(plan, limits, spans, {name: each for name, each in respelt.items() if each}, strays)

        if survey.clashes:
            clashes = corrections._respelt(pl.concat(survey.clashes, how="diagonal_relaxed"))
            if "team" in clashes and (twice := clashes.filter(pl.len().over("game", "player") > 1)).height:
                rows = corrections._respelt(rows_of(twice["player"].unique())).cast(
                    {name: twice.schema[name] for name in ("game", "player", "team")}
                )
                corrections.namesakes = people.namesakes(twice, rows, plan.figures)
            # Refuse now what a stream would come upon half-way.
            corrections._settled(Rows(clashes))
        return corrections

    def renamings(self) -> list[Renaming]:
        found = [Renaming("letter case", key, *pair) for key, usual in self.respelt.items() for pair in usual.items()]
        apart = self.namesakes.ids.select("player", "new_id").rows() if self.namesakes is not None else ()
        return sorted([*found, *(Renaming("namesakes", "player", str(old), new) for old, new in apart)])

    def applied(self, rows: Rows) -> Rows:
        """Canonical rows, from those of `without_copies`."""
        rows = self._settled(Rows(self._respelt(rows.frame), rows.left_out))
        beyond = slips.exceeds(self.spans, self.limits)
        suspect = [name for name in self.plan.figures if slips.limit_name(name) in beyond]
        frame, found = slips.without_slips(self.plan, rows.frame, suspect, self.limits)
        if self.stray_days:
            stray = pl.col("date").dt.date().to_physical().is_in(self.stray_days)
            found.update(Slip("date", date) for date in frame.filter(stray)["date"])
            frame = frame.with_columns(pl.col("date").alias(DATE_AS_WRITTEN), date=pl.when(~stray).then("date"))
            if "game" in frame:
                frame = frame.with_columns(pl.col("date").fill_null(pl.col("date").min().over("game")))
        # A model of the first format knows the limits of its stats, and not those of their columns.
        frame = self.plan.finished(frame, self.limits)
        frame, in_stats = slips.without_slips(self.plan, frame, stat_columns(self.plan.profile), self.limits)
        return Rows(frame, rows.left_out, Findings(found + in_stats))

    def _respelt(self, frame: pl.DataFrame) -> pl.DataFrame:
        columns = (pl.col(name).cast(pl.String).replace(usual) for name, usual in self.respelt.items() if name in frame)
        return frame.with_columns_seq(columns) if self.respelt else frame

    def _settled(self, rows: Rows) -> Rows:
        """With one row for each player in each game."""
        if self.namesakes is not None:
            ids, misplaced = self.namesakes
            line = pl.struct(pl.col(misplaced.columns).cast(pl.String))
            rows = rows.without(
                {"copied under the other team": line.is_in(misplaced.select(line).to_series().implode())}
            )
            if ids.height:
                as_text = pl.col("player", "team").cast(pl.String)
                new = rows.frame.select(as_text).join(
                    ids.with_columns(as_text), on=["player", "team"], how="left", maintain_order="left"
                )
                rows = Rows(rows.frame.with_columns(player=new["new_id"].fill_null(new["player"])), rows.left_out)
        if _CLASHES not in rows.frame:
            return rows
        twice = pl.col(_CLASHES) & (pl.len().over("game", "player") > 1)
        if self.plan.profile.conflicts == "leave out":
            return rows.without({"in copies that disagree": twice})
        if (conflicts := rows.frame.filter(twice).sort("game", "player")).height:
            first = conflicts.filter(
                pl.col("game") == pl.col("game").first(), pl.col("player") == pl.col("player").first()
            )
            raise Conflict(first, differing(first, self.plan.compared))
        return rows
