"""Whole commands on real files, against a plain Polars script that reads the same columns and takes WSS by player."""

import sys
import tempfile
from pathlib import Path

import polars as pl

import pullweight as pw
from benchmarks import plain_wss
from benchmarks.harness import COMMAND, best_process_times, best_times, real, report


def split_by_league_and_year(folder, into):
    into.mkdir()
    for file in sorted(folder.iterdir()):
        for (league,), rows in pl.read_csv(file, infer_schema=False).partition_by("league", as_dict=True).items():
            rows.write_csv(into / f"{file.name[:4]} {league}.csv")
    return into


def inputs(scratch):
    """The label, the plain script's name for the layout, the path, and the profile."""
    if oracle := real("lol/oracle"):
        yield "Oracle's Elixir, 4 gzipped years", "oracle", oracle, None
        split = split_by_league_and_year(oracle, scratch / "split")
        yield f"The same in {len(list(split.iterdir()))} plain files", "oracle", split, None
    for label, layout, path in (("WNBA, 11 gzipped years", "wnba", "wnba"), ("AFL", "afl", "sports/afl/tidy.parquet")):
        if found := real(path):
            (scratch / f"{layout}.toml").write_text(plain_wss.profile_text(layout))
            yield label, layout, found, scratch / f"{layout}.toml"


def main(jobs):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for label, layout, path, profile in inputs(scratch):
            given = [path, *(["--profile", profile] if profile else [])]
            commands = {
                "script": [sys.executable, plain_wss.__file__, layout, path],
                "score": [*COMMAND, "score", *given, "--method", "wss"],
                "sheep": [*COMMAND, "score", *given, "--method", "sheep"],
                "rate": [*COMMAND, "rate", *given],
                "evaluate": [*COMMAND, "evaluate", *given],
                "xlsx": [*COMMAND, "score", *given, "--method", "wss", "--per", "row", "-o", scratch / "rows.xlsx"],
            }
            times = best_process_times({name: commands[name] for name in ("script", *(jobs or list(commands)[1:]))})
            for name in list(times)[1:]:
                report(
                    f"{label}: {name}", f"{times[name]:.2f} s, {times[name] / times['script']:.2f}x the script's time"
                )

            def score(path=path, profile=profile):
                table = pw.read(path, profile=profile)
                return pw.fit(table, "wss").score(table)

            warm = best_times({"score": score, "script": lambda at=layout, path=path: plain_wss.leaderboard(at, path)})
            report(f"{label}: warm", f"{warm['score']:.3f} s, {warm['score'] / warm['script']:.2f}x the script's time")


if __name__ == "__main__":
    main(sys.argv[1:])
