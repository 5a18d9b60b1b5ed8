"""Reading files, beside a bare Polars read of the same columns. The data is simulated unless it says otherwise."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

import pullweight as pw
from benchmarks.harness import best_times, real, report
from benchmarks.plain_wss import AFL, WNBA
from benchmarks.real_files import split_by_league_and_year
from pullweight.files.inputs import all_partitions
from pullweight.files.paths import open_inputs
from pullweight.table import ColumnRequest
from pullweight.table.partitions import in_threads

ROWS = 2_000_000
STATS = [f"stat_{number}" for number in range(10)]
KINDS = {"player": "text", "role": "text", "win": "outcome"} | dict.fromkeys(STATS, "number")
ORACLE_KINDS = (
    dict.fromkeys(["gameid", "league", "side", "position", "playername", "playerid", "teamname", "champion"], "text")
    | dict.fromkeys(["gamelength", "kills", "deaths", "assists", "damagetochampions", "totalgold", "cspm"], "number")
    | {"date": "date", "result": "outcome"}
)


def box_scores(rows):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "player": random.integers(10**6, 10**7, rows),
            "role": pl.Series(["top", "jungle", "mid", "bot", "support"]).gather(random.integers(0, 5, rows)),
            "win": random.integers(0, 2, rows),
            **{stat: random.integers(0, 3000, rows) for stat in STATS[:6]},
            **{stat: random.gamma(2, 2, rows).round(3) for stat in STATS[6:]},
        }
    )


def read(source, kinds):
    partitions = all_partitions(
        open_inputs(source), {column: ColumnRequest(column, kind) for column, kind in kinds.items()}
    )
    return list(in_threads(lambda partition: partition(), partitions))


def compare(job, ours, bare, target=None):
    times = best_times({"pullweight": ours, "polars": bare}, repeats=5)
    ratio = times["pullweight"] / times["polars"]
    result = f"{ratio:.2f}x the time ({times['pullweight']:.3g} s, Polars {times['polars']:.3g} s)"
    report(job, result, target and f"at most {target}x", target and ratio <= target)


def clean_files(folder, frame):
    path, small, packed = folder / "clean.csv", folder / "tenth.csv", folder / "clean.csv.gz"
    frame.write_csv(path)
    compare("CSV, 2M rows, all 13 columns", partial(read, path, KINDS), lambda: pl.read_csv(path), 1.5)
    profile = {
        "columns": {"player": "player", "outcome": "win", "cohort": "role"},
        "stats": dict(zip(STATS, STATS, strict=True)),
    }
    compare(
        "The same through pw.read, every row loaded",
        lambda: len(pw.read(path, profile=profile)),
        lambda: pl.read_csv(path),
        1.5,
    )
    few = dict(list(KINDS.items())[:6])
    compare(
        "CSV, 2M rows, 6 of 13 columns", partial(read, path, few), lambda: pl.read_csv(path, columns=list(few)), 1.5
    )

    frame.head(ROWS // 10).write_csv(small)
    compare("CSV, 200,000 rows", partial(read, small, KINDS), lambda: pl.read_csv(small), 1.5)
    times = best_times({"all": lambda: read(path, KINDS), "tenth": lambda: read(small, KINDS)}, repeats=5)
    growth = times["all"] / times["tenth"]
    report("CSV, ten times the rows", f"{growth:.1f}x the time", "at most 12x", growth <= 12)

    packed.write_bytes(igzip.compress(path.read_bytes()))
    compare("Gzipped CSV, 2M rows", partial(read, packed, KINDS), lambda: pl.read_csv(packed), 1.5)

    path = folder / "quoted.csv"
    frame.with_columns(player=pl.format("Last, First {}", "player"), win=pl.col("win") == 1).write_csv(path)
    compare("CSV, 2M rows, quoted names and true/false", partial(read, path, KINDS), lambda: pl.read_csv(path), 1.5)

    parquet = folder / "clean.parquet"
    for rows_per_group in (1_000, 122_880, 1_000_000, ROWS):
        frame.write_parquet(parquet, row_group_size=rows_per_group)
        compare(
            f"Parquet, 2M rows in groups of {rows_per_group:,}",
            partial(read, parquet, KINDS),
            lambda: pl.read_parquet(parquet),
        )


def small_inputs(folder, frame):
    for suffix, write, bare in (
        ("csv", pl.DataFrame.write_csv, pl.read_csv),
        ("parquet", pl.DataFrame.write_parquet, pl.read_parquet),
    ):
        (many := folder / suffix).mkdir()
        for number, part in enumerate(frame.head(100_000).iter_slices(100)):
            write(part, many / f"{number}.{suffix}")
        compare(
            f"1,000 {suffix} files of 100 rows",
            partial(read, many, KINDS),
            lambda bare=bare, many=many: bare(many / "*"),
        )

    game = frame.head(10)
    game.write_csv(folder / "game.csv")
    for name, source in {"frame": game, "list of dicts": game.to_dicts(), "CSV file": folder / "game.csv"}.items():
        seconds = best_times({name: lambda source=source: read(source, KINDS)}, repeats=20)[name]
        report(f"One game from a {name}", f"{seconds * 1e3:.2f} ms")


def beside_bare_read(job, source, kinds):
    paths = sorted(source.iterdir()) if source.is_dir() else [source]
    types = {column: pl.Float64 for column, kind in kinds.items() if kind == "number"}

    def bare():
        return [pl.read_csv(path, columns=list(kinds), infer_schema=False, schema_overrides=types) for path in paths]

    compare(job, partial(read, source, kinds), bare)


def real_files(scratch):
    if folder := real("lol/oracle"):
        beside_bare_read("Oracle's Elixir (real), one gzipped year", min(folder.iterdir()), ORACLE_KINDS)
        beside_bare_read("Oracle's Elixir (real), four gzipped years", folder, ORACLE_KINDS)
        split = split_by_league_and_year(folder, scratch / "split")
        beside_bare_read("The same in plain files by league and year", split, ORACLE_KINDS)
    if folder := real("wnba"):
        kinds = dict.fromkeys(["game_id", "athlete_id", "athlete_display_name", "team_id"], "text")
        kinds |= dict.fromkeys(WNBA, "number") | {"game_date": "date", "team_winner": "outcome"}
        beside_bare_read("WNBA (real), 11 gzipped years", folder, kinds)
    if folder := real("sports/afl"):
        kinds = {"team": "text"} | dict.fromkeys(AFL, "number")
        players = kinds | {"opponent": "text", "result": "outcome"}
        beside_bare_read("AFL (real), a file for each player", folder / "published" / "players", players)
        kinds |= {"player": "text", "game": "text", "date": "date", "outcome": "outcome"}
        pl.read_parquet(tidy := folder / "tidy.parquet").write_csv(scratch / "afl.csv")
        beside_bare_read("AFL (real), one CSV file", scratch / "afl.csv", kinds)
        compare("AFL (real), Parquet", partial(read, tidy, kinds), lambda: pl.read_parquet(tidy, columns=list(kinds)))


def main():
    frame = box_scores(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        clean_files(Path(folder), frame)
        small_inputs(Path(folder), frame)
        real_files(Path(folder))


if __name__ == "__main__":
    main()
