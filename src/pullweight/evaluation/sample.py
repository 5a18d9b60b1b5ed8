"""The rows to evaluate on: bounded in number, in an order of their own, and dealt into folds and halves."""

from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, Ints, ratio
from pullweight.evaluation.intervals import combined, few_teams
from pullweight.methods.sheep.periods import Periods
from pullweight.model.sample import HASH, PlayerSample
from pullweight.profile import Profile
from pullweight.stats.shrinkage import fit_population
from pullweight.table import Table, cohort_columns
from pullweight.table.keys import per_game
from pullweight.table.layout import ID_MARK, TEXT_COLUMNS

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


@dataclass(frozen=True)
class Sample:
    """Canonical rows, with an array for each thing that the measures ask of them. Labels are codes from 0."""

    profile: Profile
    frame: pl.DataFrame
    player_count: int
    role_names: list[str]
    whole: bool
    """False if these are the rows of only some players."""
    dated: bool
    """Whether `time` is real. If not, it deals the games into two lots."""
    tested: Flags
    """The other rows only help to fit."""
    player: Ints
    team: Ints
    """A player without a team is one of their own."""
    league: Ints
    role: Ints
    """The role, or else the first cohort column; -1 where there is none."""
    occasion: Ints
    """Rows that may share a game have the same."""
    fold: Ints
    half: Ints
    time: Floats
    games: Floats
    win_rate: Floats

    def __getitem__(self, rows: Flags) -> "Sample":
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, frame=self.frame.filter(rows), **arrays)  # type: ignore[arg-type]

    def played(self) -> Floats:
        """[player]: their games."""
        return np.bincount(self.player, self.games, self.player_count).astype(np.float64)

    def means(self, values: Floats) -> Floats:
        """[line, player]: the mean over their games, or NaN."""
        totals = [np.bincount(self.player, self.games * line, self.player_count) for line in np.atleast_2d(values)]
        return ratio(np.array(totals), self.played(), np.nan)

    def usual(self, labels: Ints) -> Ints:
        """[player]: the label under which they played most, or -1."""
        _, first, pair = np.unique(combined(self.player, labels), return_index=True, return_inverse=True)
        return self.last(labels, first[np.argsort(np.bincount(pair, self.games), kind="stable")])

    def has_settled_teams(self) -> bool:
        """Whether most games are played for the player's usual team, and these are not just sides."""
        if self.profile.columns.games or "team" not in self.frame or few_teams(self.team):
            return False
        return bool(np.mean(self.usual(self.team)[self.player] == self.team) > 0.5)

    def last(self, labels: Ints, order: Ints) -> Ints:
        """[player]: the label of the last of their rows in `order`, or -1."""
        players, places = np.unique(self.player[order[::-1]], return_index=True)
        result = np.full(self.player_count, -1)
        result[players] = labels[order[::-1][places]]
        return result


def adjusted(owners: Ints, games: Floats, scores: Floats, count: int) -> Floats:
    """[owner]: the mean score shrunk as on a leaderboard, or NaN."""
    result, known = np.full(count, np.nan), np.isfinite(scores)
    if known.any():
        present, owners = np.unique(owners[known], return_inverse=True)
        games, scores = games[known], scores[known]
        played = np.bincount(owners, games).astype(np.float64)
        means = np.bincount(owners, games * scores) / played
        result[present] = fit_population(owners, games, scores).shrink(means, played)[0]
    return result


def weight_for(games: Floats) -> Floats:
    """What a player counts for: more with more games, but never so much that a few veterans decide."""
    return games / (games + _HALF_WEIGHT_GAMES)


def draw_sample(table: Table, among: Table | None) -> Sample:
    profile, random = table.profile, np.random.default_rng(0)
    frame, whole = _ordered_rows(table, among)
    games, player = frame["games"].cast(pl.Float64).to_numpy(), codes_of(frame, "player")
    time = _times(frame, profile)
    dated = len(np.unique(time[~np.isnan(time)])) > 1
    folds = int(np.clip(_ROWS_TO_FIT // frame.height, *_FOLDS))

    def shuffled(codes: Ints) -> Ints:
        return random.permutation(int(codes.max()) + 1)[codes]

    if profile.columns.games:
        # Two totals of one player in one cohort may be the same games, counted again later.
        keys = [*cohort_columns(profile), "pick", "period", "team", "league"]
        lot = shuffled(combined(player, *(codes_of(frame, key) for key in keys)))
        occasion = shuffled(player)
        half = _halves(player, lot, np.lexsort([lot, time, player]))
        undated = half
    else:
        lot = occasion = shuffled(codes_of(frame, "game") if "game" in frame else np.arange(frame.height))
        if "game" not in frame and "date" in frame and frame["date"].n_unique() >= folds:
            occasion = shuffled(combined(codes_of(frame, "date")))
        # The games of a series share an opponent and a day's form, which must not pass for skill.
        series = codes_of(frame, "series")
        outing = np.where(series < 0, series.max() + 1 + lot, series)
        if combined(player, outing).max() + 1 < _FEWEST_SERIES * (player.max() + 1):
            outing = lot
        half = _halves(player, outing, np.lexsort([lot, outing, time, player]))
        undated = occasion % 2

    team, role = codes_of(frame, "team"), "role" if "role" in frame else "cohort:0"
    names = frame[role].drop_nulls().unique().sort().to_list() if role in frame else []
    return Sample(
        profile,
        frame.drop("tested"),
        player_count=int(player.max()) + 1,
        role_names=[name.partition(ID_MARK)[0] for name in names],
        whole=whole,
        dated=dated,
        tested=frame["tested"].to_numpy(),
        player=player,
        team=np.where(team < 0, team.max() + 1 + player, team),
        league=codes_of(frame, "league"),
        role=codes_of(frame, role),
        occasion=occasion,
        fold=occasion % folds,
        half=half,
        time=time if dated else undated.astype(np.float64),
        games=games,
        win_rate=per_game(frame, ["outcome"])[0],
    )


def _ordered_rows(table: Table, among: Table | None) -> tuple[pl.DataFrame, bool]:
    """The rows, with `tested` for those `among`, sorted by what they hold; and whether no player was left out."""
    frame, whole = _bounded(table if among is None else among)
    keys = ["player", "game"] if "game" in frame else frame.columns
    frame = frame.with_columns(tested=True)
    if among is not None:
        others, whole = _bounded(table)
        others = others.join(frame, on=keys, how="anti", nulls_equal=True).with_columns(tested=False)
        frame = pl.concat([frame, others], how="diagonal_relaxed")
    return frame.sort(keys), whole


def _bounded(table: Table) -> tuple[pl.DataFrame, bool]:
    """All the rows, or those of a sample of players. Labels become text, to sort alike whatever the file's format."""
    most = MOST_GAME_ROWS if table.profile.columns.game else 0
    sample, batches, rows = PlayerSample(MOST_PLAYERS, MOST_TOTALS_ROWS), [], 0
    for batch in table.map(lambda batch: batch, "Reading"):
        batches.append(batch)
        rows += batch.height
        while batches and rows > most:
            sample.add(batches.pop())
    frame = pl.concat(batches, how="vertical_relaxed") if batches else sample.rows().drop(HASH)
    labels = pl.selectors.by_name(*TEXT_COLUMNS, *cohort_columns(table.profile), require_all=False)
    return frame.drop(pl.selectors.starts_with("input:")).with_columns(labels.cast(pl.String)), frame.height == rows


def codes_of(frame: pl.DataFrame, column: str) -> Ints:
    """A code for each value of a column, in sorted order; -1 where it is missing."""
    if column not in frame:
        return np.full(frame.height, -1)
    values = frame[column].cast(pl.String)
    labels = pl.Enum(values.drop_nulls().unique().sort())
    return values.cast(labels).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def _times(frame: pl.DataFrame, profile: Profile) -> Floats:
    """A number that puts each row in time, or NaN: its game's date, or else the place of its period."""
    time = pl.lit(None)
    # The date of a total is only that of its last game.
    if "date" in frame and frame["date"].n_unique() > 1 and not profile.columns.games:
        time = pl.col("date").to_physical()
    elif "period" in frame:
        time = pl.when(pl.col("period").is_not_null()).then(pl.Series(Periods.of(frame).locate(frame)))
    frame = frame.with_columns(time=time.cast(pl.Float64))
    return frame.select(pl.col("time").min().over("game") if "game" in frame else "time").to_series().to_numpy()


def _halves(player: Ints, outing: Ints, order: Ints) -> Ints:
    """0 and 1 in turn for each player's outings."""
    changes = (np.diff(player[order], prepend=-1) != 0) | (np.diff(outing[order], prepend=-1) != 0)
    half = np.empty(len(order), np.int64)
    half[order] = changes.cumsum() % 2
    return half
