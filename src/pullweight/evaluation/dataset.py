"""The rows to evaluate on: bounded in number, in an order of their own, and dealt into folds and halves."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.evaluation.intervals import few_teams
from pullweight.methods.periods import Periods
from pullweight.model.group_sample import GroupSample
from pullweight.profile import Profile
from pullweight.rating.labels import label_codes
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.stats.shrinkage import fit_population
from pullweight.table import Table, cohort_columns
from pullweight.table.keys import per_game
from pullweight.table.layout import ID_MARK, TEXT_COLUMNS
from pullweight.table.partitions import in_threads

FEWEST_GAMES = 3
"""What a player needs on each side of a comparison."""
MOST_PLAYERS = 10_000
MOST_TOTALS_ROWS = 400_000
# Games are kept whole as long as is quick, since the rating needs them so.
MOST_GAME_ROWS = 1_000_000
# Small tables get more folds, so that each fit has nearly all of their rows.
_FOLDS, _ROWS_TO_FIT = (3, 10), 30_000
_FEWEST_SERIES = 4
_HALF_WEIGHT_GAMES = 20
# Team-mates whose win rates correlate this closely have earned them together.
_SHARED_RESULTS = 0.3


@dataclass(frozen=True)
class Dataset:
    """Canonical rows, with an array for each thing that the measures ask of them. Labels are codes from 0."""

    profile: Profile
    source: pl.DataFrame
    """All the rows, of which these are the ones at `place`."""
    player_count: int
    role_names: list[str]
    whole: bool
    """False if these are the rows of only some players."""
    dated: bool
    """Whether `time` is real. If not, it deals the games into two halves."""
    place: Ints
    tested: Flags
    """The other rows only help to fit."""
    player: Ints
    team: Ints
    """A player without a team is one of their own."""
    has_team: Flags
    league: Ints
    role: Ints
    """The role, or else the first cohort column; -1 where there is none."""
    cluster: Ints
    """Rows that may share a game have the same."""
    fold: Ints
    half: Ints
    time: Floats
    games: Floats
    win_rate: Floats

    def __len__(self) -> int:
        return len(self.place)

    def __getitem__(self, rows: Flags) -> "Dataset":
        if rows.all():
            return self
        values, places = {each.name: getattr(self, each.name) for each in fields(self)}, np.flatnonzero(rows)
        arrays = {name: value.take(places) for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]

    @cached_property
    def frame(self) -> pl.DataFrame:
        chosen = np.zeros(self.source.height, bool)
        chosen[self.place] = True
        return self.source.filter(pl.Series(chosen))

    @cached_property
    def played(self) -> Floats:
        """[player]: their games."""
        return group_sums(self.player, self.games, self.player_count)

    @cached_property
    def usual_team(self) -> Ints:
        return self.usual(self.team)

    @cached_property
    def by_time(self) -> Ints:
        return np.argsort(self.time, kind="stable")

    def means(self, values: Floats) -> Floats:
        """[..., player]: the mean over their games, or NaN."""
        return group_means(self.player, values, self.games, self.player_count)

    def usual(self, labels: Ints) -> Ints:
        """[player]: the label under which they played most, or -1."""
        pair, first = group_codes(self.player, labels)
        return self.last(labels, first[np.argsort(group_sums(pair, self.games), kind="stable")])

    def last(self, labels: Ints, order: Ints) -> Ints:
        """[player]: the label of the last of their rows in `order`, or -1."""
        rows = order[::-1][group_codes(self.player[order[::-1]], in_key_order=False).first_rows]
        result = np.full(self.player_count, -1)
        result[self.player[rows]] = labels[rows]
        return result

    def has_settled_teams(self) -> bool:
        """Whether players mostly win and lose with their usual team, and these are not just sides."""
        if "team" not in self.source or few_teams(self.team):
            return False
        if not self.profile.columns.games:
            return bool(np.mean(self.usual_team[self.player] == self.team) > 0.5)
        # Totals do not say who played together: a team may be a line-up, or a clan whose members play apart.
        rows = self[self.has_team & ~np.isnan(self.win_rate)]
        players = np.flatnonzero(rows.played)
        team, games, own = rows.usual_team[players], rows.played[players], rows.means(rows.win_rate)[players]
        others = group_sums(team, games)[team] - games
        mates = others > 1e-9 * games
        if mates.sum() <= len(mates) / 2:
            return False
        theirs = (group_sums(team, games * own)[team] - games * own)[mates] / others[mates]
        spread = np.cov(own[mates], theirs, aweights=weight_for(games[mates]), bias=True)
        return bool(spread[0, 1] > _SHARED_RESULTS * np.sqrt(spread[0, 0] * spread[1, 1]))


def adjusted(owners: Ints, games: Floats, scores: Floats, count: int) -> Floats:
    """[owner]: the mean score shrunk as on a leaderboard, or NaN."""
    result, known = np.full(count, np.nan), np.isfinite(scores)
    if known.any():
        (codes, first), games, scores = group_codes(owners[known]), games[known], scores[known]
        population = fit_population(codes, games, scores)
        result[owners[known][first]] = population.shrink(group_means(codes, scores, games), group_sums(codes, games))[0]
    return result


def weight_for(games: Floats) -> Floats:
    """What a player counts for: more with more games, but never so much that a few veterans decide."""
    return games / (games + _HALF_WEIGHT_GAMES)


def dataset_of(table: Table, among: Table | None) -> Dataset:
    profile, random = table.profile, np.random.default_rng(0)
    frame, whole = _rows(table, among)
    role = "role" if "role" in frame else "cohort:0"
    frame, codes = _in_order(frame, ["player", "game", "team", "league", "series", role])
    player, team, game = codes["player"], codes["team"], codes["game"]
    time = _times(frame, profile, game)
    dated = bool(np.fmax.reduce(time) > np.fmin.reduce(time))
    folds = int(np.clip(_ROWS_TO_FIT // frame.height, *_FOLDS))

    def shuffled(codes: Ints) -> Ints:
        return random.permutation(int(codes.max()) + 1)[codes]

    # A fold unit is the least that can be dealt: a game, or one player's totals in one cohort and period.
    if profile.columns.games:
        # Two such totals may be the same games, counted again later.
        keys = [*cohort_columns(profile), "pick", "period", "team", "league"]
        fold_unit = shuffled(group_codes(player, *(codes_of(frame, key) for key in keys)).codes)
        cluster = shuffled(player)
        undated = half = _halves(player, fold_unit, time)
    else:
        fold_unit = cluster = shuffled(game if "game" in frame else np.arange(frame.height))
        if "game" not in frame and "date" in frame and frame["date"].n_unique() >= folds:
            cluster = shuffled(group_codes(codes_of(frame, "date")).codes)
        # The games of a series share an opponent and a day's form, which must not pass for skill.
        series = np.where(codes["series"] < 0, codes["series"].max() + 1 + fold_unit, codes["series"])
        if len(group_codes(player, series, in_key_order=False).first_rows) < _FEWEST_SERIES * (player.max() + 1):
            series = fold_unit
        half, undated = _halves(player, series, time, fold_unit), cluster % 2

    names = frame[role].unique().drop_nulls().sort().to_list() if role in frame else []
    return Dataset(
        profile,
        frame.drop("tested"),
        player_count=int(player.max()) + 1,
        role_names=[name.partition(ID_MARK)[0] for name in names],
        whole=whole,
        dated=dated,
        place=np.arange(frame.height),
        tested=frame["tested"].to_numpy(),
        player=player,
        team=np.where(team < 0, team.max() + 1 + player, team),
        has_team=team >= 0,
        league=codes["league"],
        role=codes[role],
        cluster=cluster,
        fold=cluster % folds,
        half=half,
        time=time if dated else undated.astype(np.float64),
        games=frame["games"].cast(pl.Float64).to_numpy(),
        win_rate=per_game(frame, ["outcome"])[0],
    )


def _keys(frame: pl.DataFrame) -> list[str]:
    return ["player", "game"] if "game" in frame else frame.drop("tested", strict=False).columns


def _rows(table: Table, among: Table | None) -> tuple[pl.DataFrame, bool]:
    """The rows, with `tested` for those `among`; and whether no player was left out."""
    frame, whole = _bounded(table if among is None else among)
    frame = frame.with_columns(tested=True)
    if among is not None:
        others, whole = _bounded(table)
        others = others.join(frame, on=_keys(frame), how="anti", nulls_equal=True).with_columns(tested=False)
        frame = pl.concat([frame, others], how="diagonal_relaxed")
    return frame, whole


def _in_order(frame: pl.DataFrame, labels: list[str]) -> tuple[pl.DataFrame, dict[str, Ints]]:
    """The rows sorted by what they hold, and the codes of some columns."""
    codes = dict(zip(labels, in_threads(lambda name: codes_of(frame, name), labels), strict=True))
    if "game" in frame:
        order = np.argsort(codes["player"] * (codes["game"].max() + 1) + codes["game"])
    else:
        order = frame.select(pl.arg_sort_by(_keys(frame))).to_series().to_numpy()
    return frame[order], {name: each[order] for name, each in codes.items()}


def _bounded(table: Table) -> tuple[pl.DataFrame, bool]:
    """All the rows, or those of a sample of players. Labels become text, to sort alike whatever the file's format."""
    most = MOST_GAME_ROWS if table.profile.columns.game else 0
    sample, batches, rows = GroupSample("player", MOST_PLAYERS, MOST_TOTALS_ROWS), [], 0
    for batch in table.map(lambda batch: batch, "Reading"):
        batches.append(batch)
        rows += batch.height
        while batches and rows > most:
            sample.add(batches.pop())
    frame = pl.concat(batches, how="vertical_relaxed") if batches else sample.rows()
    labels = pl.selectors.by_name(*TEXT_COLUMNS, *cohort_columns(table.profile), require_all=False)
    return frame.drop(pl.selectors.starts_with("input:")).with_columns(labels.cast(pl.String)), frame.height == rows


def codes_of(frame: pl.DataFrame, column: str) -> Ints:
    """A code for each value of a column, in sorted order; -1 where it is missing."""
    return label_codes(frame[column].cast(pl.String)) if column in frame else np.full(frame.height, -1)


def _times(frame: pl.DataFrame, profile: Profile, game: Ints) -> Floats:
    """A number that puts each row in time, or NaN: its game's date, or else the place of its period."""
    time = pl.lit(None)
    # The date of a total is only that of its last game.
    if "date" in frame and frame["date"].n_unique() > 1 and not profile.columns.games:
        time = pl.col("date").to_physical()
    elif "period" in frame:
        time = pl.when(pl.col("period").is_not_null()).then(pl.Series(Periods.of(frame).locate(frame)))
    times = frame.with_columns(time=time.cast(pl.Float64))["time"].to_numpy()
    if "game" not in frame:
        return times
    earliest = np.full(game.max() + 1, np.nan)
    np.fmin.at(earliest, game, times)
    return earliest[game]


def _halves(player: Ints, series: Ints, time: Floats, *ties: Ints) -> Ints:
    """0 and 1 in turn for each player's series."""
    keys = pl.DataFrame([player, time, series, *ties])
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    changes = (np.diff(player[order], prepend=-1) != 0) | (np.diff(series[order], prepend=-1) != 0)
    half = np.empty(len(order), np.int64)
    half[order] = changes.cumsum() % 2
    return half
