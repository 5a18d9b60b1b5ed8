"""`check`: what was read, and which stats are suspect."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.diagnose.check.drift import Drift, drift_from
from pullweight.diagnose.check.survey import Survey, survey
from pullweight.diagnose.grouping import Grouping, pearson
from pullweight.diagnose.guess.guessing import guess_profile
from pullweight.diagnose.leaks import leak_in, named_like_a_leak
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.wss import BORROWING_ROWS
from pullweight.model import Model
from pullweight.profile import Columns, Profile, ProfileLike
from pullweight.providers.reading import as_table, built_in_for
from pullweight.table import Table, cohort_columns, stat_column, stat_columns
from pullweight.table.partitions import in_threads

LENGTH_CORRELATION = 0.3


@dataclass(frozen=True)
class Check:
    """The findings of `check`."""

    rows: int
    """How many rows were kept."""
    left_out: dict[str, int]
    """How many were not, by reason."""
    players: int
    games: int | None
    repeated: int
    """Kept rows that are the same as another in every column that the profile reads."""
    missing: dict[str, int]
    """How many kept rows lack each key of [columns], for those that some row lacks."""
    cohorts: pl.DataFrame
    """Each `cohort` with its `rows`, largest first, and whether it is `small`: under the profile's `min_rows`."""
    stats: pl.DataFrame
    """For each `stat`: `missing`, `zeros`, `mean`, its correlations with game length and winning, and `flags`."""
    warnings: list[str]
    """Each finding that needs a look, as a sentence."""
    sample: int
    """How many rows the correlations and the drift come from."""
    drift: Drift | None = None


def check(data: Any, profile: ProfileLike | None = None, *, model: Model | None = None) -> Check:
    """Look over a table, or anything that `read` takes, before trusting its scores.

    The profile defaults to the model's, then to a built-in one, then to a guess. Each correlation uses the rows that
    have both values, unweighted. With `model`, `drift` says how far the rows are from those that it was fitted on.
    """
    if not isinstance(data, Table):
        profile = profile or (model.profile if model else profile_for(data))
    table = as_table(data, profile)
    table = model.suited(table) if model else table
    found = survey(table)
    stats, warnings = _stats(table.profile, found)
    cohorts = _cohorts(table.profile, found.cohorts)
    drift = drift_from(model, found.sample) if model else None
    if drift:
        stats = stats.join(drift.stats, on="stat", how="left", maintain_order="left")
    keys = {key: key for key in found.missing if key in Columns.__struct_fields__}
    keys |= dict(zip(cohort_columns(table.profile), table.profile.cohort, strict=True))
    return Check(
        rows=len(table),
        left_out=table.left_out,
        players=found.players,
        games=found.games,
        repeated=found.repeated,
        missing={name: found.missing[key] for key, name in keys.items() if found.missing[key]},
        cohorts=cohorts,
        stats=stats,
        warnings=[*warnings, *_row_warnings(table.profile, found), *(drift.warnings if drift else ())],
        sample=found.sample.height,
        drift=drift,
    )


def profile_for(sources: Any) -> ProfileLike:
    """The built-in profile that reads the sources, or else a guess."""
    if name := built_in_for([sources]):
        return name
    log.info("No built-in profile fits, so this checks the one that `pullweight init` guesses.")
    return guess_profile(sources)


def _stats(profile: Profile, found: Survey) -> tuple[pl.DataFrame, list[str]]:
    totals = bool(profile.columns.games)
    sample = found.sample.with_columns(pl.col("outcome", *stat_columns(profile)) / pl.col("games"))
    outcome = sample["outcome"].to_numpy()
    side = next(key for key in ("team", "side", "outcome") if key in sample)
    teams = Grouping(sample["game"], sample[side]) if "game" in sample else None
    targets = {"length": sample.get_column("duration", default=None), "win": sample["outcome"]}
    ranked = {name: _ranks(target) for name, target in targets.items() if target is not None}

    def line(stat: str) -> dict[str, Any]:
        column = sample[stat_column(stat)]
        values, ranks = column.to_numpy(), _ranks(column)
        figures: dict[str, Any] = {
            "stat": stat,
            "missing": found.missing[column.name],
            "zeros": found.zeros[column.name],
        }
        figures["mean"] = sample.select(_mean_per_game(column.name)).item()
        for name, target in targets.items():
            linear = by_rank = np.nan
            if target is not None:
                linear = pearson(values, target.to_numpy())
                both = column.is_not_null() & target.is_not_null()
                # Ranks are among the rows that have both values.
                own = ranks[both.to_numpy()] if both.sum() == column.count() else _ranks(column.filter(both))
                other = ranked[name][both.to_numpy()] if both.sum() == target.count() else _ranks(target.filter(both))
                by_rank = pearson(own, other)
            figures |= {f"{name}_pearson": linear, f"{name}_spearman": by_rank}

        flags = {}
        if not column.count():
            flags["empty"] = "it is missing in every row"
        elif column.min() == column.max():
            flags["constant"] = "it is the same in every row"
        if leak := leak_in(values, outcome, teams, totals):
            flags["leak"] = leak
        elif named_like_a_leak(stat, totals) or named_like_a_leak(profile.stats[stat], totals):
            flags["leak"] = "by its name, it follows from the result"
        if max(abs(figures["length_pearson"]), abs(figures["length_spearman"])) >= LENGTH_CORRELATION:
            flags["length"] = ""
        return figures | {"flags": flags}

    lines = list(in_threads(line, list(profile.stats)))
    warnings = [
        f"{each['stat']} {'gives the result away' if flag == 'leak' else 'adds nothing'}: {why}."
        for each in lines
        for flag, why in each["flags"].items()
        if why
    ]
    if timed := [each["stat"] for each in lines if "length" in each["flags"]]:
        own_time = "game" in sample and Grouping(sample["game"]).shares(sample["duration"]) is False
        effect = (
            "time played, so more playing time tends to mean a higher score"
            if own_time
            else "game length, which then moves the score (a count that grows with it is fairer as a rate)"
        )
        warnings.append(f"These correlate {LENGTH_CORRELATION} or more with {effect}: {listed(timed, len(timed))}.")
    frame = pl.DataFrame([each | {"flags": ", ".join(each["flags"]) or None} for each in lines])
    return frame.cast({"mean": pl.Float64, "flags": pl.String}).fill_nan(None), warnings


def _mean_per_game(name: str) -> pl.Expr:
    return (pl.col(name) * pl.col("games")).sum() / pl.col("games").filter(pl.col(name).is_not_null()).sum()


def _ranks(values: pl.Series) -> Floats:
    return values.rank().cast(pl.Float64).to_numpy()


def _cohorts(profile: Profile, sizes: Counter[tuple[str | None, ...]]) -> pl.DataFrame:
    merged: Counter[tuple[str, ...]] = Counter()
    for key, rows in sizes.items():
        # As in scoring, a key stops before its first missing value.
        known = tuple(map(str, key[: key.index(None)] if None in key else key))
        merged[known or (("(missing)",) if key else ())] += rows
    cohorts = Cohorts(list(merged), list(merged.values()))
    frame = pl.DataFrame({"cohort": cohorts.labels.head(len(cohorts)), "rows": cohorts.rows})
    return frame.sort("rows", "cohort", descending=[True, False]).with_columns(small=pl.col("rows") < profile.min_rows)


def _row_warnings(profile: Profile, found: Survey) -> list[str]:
    widest: Counter[tuple[str | None, ...]] = Counter()
    for key, rows in found.cohorts.items():
        widest[key[:1]] += rows
    fewest = min(BORROWING_ROWS, profile.min_rows)
    lost = sum(rows for key, rows in widest.items() if rows < fewest or key == (None,))
    counts = {
        f"no score, as the first cohort column is missing or has under {fewest} rows of that value": lost,
        f"no score, for having fewer than {profile.stats_needed} stats (`min_stats`)": found.sparse,
        "no outcome": found.missing["outcome"],
        "the same values as another row, and both count": found.repeated,
    }
    return [f"{counted(rows, 'row')} with {what}." for what, rows in counts.items() if rows]
