"""The findings of `check`, as lines of text and for a terminal."""

import polars as pl
from rich.console import Group, RenderableType
from rich.text import Text

from pullweight.core.names import counted, listed
from pullweight.diagnose import Check
from pullweight.diagnose.check.identities import RECURRING, SHARED
from pullweight.views.terminal import grid
from pullweight.views.text import printable, shown

_MOST_COHORTS, _MOST_CELLS, _MOST_IDENTITIES = 12, 1_000, 10
_IDENTITIES = {
    "namesakes": "Namesakes, told apart by their teams",
    SHARED: "Names under several ids, which count as several players",
    RECURRING: "Game ids that recur, split into several games",
    "letter case": "Spellings that differ by letter case, joined to the usual one",
}
_CORRELATIONS = {
    "length_pearson": "length\nPearson",
    "length_spearman": "length\nSpearman",
    "win_pearson": "winning\nPearson",
    "win_spearman": "winning\nSpearman",
}


def overview(check: Check) -> list[str]:
    return [*what_was_read(check), *_set_aside(check.set_aside), *_identities(check.identities)]


def what_was_read(check: Check) -> list[str]:
    games = f" in {counted(check.games, 'game')}" if check.games else ""
    read = check.rows + sum(check.left_out.values())
    missing = ", ".join(f"{key} {rows:,}" for key, rows in check.missing.items())
    lines = [
        f"Read {counted(read, 'row')} and kept {check.rows:,}: {counted(check.players, 'player')}{games}.",
        *(f"  Left out {rows:,}: {reason}" for reason, rows in check.left_out.items()),
        f"Repeated rows among those kept: {check.repeated:,}.",
        f"Missing values, apart from stats: {missing or 'none'}.",
        _cohort_sizes(check.cohorts),
    ]
    if check.sample < check.rows:
        lines.append(f"Means, correlations and drift come from a sample of {counted(check.sample, 'row')}.")
    if drift := check.drift:
        theirs = "" if drift.model_score is None else f"; the model's players average {shown(drift.model_score, 2)}"
        lines.append(
            f"The mean score is {shown(drift.score, 2) or 'unknown'}{theirs}. "
            f"A parent cohort stands in for {counted(drift.fallen_back, 'row')}."
        )
    return lines


def _set_aside(cells: pl.DataFrame) -> list[str]:
    lines = [f"  {where}, column {column!r}: {value} {why}." for where, column, value, why in cells.iter_rows()]
    return ["Set aside, and taken as missing:", *_first(lines, _MOST_CELLS)] if lines else []


def _identities(found: pl.DataFrame) -> list[str]:
    lines = []
    for why, heading in _IDENTITIES.items():
        if (some := found.filter(why=why)).height:
            each = [f"  {column} {written!r}: {listed(now, 4)}" for _, column, written, now in some.iter_rows()]
            lines += [f"{heading} ({some.height:,}):", *_first(each, _MOST_IDENTITIES)]
    return lines


def _first(lines: list[str], most: int) -> list[str]:
    more = f"  and {len(lines) - most:,} more, which `pullweight.check` gives in Python."
    return lines if len(lines) <= most + 1 else [*lines[:most], more]


def _cohort_sizes(cohorts: pl.DataFrame) -> str:
    sizes = [f"{cohort} {rows:,}" for cohort, rows, _ in cohorts.head(_MOST_COHORTS).rows()]
    if cohorts.height > _MOST_COHORTS:
        sizes[_MOST_COHORTS // 2 :] = [f"and so on down to {cohorts['rows'][-1]:,}"]
    small = cohorts.filter("small")
    under = (
        f" Under `min_rows`: {small.height:,}, with {counted(int(small['rows'].sum()), 'row')}." if small.height else ""
    )
    return f"Rows in {counted(cohorts.height, 'cohort')}: {', '.join(sizes)}.{under}"


def findings(check: Check) -> list[str]:
    return [f"! {warning}" for warning in check.warnings] or ["Nothing looks suspect."]


def check_view(check: Check) -> RenderableType:
    stats = check.stats.select(
        "stat",
        pl.format("{}%", (100 * pl.col("missing") / check.rows).ceil().cast(pl.Int64)).alias("missing"),
        *(pl.col(name).alias(label) for name, label in _CORRELATIONS.items() if check.stats[name].count()),
        "flags",
    )
    table = grid(stats, dict.fromkeys(_CORRELATIONS.values(), 2))
    for column, name in zip(table.columns, stats.columns, strict=True):
        column.header, column.overflow = Text(name), "fold"
    table.columns[1].justify, table.columns[-1].style = "right", "dark_orange"
    parts: list[RenderableType] = [Text(printable("\n".join(overview(check)))), "", table]
    if check.drift:
        drift = check.stats.select(
            "stat",
            pl.col("model_mean").alias("model"),
            pl.col("mean").alias("now"),
            pl.col("shift").alias("shift (SD)"),
            pl.when("drifted").then(pl.lit("drifted")).alias("flags"),
        )
        parts += ["", grid(drift, {"shift (SD)": 2}, "Drift from the model")]
    return Group(*parts, "", Text(printable("\n".join(findings(check))), "dark_orange" if check.warnings else ""))
