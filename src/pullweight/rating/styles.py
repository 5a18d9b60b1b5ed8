"""Who plays like whom: the pattern of a player's stats, apart from how good they are."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, ratio
from pullweight.core.errors import UsageError
from pullweight.core.names import counted
from pullweight.rating.labels import numbered
from pullweight.rating.runs import Run
from pullweight.rating.schedule import PLAYED
from pullweight.stats.groups import group_sums
from pullweight.table import cohort_columns, stat_columns

_RECENT_GAMES = 80
_USUAL_FEWEST_GAMES = 10
_MAX_STANDING = 4.0
# Keeps a direction in which games barely vary, as between a total and its parts, from counting without limit.
_RIDGE = 0.2
_MOST_DIFFERENCES = 3
_FEWEST_LISTED = 10
# What a box score owes to the result, the time played, and being better than the others in the game.
_CIRCUMSTANCES = ("outcome", "duration", "lead")


class Styles(NamedTuple):
    players: list[str]
    games: Floats
    stats: list[str]
    means: Floats
    """[player, stat], in standard deviations of a game. NaN for a stat that the player never has."""
    noise: Floats
    """[stat, stat]: the covariance of one player's games."""

    @classmethod
    def of(cls, rows: pl.DataFrame, stats: dict[str, str], settings: list[str]) -> "Styles":
        """`stats` has the column of each. Each is measured against the rows of its year with the same `settings`."""
        alike = [pl.col("date").dt.year(), *settings]
        figures = pl.col(*stats.values(), *_CIRCUMSTANCES).fill_nan(None)
        centred = rows.select((figures - figures.mean().over(alike)).name.keep())
        scaled = centred.select((pl.all() / pl.all().std()).fill_nan(None).clip(-_MAX_STANDING, _MAX_STANDING))
        values, causes = (scaled.select(names).to_numpy().T for names in (stats.values(), _CIRCUMSTANCES))
        known, values, causes = ~np.isnan(values), np.nan_to_num(values), np.nan_to_num(causes)
        values = (values - np.linalg.lstsq(causes @ causes.T, causes @ values.T)[0].T @ causes) * known

        codes, players = numbered(rows["player"], [])
        means = ratio(group_sums(codes, values), group_sums(codes, known.astype(float)), np.nan)
        scatter = np.nan_to_num(values - means[:, codes]) * known
        return cls(players, np.bincount(codes).astype(float), list(stats), means.T, scatter @ scatter.T / rows.height)

    def similarities(self, player: int) -> Floats:
        """Cosines. Stats that move together from game to game count once, and a steady stat more than a noisy one."""
        used = ~np.isnan(self.means[player])
        variances, axes = np.linalg.eigh(self.noise[np.ix_(used, used)])
        spread = np.sqrt(variances.clip(0) + _RIDGE * variances.mean() + 1e-12)
        points = np.nan_to_num(self.means[:, used]) @ axes / spread
        lengths = np.linalg.norm(points, axis=1)
        return ratio(points @ points[player], lengths * lengths[player]).clip(-1, 1)


def role_rows(run: Run, role: str | None) -> pl.DataFrame:
    """Each player's recent games in a role, with their `lead` over the game's other players."""
    skill = pl.lit(pl.Series(run.filtered.trace["skill"].copy()))
    rows = run.rows.with_columns(lead=skill).with_columns(pl.col("lead") - pl.col("lead").mean().over("game"))
    rows = rows.filter(PLAYED, pl.lit(True) if role is None else pl.col("role") == role)
    return rows.filter(pl.int_range(pl.len(), 0, -1).over("player") <= _RECENT_GAMES)


def styles_in(run: Run, rows: pl.DataFrame) -> Styles:
    # A cohort that a whole game shares, such as its mode, is no choice of the player's. A champion is.
    profile, sample = run.state.profile, run.rows.head(5_000)
    shared = [
        key for key in cohort_columns(profile) if sample.select(pl.col(key).n_unique().over("game").max()).item() == 1
    ]
    return Styles.of(rows, dict(zip(profile.stats, stat_columns(profile), strict=True)), shared)


def similar_to(run: Run, player: pl.DataFrame, min_games: int | None) -> pl.DataFrame:
    """The `similarity` and `differences` of each other `player` with enough games in this one's role."""
    who, name, role = player["player"].item(), player["name"].item(), player.get_column("role", default=[None])[0]
    rows = role_rows(run, role)
    if run.state.start:
        raise UsageError("A style needs box scores, and a state of version 0.1 has none. Give all its files once.")
    if not run.state.profile.stats or who not in rows["player"].cast(pl.String):
        raise UsageError(f"A style is read from box scores, and these ratings hold none of {name}.")
    styles = styles_in(run, rows)
    place = styles.players.index(who)
    if np.isfinite(styles.means[place]).sum() < 2:
        raise UsageError(f"A style takes at least two stats that vary, and {name} has fewer.")
    usual = min(_USUAL_FEWEST_GAMES, np.median(styles.games))
    if styles.games[place] < min(usual, min_games or usual) / 2:
        games = counted(styles.games[place], "game")
        raise UsageError(f"{name} has {games}, too few to show a style. To go on anyway, lower the minimum of games.")
    regular = styles.games >= min(usual, min_games or usual)

    # Differences are in standard deviations among the players.
    spread = np.sqrt(
        ratio(*(np.nansum(each, axis=0) for each in (styles.means[regular] ** 2, np.isfinite(styles.means[regular]))))
    )
    gaps = np.nan_to_num(ratio(styles.means - styles.means[place], spread)).round(1)
    widest = np.argsort(-np.abs(gaps), axis=1, kind="stable")[:, :_MOST_DIFFERENCES]
    differences = [
        ", ".join(f"{styles.stats[stat]} {gap[stat]:+.1f}" for stat in stats if gap[stat])
        for gap, stats in zip(gaps, widest, strict=True)
    ]
    found = pl.DataFrame(
        {"player": styles.players, "similarity": styles.similarities(place), "differences": differences}
    )
    return found.filter(regular).filter(pl.col("player") != who)


def usual_floor(player: pl.DataFrame, candidates: pl.DataFrame) -> float:
    """A rating below which a like style is no use to a scout."""
    ratings = np.sort(candidates["rating"].to_numpy())
    return float(min(player["rating"].item() - ratings.std(), ratings[-_FEWEST_LISTED:][0])) if len(ratings) else 0.0
