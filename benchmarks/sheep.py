"""The Sheep score on four years of professional games: its fits beside scipy.stats, drift removal, and scoring."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import structs
from scipy import stats

import pullweight as pw
from benchmarks.harness import best_times, real, report, report_speedup
from pullweight.methods.sheep.fitting import fit_in_batches
from pullweight.methods.sheep.samples import CohortRows

FAMILIES = (stats.norm, stats.gamma, stats.lognorm, stats.beta, stats.burr)
STANDINGS = pl.col("^.*_standing$")


def scipy_distance(sample):
    """Fit each family with SciPy and keep the nearest to the histogram. Returns its KS distance."""
    standard = (sample - sample.mean()) / sample.std()
    heights, edges = np.histogram(standard, 100, density=True)
    fits = []
    with warnings.catch_warnings(action="ignore"):
        for family in FAMILIES:
            try:
                parameters = family.fit(standard)
            except stats.FitError:
                continue
            error = np.sum((family.pdf((edges[1:] + edges[:-1]) / 2, *parameters) - heights) ** 2)
            fits.append((np.nan_to_num(error, nan=np.inf), family, parameters))
        _, family, parameters = min(fits, key=lambda fit: fit[0])
        return stats.kstest(standard, family.cdf, parameters, method="asymp").statistic


def against_scipy(table, subset=600):
    sampler = CohortRows(table.profile, table.frame)
    samples = [each.values for stat in table.profile.stats for each in sampler.samples(stat) if each.grading is None]
    chosen = np.random.default_rng(0).permutation(len(samples))[:subset]
    ours = fit_in_batches(samples).distances[chosen]
    cores = pl.thread_pool_size()
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        list(pool.map(scipy_distance, samples[: 8 * cores]))  # start the workers off the clock
        started = time.perf_counter()
        theirs = np.array(list(pool.map(scipy_distance, [samples[each] for each in chosen], chunksize=4)))
        scaled = (time.perf_counter() - started) * len(samples) / len(chosen)
    times = best_times({"pullweight": lambda: fit_in_batches(samples)})
    report_speedup(f"Fit {len(samples):,} samples (SciPy scaled from {len(chosen):,})", times | {"SciPy": scaled}, 200)
    whole = best_times({"pullweight": lambda: pw.fit(table, "sheep")})
    report_speedup("All of pw.fit, against SciPy's fits alone", whole | {"SciPy": scaled})
    large = np.array([len(samples[each]) >= 100 for each in chosen])
    for label, group, target in (("100 rows or more", large, 0.99), ("under 100 rows", ~large, 0.9)):
        share = np.mean(ours[group] <= theirs[group] + 0.01)
        report(f"KS within 0.01 of SciPy's, {label}", f"{share:.1%} of {group.sum()}", f"{target:.0%}", share >= target)


def mean_grades(model, rows):
    means = model.score(pw.Table.of(model.profile, rows), per="row", parts=True).select(STANDINGS.mean())
    return means.to_numpy()[0]


def half_years(table, model):
    halves = table.frame.with_columns(half=pl.col("date").dt.truncate("6mo")).partition_by("half")
    worst = np.nanmax(np.abs([mean_grades(model, rows) - 5 for rows in halves]))
    report("Mean grade in a half-year, furthest from 5", f"{worst:.3f}", "0.2", worst <= 0.2)


def next_patches(table, model, count=12):
    """Grade each of the last patches by a model of the games before its first."""
    rows, profile = table.frame, table.profile
    without_periods = structs.replace(profile, columns=structs.replace(profile.columns, period=None))
    misses = []
    for patch in model.baseline.labels["periods"][-count:]:
        unseen = rows.filter(period=patch)
        earlier = rows.filter(pl.col("date") < unseen["date"].min())
        tables = pw.Table.of(profile, earlier), pw.Table.of(without_periods, earlier.drop("period"))
        misses.append([np.nanmean(np.abs(mean_grades(pw.fit(each, "sheep"), unseen) - 5)) for each in tables])
    (ours, plain), nearer = np.mean(misses, axis=0), sum(ours < plain for ours, plain in misses)
    result = f"{ours:.3f}, against {plain:.3f} with the drift left in; nearer in {nearer} of {len(misses)} patches"
    report("Mean grade in the next patch, distance from 5", result, "nearer", ours < plain)


def buffs(table, trials=200):
    """Simulate a patch from recent real games: 600 as they were, and 50 of one champion with 15% more damage.

    Four of those 50 are then given a further 30%, as a player who improved.
    """
    damage = pl.col("stat:damage_per_minute")
    stat = {"damage_per_minute": table.profile.stats["damage_per_minute"]}
    section = table.profile.sections["sheep"] | {"weights": {}, "directions": {}, "skip_if_mostly_zero": []}
    profile = structs.replace(table.profile, stats=stat, min_stats=1, sections={"sheep": section})
    recent = table.frame.filter(pl.col("date").dt.year() == 2023).sort("date", "game", "player")
    champions = recent.filter(pl.len().over("cohort:0", "cohort:1") >= 300).partition_by("cohort:0", "cohort:1")
    patch = {"period": pl.lit("new"), "date": pl.lit(recent["date"].max()).dt.offset_by("14d")}
    means, gains = [], []
    for trial in range(trials):
        games = champions[trial % len(champions)].tail(300)
        history = recent.filter(role=games["role"][0])
        others = history.filter(pl.col("cohort:1") != games["cohort:1"][0]).tail(2000).sample(600, seed=trial)
        history = pl.concat([history, others.with_columns(**patch)])
        new = games.sample(50, seed=trial, shuffle=True).with_columns(damage * 1.15, **patch)
        better = new.with_columns(damage * pl.when(pl.int_range(50) < 4).then(1.3).otherwise(1))
        model, refitted = (pw.fit(pw.Table.of(profile, pl.concat([history, each])), "sheep") for each in (new, better))
        means.append(mean_grades(model, new))
        gains.append([mean_grades(each, better[:4]) - mean_grades(model, new[:4]) for each in (refitted, model)])
    mean, kept = np.mean(means), np.divide(*np.mean(gains, axis=0))[0]
    report("Mean damage grade after a 15% buff and 50 games", f"{mean:.2f}", "within 0.4 of 5", abs(mean - 5) <= 0.4)
    report("Share of a real gain that a player keeps", f"{kept:.0%}", "most", kept > 0.5)


def one_game(folder, model):
    rows = pl.read_csv(next(folder.glob("2023*")), infer_schema=False, n_rows=12)
    with tempfile.TemporaryDirectory() as scratch:
        saved, game = Path(scratch, "model.json"), Path(scratch, "game.csv")
        model.save(saved)
        rows.write_csv(game)
        report("Model file", f"{saved.stat().st_size / 1e6:.1f} MB")
        loaded, table = pw.load(saved), pw.read(game)
        seconds = best_times({"row": lambda: loaded.score(table, per="row")}, 20)["row"]
        report("Score one game with a loaded model", f"{1000 * seconds:.1f} ms", "5 ms", seconds < 0.005)

        def python(*arguments, **environment):
            command = [sys.executable, *arguments]
            return lambda: subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)

        score = python("-m", "pullweight", "score", game, "--model", saved)
        times = best_times({"score": score, "imports": python("-c", "import polars, numpy")}, 10)
        ratio = times["score"] / times["imports"]
        report("The same from the command line, against bare imports", f"{ratio:.1f}x", "at most 3x", ratio <= 3)

        fit = python("-c", "import pullweight as pw; pw.fit(pw.simulate.league().rows, 'sheep', profile='lol')",
                     NUMBA_CACHE_DIR=scratch)  # fmt: skip
        times = best_times({"first": fit, "later": fit}, 1)
        extra = times["first"] - times["later"]
        report("Compiling, on the first fit", f"{extra:.1f} s", "15 s", extra <= 15)


def main():
    if folder := real("lol/oracle"):
        table = pw.read(folder)
        model = pw.fit(table, "sheep")
        against_scipy(table)
        one_game(folder, model)
        half_years(table, model)
        next_patches(table, model)
        buffs(table)


if __name__ == "__main__":
    main()
