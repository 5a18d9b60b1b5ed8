"""Small jobs: one game or player with a loaded model, whole commands, and the first run on a machine."""

import os
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

import pullweight as pw
from benchmarks.engine import totals
from benchmarks.harness import COMMAND, best_process_times, report, run_process


def in_process(job, model, rows, per):
    times = []
    for _ in range(40):
        started = time.perf_counter()
        model.score(rows, per)
        times.append(1000 * (time.perf_counter() - started))
    report(job, f"{median(times):.2f} ms (first call {times[0]:.1f} ms)", "5 ms", median(times) < 5)


def beside_import(job, arguments, target):
    commands = {"ours": [*COMMAND, *arguments], "import": [sys.executable, "-c", "import polars, numpy"]}
    times = best_process_times(commands, 8)
    ratio = times["ours"] / times["import"]
    report(job, f"{ratio:.2f}x importing Polars and NumPy ({times['ours']:.2f} s)", f"{target}x", ratio <= target)


def first_run(job, arguments):
    with TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        first, later = (run_process([*COMMAND, *arguments], environment)[0] for _ in range(2))
    report(f"First run of {job}", f"{first - later:.1f} s more than the next", "15 s", first - later <= 15)


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / "model.json"
        games = pw.simulate.league(games=3000).rows
        games.write_csv(folder / "league.csv")
        games.head(10).write_csv(folder / "game.csv")
        for method in ("wss", "kitscore", "sheep"):
            pw.fit(games, method).save(path)
            in_process(f"Score one game, {method}", pw.load(path), games.head(10), "row")
            # The Sheep score needs the opponents' rows, so there the player is chosen from a table of whole games.
            own = pw.read(games).filter({"player_id": 1}) if method == "sheep" else games.filter(player_id=1)
            in_process(f"Score one player's 600 games, {method}", pw.load(path), own, "player")
            beside_import(f"Command: one game, {method}", ["score", folder / "game.csv", "--model", path], 3)

        for tanks in (50_000, 1_000):
            rows, profile = totals(60 * tanks, tanks, stats=15)
            player = rows.filter(pl.col("account_id") == rows["account_id"][0])
            player.write_csv(folder / "player.csv")
            for method in ("wss", "kitscore"):
                pw.fit(rows, method, profile=profile).save(path)
                in_process(f"Score one player, {method}, {tanks:,} cohorts", pw.load(path), player, "player")
                if tanks == 1_000:
                    arguments = ["score", folder / "player.csv", "--model", path]
                    beside_import(f"Command: one player, {method}, 1,000 cohorts, 15 stats", arguments, 3)
        beside_import("Command: --help", ["--help"], 1)

        first_run("demo", ["demo"])
        first_run("score --method sheep", ["score", folder / "league.csv", "--method", "sheep"])
        first_run("rate", ["rate", folder / "league.csv"])


if __name__ == "__main__":
    main()
