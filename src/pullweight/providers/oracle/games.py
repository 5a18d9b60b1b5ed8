"""Which games of Oracle's Elixir count."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.stats.groups import group_sums
from pullweight.table.keys import numbers

REMAKE, UNDECIDED, COPY = "in remakes", "in games without one winner", "in repeated games"
FIGURES = ("gamelength", "kills", "deaths", "assists", "totalgold")
STYLE = ("total cs", "damagetochampions")

# The shortest finished professional games last about 13 minutes.
_REMAKE_SECONDS = 600
# Without gold, fewer players' kills, deaths and assists can be the same by chance.
_FEWEST_LINES = 5
# A champion's mean is drawn towards its position's, as by this many more games.
_PRIOR_GAMES = 3


def faults(frame: pl.DataFrame, game: Ints, games: pl.DataFrame, players: Flags, blue: Flags) -> dict[str, Flags]:
    """Flags for each of the `games`, by the reason to leave it out. Only the rows of `players` are looked at."""

    # Other rows are added up as one more game.
    counted_in = np.where(players, game, games.height).astype(np.intp)

    def total(values: Floats | Flags) -> Floats:
        return group_sums(counted_in, values, games.height)[: games.height]

    def known(column: str) -> Floats:
        return numbers(frame.get_column(column).fill_null(0))

    rows, blues = total(players), total(blue)
    result = frame.get_column("result")
    won, decided = total(known("result")), total(result.is_not_null().to_numpy()) if result.has_nulls() else rows
    length = numbers(games.get_column("gamelength"))
    remake = length < _REMAKE_SECONDS
    undecided = (blues > 0) & (blues < rows) & (decided > 0) & ((won == decided) | (won == 0))

    gold, involvement = (
        total(known("totalgold")),
        total(known("kills") + 128 * known("deaths") + 16_384 * known("assists")),
    )
    telling = ~remake & ~undecided & ((gold > 0) | ((involvement > 0) & (rows >= _FEWEST_LINES)))
    alike = telling & pl.DataFrame([length, gold, involvement], orient="col").is_duplicated().to_numpy()
    copy = np.zeros(games.height, bool)
    if alike.any():
        counted = frame.select_seq("position", "champion", "gamelength", *STYLE)
        copy[_copies(frame, game, alike[game] & players, counted.filter(players & ~alike[game]))] = True
    return {REMAKE: remake, UNDECIDED: undecided, COPY: copy}


def _copies(frame: pl.DataFrame, game: Ints, suspect: Flags, others: pl.DataFrame) -> Ints:
    """Of the games in which every player has the same figures, all but the one that the figures are from.

    The source sometimes pastes one game's figures over another's, and leaves the other's champions and names.
    """
    rows = frame[np.flatnonzero(suspect)].with_columns(code=game[suspect])
    games = (
        rows.with_columns(misfits(rows, others))
        .group_by("code")
        .agg(
            pl.concat_str(pl.col(FIGURES).cast(pl.Float64).fill_null(-1), separator=" ")
            .sort()
            .str.join(",")
            .alias("lines"),
            pl.col("game", "date", "gameid").first(),
            pl.col("misfit").sum().round(6),
            gaps=pl.sum_horizontal(pl.col("champion", *STYLE).is_null()).sum(),
        )
        # Where nothing else tells: in the known cases, a series' later game was pasted over its earlier one.
        .sort("gaps", "misfit", -pl.col("game"), "date", "gameid", nulls_last=True)
    )
    return games.filter(~pl.col("lines").is_first_distinct()).get_column("code").to_numpy()


def misfits(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """How far each row's farm and damage are from what its champion does in other games."""
    rate = pl.when(pl.col("gamelength") >= _REMAKE_SECONDS).then(pl.col(STYLE) / pl.col("gamelength"))
    sums = (
        others.lazy()
        .group_by("position", "champion")
        .agg(
            rate.sum().name.suffix(" sum"), (rate**2).sum().name.suffix(" squares"), rate.count().name.suffix(" count")
        )
        .collect()
    )
    of_positions = sums.drop("champion").group_by("position").sum()
    rows = rows.select("code", "position", "champion", rate)
    rows = rows.join(sums, on=["position", "champion"], how="left", maintain_order="left")
    rows = rows.join(of_positions, on="position", how="left", suffix=" in all", maintain_order="left")

    def misfit(name: str) -> pl.Expr:
        mean, square = (pl.col(f"{name} {part} in all") / pl.col(f"{name} count in all") for part in ("sum", "squares"))
        total, count = (pl.col(f"{name} {part}").fill_null(0) for part in ("sum", "count"))
        expected = (total + _PRIOR_GAMES * mean) / (count + _PRIOR_GAMES)
        # A bloody game lifts everyone's damage, whatever they play.
        expected *= (pl.col(name).sum() / expected.sum()).over("code")
        variance = square - mean**2
        return pl.when(variance > 1e-9 * square).then((pl.col(name) - expected) ** 2 / variance).fill_nan(None)

    return rows.select(misfit=pl.sum_horizontal(map(misfit, STYLE))).to_series()
