"""`init` and `check`, beside the cost of reading the same file."""

import tempfile
from pathlib import Path

import polars as pl

import pullweight as pw
from benchmarks.harness import best_times, real, report


def compare(label, path):
    profile = pw.guess_profile(path)
    files = sorted(path.glob("*.csv*")) if path.is_dir() else [path]
    times = best_times(
        {
            "Polars read": lambda: [pl.read_csv(file, infer_schema=False) for file in files],
            "init": lambda: pw.guess_profile(path),
            "check": lambda: pw.check(path, profile),
        }
    )
    report(f"init and check, {label}", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items()))


def main():
    for folder in ("wnba", "cod", "r6", "lol/golgg"):
        if path := real(folder):
            compare(folder, path)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "league.csv"
        for games in (30_000, 300_000):
            # Under other names, so that no built-in profile reads it.
            pw.simulate.league(teams=200, games=games).rows.rename({"win": "won", "minutes": "length"}).write_csv(path)
            compare(f"{10 * games:,} simulated rows", path)


if __name__ == "__main__":
    main()
