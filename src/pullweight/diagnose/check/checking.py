"""`check`: what was read, and which stats are suspect."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.display import Displayed
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.diagnose.check.drift import Drift, drift_from
from pullweight.diagnose.check.identities import identities
from pullweight.diagnose.check.survey import Survey, survey
from pullweight.diagnose.grouping import Grouping, pearson
from pullweight.diagnose.guess.guessing import guess_profile
from pullweight.diagnose.leaks import leak_in, named_like_a_leak
from pullweight.methods import DEFAULT_METHOD, method_class
from pullweight.methods.cohorts import Cohorts
from pullweight.model import Model
from pullweight.model.box_scores import to_carry
from pullweight.model.grouping import ratio_of_sums
from pullweight.model.matches import match_facts
from pullweight.profile import Columns, Profile, ProfileLike
from pullweight.providers.reading import Data, as_table, built_in_for
from pullweight.table import Table, cohort_columns, stat_column, stat_columns
from pullweight.table.partitions import in_threads
from pullweight.table.plan import plan_for

LENGTH_CORRELATION = 0.3


@dataclass(frozen=True)
class Check(Displayed):
    """The findings of `check`.

    Attributes
    ----------
    rows : int
        How many rows were kept.
    left_out : dict of str to int
        How many were not, by reason. Rows that stood twice are among them.
    players, games : int
        `games` is None unless the profile has `game`.
    repeated : int
        Kept rows that are the same as another in every column that the profile reads.
    missing : dict of str to int
        How many kept rows lack each key of ``[columns]``, for those that some row lacks.
    cohorts : polars.DataFrame
        Each `cohort` with its `rows`, largest first, and whether it is `small`: under the profile's `min_rows`.
    stats : polars.DataFrame
        For each `stat`: `missing`, `zeros`, `mean`, its correlations with game length and winning, and `flags`.
    set_aside : polars.DataFrame
        The impossible values and dates, as in `Table.set_aside`. With a model, its limits decide.
    identities : polars.DataFrame
        Each id or name that stands for more than one thing, or was changed: `why`, its `column`, the value as
        `written`, and the list of what it is `now`.
    warnings : list of str
        Each finding that needs a look, as a sentence.
    sample : int
        How many rows the correlations and the drift come from.
    drift : Drift or None
        With a model, how far the rows are from those that it was fitted on.

    Examples
    --------
    >>> import pullweight as pw
    >>> found = pw.check(pw.simulate.league(games=60).rows)
    >>> found.rows, found.games, found.set_aside.height
    (600, 60, 0)
    """

    rows: int
    left_out: dict[str, int]
    players: int
    games: int | None
    repeated: int
    missing: dict[str, int]
    cohorts: pl.DataFrame
    stats: pl.DataFrame
    set_aside: pl.DataFrame
    identities: pl.DataFrame
    warnings: list[str]
    sample: int
    drift: Drift | None = None


def check(data: Table | Data, profile: ProfileLike | None = None, *, model: Model | None = None) -> Check:
    """Look over some box scores before trusting their scores.

    Each correlation uses the rows that have both values, unweighted.

    Parameters
    ----------
    data : Table, or anything that `read` takes
        The rows to look over.
    profile : str, path, mapping or Profile, optional
        How to read `data`. The default is the model's, then a built-in one, then a guess.
    model : Model, optional
        Judge values by this model's limits, and measure the drift from its sample.

    Returns
    -------
    Check

    Examples
    --------
    >>> import polars as pl, pullweight as pw
    >>> rows = pw.simulate.league(games=60).rows
    >>> mistyped = rows.with_columns(rows["kills"].clone().scatter(0, 2121))
    >>> pw.check(mistyped, model=pw.fit(rows)).set_aside.select("column", "value").rows()
    [('kills', '2121')]
    """
    if not isinstance(data, Table):
        profile = profile or (model.profile if model else profile_for(data))
    table = as_table(data, profile)
    table = model.suited(table) if model else table
    found = survey(table)
    stats, warnings = _stats(table.profile, found)
    drift = drift_from(model, found.sample) if model else None
    if drift:
        stats = stats.join(drift.stats, on="stat", how="left", maintain_order="left")
    keys = {key: key for key in found.missing if key in Columns.__struct_fields__}
    keys |= dict(zip(cohort_columns(table.profile), table.profile.cohort, strict=True))
    set_aside = table.set_aside
    fewest = (model.method if model else method_class(DEFAULT_METHOD)).fewest_rows(table.profile)
    warnings += [*_not_shown(table), *_row_warnings(table.profile, found, fewest), *(drift.warnings if drift else ())]
    if set_aside.height:
        warnings.insert(0, f"{counted(set_aside.height, 'cell')} that cannot be right, taken as missing.")
    return Check(
        rows=len(table),
        left_out=table.left_out,
        players=found.players,
        games=found.games,
        repeated=found.repeated,
        missing={name: found.missing[key] for key, name in keys.items() if found.missing[key]},
        cohorts=_cohorts(table.profile, found.cohorts),
        stats=stats,
        set_aside=set_aside,
        identities=identities(table, found),
        warnings=warnings,
        sample=found.sample.height,
        drift=drift,
    )


def profile_for(sources: Data) -> ProfileLike:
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
        figures["mean"] = ratio_of_sums(np.zeros(sample.height, np.intp), found.sample, column.name)[0]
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
    if timed := [each for each in lines if "length" in each["flags"]]:
        own_time = "game" in sample and Grouping(sample["game"]).shares(sample["duration"]) is False
        warnings += _length_warnings(profile, timed, own_time)
    frame = pl.DataFrame([each | {"flags": ", ".join(each["flags"]) or None} for each in lines])
    return frame.cast({"mean": pl.Float64, "flags": pl.String}).fill_nan(None), warnings


def _length_warnings(profile: Profile, lines: list[dict[str, Any]], own_time: bool) -> Iterator[str]:
    """What time does to a score depends on which way a stat moves with it, and on which way is better."""
    kinds: dict[tuple[bool, bool], list[str]] = {}
    for line in lines:
        grows = max(line["length_pearson"], line["length_spearman"], key=abs) > 0
        stated = profile.directions.get(line["stat"])
        kinds.setdefault((grows, stated == "higher" if stated else line["win_pearson"] > 0), []).append(line["stat"])
    for grows in (True, False):
        start = f"These {'grow' if grows else 'fall'} with {'time played' if own_time else 'game length'}"
        start += f" (a correlation of {f'{LENGTH_CORRELATION} or more' if grows else f'-{LENGTH_CORRELATION} or less'})"
        better, worse = (kinds.get((grows, more_is_better), []) for more_is_better in (True, False))
        if own_time and better:
            effect = f"so more playing time tends to mean a {'higher' if grows else 'lower'} score"
            yield f"{start}, {effect}: {listed(better, len(better))}."
        if own_time and worse:
            yield f"{start}, and less of them is better: {listed(worse, len(worse))}."
        if not own_time and (both := [*better, *worse]):
            advice = " A count is fairer as a rate." if grows else ""
            yield f"{start}, which then moves the score: {listed(both, len(both))}.{advice}"


def _not_shown(table: Table) -> Iterator[str]:
    profile = table.profile
    stats = [*profile.show.plain_stats, *match_facts(profile).values()] if table.input_columns else []
    given = plan_for(profile, table.input_columns, to_carry(profile, stats)).shown if stats else {}
    if lacking := [stat.name for stat in stats if set(to_carry(profile, [stat])) - given.keys()]:
        yield f"Pages and cards leave out {listed(lacking)} of [show], which this input cannot give."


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


def _row_warnings(profile: Profile, found: Survey, fewest: int) -> list[str]:
    widest: Counter[tuple[str | None, ...]] = Counter()
    for key, rows in found.cohorts.items():
        widest[key[:1]] += rows
    lost = sum(rows for key, rows in widest.items() if rows < fewest or key == (None,))
    counts = {
        f"no score, as the first cohort column is missing or has under {fewest} rows of that value": lost,
        f"no score, for having fewer than {profile.stats_needed} stats (`min_stats`)": found.sparse,
        "no outcome": found.missing["outcome"],
        "the same values as another row, and both count": found.repeated,
    }
    return [f"{counted(rows, 'row')} with {what}." for what, rows in counts.items() if rows]
