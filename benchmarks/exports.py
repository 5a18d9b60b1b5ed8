"""`init` and `score`, unedited, on exports as their authors publish them.

For each: the top ten by each method, and how well the players' scores agree with those from the same data made tidy.
"""

import logging

import numpy as np
import polars as pl
from msgspec import structs

import pullweight as pw
from benchmarks.harness import best_times, real, report
from pullweight.files.paths import data_files
from pullweight.table import Table

SETS = ("afl", "apifootball", "beachvolley", "cartola", "dota", "rocketleague", "valorant")
METHODS = ("impact", "wss", "sheep")
FEWEST_GAMES = 10
RATES = ("_per_minute", "_per_set")


def same_rows(one, other):
    """The positions in two tables of the rows that both have. They name players and games in different ways."""
    best = pl.DataFrame()
    for who in ("player", "name"):
        for when in ("game", "date"):
            if when in one and when in other:
                best = max(best, _matched(one, other, who, when), key=len)
    return best


def _matched(one, other, who, when):
    def keyed(frame):
        person = pl.col(who if who in frame else "player").cast(pl.String).str.to_lowercase()
        moment = pl.col("date").dt.date() if when == "date" else pl.col("game").cast(pl.String)
        # A player's games of one day are told apart by their order.
        order = pl.col("game").cast(pl.Int64, strict=False)
        keys = (
            frame.select(person=person, moment=moment, order=order).with_row_index().sort("order", maintain_order=True)
        )
        return keys.with_columns(nth=pl.int_range(pl.len()).over("person", "moment"))

    return keyed(one).join(keyed(other), on=["person", "moment", "nth"]).select("index", "index_right")


def same_stats(one, other):
    """The pairs of stats that hold the same figures, as counts or as rates."""

    def figures(frame):
        stats = [name for name in frame.columns if name.startswith("stat:")]
        counts = (frame[name] * frame["duration"] if name.endswith(RATES) else frame[name] for name in stats)
        return {name[5:]: each.fill_null(0).to_numpy() for name, each in zip(stats, counts, strict=True)}

    pairs = {}
    for name, values in figures(one).items():
        fits = {each: np.corrcoef(values, theirs)[0, 1] for each, theirs in figures(other).items()}
        if fits[best := max(fits, key=fits.get)] > 0.95:
            pairs[name] = best
    return pairs


def row_scores(profile, frame, stats, method):
    weights = profile.sections.get("sheep", {}).get("weights", {})
    profile = structs.replace(
        profile,
        stats={name: profile.every_stat[name] for name in stats},
        directions={name: profile.directions[name] for name in stats},
        sections={"sheep": {"weights": {name: weights[name] for name in stats if name in weights}}},
        min_stats=None,
    )
    table = Table.of(profile, frame)
    return pw.fit(table, method).score(table, per="row")["score"]


def agreement(published, tidy, method):
    rows = same_rows(published.frame, tidy.frame)
    one, other = published.frame[rows["index"]], tidy.frame[rows["index_right"]]
    pairs = same_stats(one, other)
    scores = pl.DataFrame(
        {
            "player": other["player"],
            "one": row_scores(published.profile, one, list(pairs), method),
            "other": row_scores(tidy.profile, other, list(dict.fromkeys(pairs.values())), method),
        }
    )
    players = scores.group_by("player").agg(pl.mean("one", "other"), pl.len()).filter(pl.col("len") >= FEWEST_GAMES)
    return players.select(
        pl.corr("one", "other")
    ).item(), f"{len(players)} players, {len(rows):,} rows, {len(pairs)} stats"


def bare_read(files):
    return [pl.read_excel(file) if file.suffix == ".xlsx" else pl.read_csv(file, infer_schema=False) for file in files]


def measure(name, folder):
    published, tidy = (
        pw.read(each, profile=pw.guess_profile(each)) for each in (folder / "published", folder / "tidy.parquet")
    )
    for method in METHODS:
        board = pw.fit(published, method).score(published).sort("adjusted", descending=True, nulls_last=True)
        report(f"{name}, top ten by {method}", "; ".join(board["name"].head(10)))
        r, sizes = agreement(published, tidy, method)
        report(f"{name}, {method} against the tidy table", f"r = {r:.2f} ({sizes})", "0.9", r >= 0.9)
    rated = f"{pw.rate(published).players().height:,} players" if published.profile.columns.date else "no dates"
    report(f"{name}, rate", rated)
    files = data_files(folder / "published")
    times = best_times(
        {
            "Polars read": lambda: bare_read(files),
            "init": lambda: pw.guess_profile(files),
            "read": lambda: pw.read(files, profile=published.profile),
        },
        repeats=2,
    )
    report(f"{name}, {len(files)} files", ", ".join(f"{job} {seconds:.2f} s" for job, seconds in times.items()))


def main():
    logging.getLogger("pullweight").setLevel(logging.ERROR)
    for name in SETS:
        if folder := real(f"sports/{name}"):
            measure(name, folder)


if __name__ == "__main__":
    main()
