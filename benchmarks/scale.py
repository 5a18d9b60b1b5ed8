"""Whole processes on files: Parquet beside the peers, then time and memory as the rows grow.

The largest step writes about 20 GB of temporary files. Give a smaller number of millions of rows as the argument.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import pullweight as pw
from benchmarks import peers
from benchmarks.harness import COMMAND, best_process_times, report, report_speedup, run_process

BATCH_PLAYERS = 100_000
STATS = list(pw.simulate.tank_totals(1).profile.stats)
PROFILE = (
    '[columns]\nplayer = "account_id"\noutcome = "wins"\ngames = "battles"\ncohort = ["tank_id"]\n[stats]\n'
    + "".join(f'{stat} = "{stat}"\n' for stat in STATS)
)
MEMORY_TARGET = 1.5e9


def write_batches(folder, millions):
    """Files of two million rows each."""
    folder.mkdir()
    for batch in range(millions // 2):
        pw.simulate.tank_totals(BATCH_PLAYERS, 700, 20, batch=batch).rows.write_parquet(folder / f"{batch:04}.parquet")
    return sorted(folder.iterdir())


def beside_peers(job, pattern, profile, folder, target=None):
    variables = [*STATS, "wins"]
    query = peers.duckdb_fit(f"read_parquet('{pattern}')", variables, 1)
    scan = "import polars as pl; from benchmarks import peers; "
    scan += f"peers.polars_fit(pl.scan_parquet({str(pattern)!r}), {variables}, 1)"
    commands = {
        "pullweight": [*COMMAND, "fit", pattern, "--profile", profile, "-o", folder / "model.json"],
        "DuckDB": [sys.executable, "-c", f'import duckdb; duckdb.execute("{query}").fetchall()'],
        "Polars": [sys.executable, "-c", f"{scan}.collect(engine='streaming')"],
    }
    report_speedup(job, best_process_times(commands), target)


def bounded(job, millions, *arguments):
    seconds, peak = run_process([*COMMAND, *arguments])
    result = f"{seconds:.1f} s, {millions / seconds:.1f}M rows/s, peak {peak / 1e9:.2f} GB"
    report(f"{job}, {millions}M rows", result, "1.5 GB", peak < MEMORY_TARGET)


def main(most_millions=200):
    with TemporaryDirectory() as name:
        folder = Path(name)
        profile, model, data = folder / "profile.toml", folder / "model.json", folder / "totals.parquet"
        profile.write_text(PROFILE)
        batches = write_batches(folder / "batches", most_millions)

        (folder / "small").mkdir()
        for number, rows in enumerate(pl.read_parquet(batches[:2]).iter_slices(4_000)):
            rows.write_parquet(folder / "small" / f"{number}.parquet")
        beside_peers("Fit WSS from 1,000 small Parquet files", folder / "small" / "*.parquet", profile, folder)

        for millions in sorted({20, most_millions}):
            pl.scan_parquet(batches[: millions // 2]).sink_parquet(data)
            target = 2 if millions == 20 else None
            beside_peers(f"Fit WSS from Parquet, {millions}M rows, whole process", data, profile, folder, target)
            bounded("Fit by the built-in blitz profile", millions, "fit", data, "-o", model)
            bounded("Fit from Parquet", millions, "fit", data, "--profile", profile, "-o", model)
            scoring = ("score", data, "--model", model, "-o", folder / "scores.parquet")
            bounded("Score each row to Parquet", millions, *scoring, "--per", "row")
            pl.scan_parquet(data).sink_csv(text := folder / "totals.csv")
            size = f"{text.stat().st_size / 1e9:.1f} GB"
            bounded(f"Fit from CSV ({size})", millions, "fit", text, "--profile", profile, "-o", model)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
