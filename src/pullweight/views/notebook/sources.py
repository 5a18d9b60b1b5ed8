"""A table, and what `check` found in one."""

import polars as pl

from pullweight.core.names import counted
from pullweight.diagnose import Check
from pullweight.model.overviews import stat_overview
from pullweight.model.picks import with_picks
from pullweight.model.scorer import identity
from pullweight.model.time_spans import time_spans
from pullweight.table import Table
from pullweight.views import checks
from pullweight.views.notebook.markup import (
    Columns,
    Html,
    bars,
    folded,
    frame_table,
    heading,
    histogram,
    notes,
    table,
    title,
)
from pullweight.views.wording import Wording, figures, percents

_FIRST_ROWS, _MOST_LISTED = 5, 50


def of_table(rows: Table) -> list[Html]:
    """One that is too large for memory is not read for the sake of a look."""
    profile, wording = rows.profile, Wording(rows.profile)
    if rows.whole.held:
        frame = rows.frame
        sizes = [counted(frame.height, "row"), counted(frame["player"].n_unique(), "player")]
        sizes += [counted(frame["game"].n_unique(), wording.game)] if "game" in frame else []
        about = [f"{', '.join(sizes)}. {wording.period(time_spans(frame, profile)[None])}."]
        about += [f"Left out of the input: {count:,} {reason}." for reason, count in rows.left_out.items()]
        cells = rows.set_aside
    else:
        frame, cells = rows.partitions[0]().frame, pl.DataFrame()
        about = [f"Streamed in {counted(len(rows.partitions), 'partition')}. This describes only the first."]
    parts = [title("Table", profile.title or ""), notes(about)]
    if cells.height:
        parts += [heading("Set aside, and taken as missing"), frame_table(cells)]
    if frame.is_empty():
        return parts
    first = frame.head(_FIRST_ROWS)
    first = with_picks(first, profile)
    known = identity(first, "game", "date", "team", "role", "league", "pick")
    counts = first.select(*(["games"] if profile.columns.games else []), "outcome")
    counts = counts.with_columns(pl.Series(each.name, figures(each.to_numpy())) for each in counts)
    parts += [heading("First rows"), frame_table(pl.DataFrame([*known[1:], *counts]))]
    return [*parts, heading(f"Stats, per {wording.game}"), _stats(rows, frame)] if profile.stats else parts


def _stats(rows: Table, frame: pl.DataFrame) -> Html:
    missing, means, bins = stat_overview(frame, rows.profile)
    spread = [(each["start"][0], each["end"][-1]) if len(each["share"]) else (None, None) for each in bins]
    lows, highs = (figures(ends) for ends in zip(*spread, strict=True))
    columns: Columns = {
        "stat": list(rows.profile.stats),
        "missing": percents(missing),
        "mean": figures(means),
        "from": lows,
        "distribution": [histogram(each["share"]) for each in bins],
        "to": highs,
    }
    return table(columns, ["stat", "distribution", "to"])


def of_check(check: Check) -> list[Html]:
    stats = check.stats
    columns: dict[str, list[str] | list[Html]] = {
        "stat": stats["stat"].to_list(),
        "missing": percents((stats["missing"] / check.rows).to_numpy(), 1),
        "mean": figures(stats["mean"].to_numpy()),
    }
    with_winning = stats["win_pearson"].to_numpy()
    columns |= {"r, winning": figures(with_winning, 2), "": bars(with_winning)}
    if stats["length_pearson"].count():
        columns["r, length"] = figures(stats["length_pearson"].to_numpy(), 2)
    if check.drift:
        columns |= {"model's mean": figures(stats["model_mean"].to_numpy()), "shift (SD)": figures(stats["shift"], 2)}
    columns["flags"] = stats["flags"].to_list()
    parts = [
        title("Check", "" if check.warnings else checks.findings(check)[0]),
        notes(check.warnings, warning=True),
        notes(checks.what_was_read(check)),
        table(columns, ["stat", "flags"]),
    ]
    if check.set_aside.height:
        parts += [heading("Set aside, and taken as missing"), frame_table(check.set_aside, _MOST_LISTED)]
    if check.identities.height:
        parts.append(folded("Ids and names that stand for several things", frame_table(check.identities, _MOST_LISTED)))
    return parts
