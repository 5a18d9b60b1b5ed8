"""The providers' formats beside the cost of just reading them. Blitz rows are simulated."""

import gzip
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import pullweight as pw
from benchmarks.harness import best_times, real, report, report_speedup
from pullweight.providers.oracle.games import STYLE, misfits

PLAYERS_A_FILE = 100_000


def riot():
    if folder := real("lol/riot"):
        files = sorted(folder.rglob("*.json.gz"))

        def parse():
            for file in files:
                json.loads(gzip.decompress(file.read_bytes()))

        times = best_times({"pullweight": lambda: pw.read(files), "gzip and json": parse})
        report_speedup("Riot matches and timelines into a table", times, 2)


def pasted_figures():
    """How often a game's figures are matched to its own champions, and not to those of the game before it."""
    if folder := real("lol/oracle"):
        numbers = ("gamelength", *STYLE)
        files = (
            pl.read_csv(file, columns=["position", "champion", *numbers], infer_schema=False)
            for file in sorted(folder.iterdir())
        )
        rows = pl.concat(files).filter(pl.col("position") != "team")
        rows = rows.with_columns(pl.col(numbers).cast(pl.Float64), code=pl.int_range(pl.len()) // 10)
        tried, others = rows.filter(pl.col("code") % 10 == 0), rows.filter(pl.col("code") % 10 != 0)
        for known in (others, others.tail(3_000)):
            own, pasted = (
                misfits(each, known).to_numpy().reshape(-1, 10).sum(axis=1)[1:]
                for each in (tried, tried.with_columns(pl.col("champion").shift(10)))
            )
            report(
                f"Pasted figures, against {known.height // 10:,} games",
                f"{(own < pasted).mean():.0%} of {len(own):,} right",
            )


def write_careers(folder, files, layout):
    for batch in range(files):
        rows = pw.simulate.tank_totals(PLAYERS_A_FILE, 400, batch=batch).rows
        rows = rows.with_columns(last_battle_time=1_700_000_000 + pl.col("damage_dealt"))
        if layout == "accounts in any order":
            rows = rows.with_columns(pl.col("account_id") * 7919 % 400_000_009)
        elif layout == "two snapshots each":
            rows = rows.with_columns(pl.col("account_id") - batch % 2 * PLAYERS_A_FILE)
            rows = rows.with_columns(tank_id=pl.int_range(pl.len()) % 400)
        rows.write_parquet(folder / f"{batch}.parquet")
    return rows.height * files


def blitz(files):
    tanks = {
        "data": {
            each: {"tank_id": each, "name": f"Tank {each}", "tier": each % 9 + 1, "type": "heavyTank"}
            for each in range(6400)
        }
    }
    plain = pw.simulate.tank_totals(1).profile
    for layout in ("accounts in order", "accounts in any order", "two snapshots each"):
        with TemporaryDirectory() as name:
            folder = Path(name)
            rows = write_careers(folder, files, layout)
            times = best_times(
                {
                    "read": lambda folder=folder: [pl.read_parquet(file).height for file in folder.iterdir()],
                    "plain profile": lambda folder=folder: pw.fit(folder, profile=plain),
                    "blitz": lambda folder=folder: pw.fit(folder),
                    "with a tank list": lambda folder=folder: pw.fit(pw.read(folder, tanks)),
                }
            )
        ratios = ", ".join(f"{job} {seconds / times['read']:.1f}x" for job, seconds in list(times.items())[1:])
        report(f"Fit {rows:,} rows, {layout}", f"{ratios} of reading ({times['read']:.2f} s)")


def main(files=10):
    riot()
    pasted_figures()
    blitz(files)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
