"""The results in docs/evidence.md, how often the intervals hold, and what an evaluation costs."""

import time

import numpy as np
import polars as pl

import pullweight as pw
from benchmarks.harness import real, report
from pullweight.evaluation import MEASURES, title
from pullweight.evaluation.measures import contenders
from tests.seasons import seasons, seasons_profile

SEEDS = 200
LEAGUES = (
    {"teams": 10, "spirit": 0.5, "skill": 0.3, "roles": [1] * 5},
    {"teams": 30, "spirit": 0.3, "skill": 0.5, "draft": True},
    {"teams": 12, "skill": 0, "draft": True},
)


def summed(table):
    """Real totals: League rows added up by player and champion."""
    stats = list(table.profile.stats)
    totals = table.frame.sort("date", "game").group_by("player", "role", champion="cohort:1")
    totals = totals.agg(
        pl.col("team").last(),
        pl.col("games", "outcome").sum(),
        *((pl.col(f"stat:{stat}").mean() * pl.len()).alias(stat) for stat in stats),
    )
    columns = {key: key for key in ("player", "outcome", "games", "team", "role")} | {"cohort": ["role", "champion"]}
    return pw.read(totals, profile={"columns": columns, "stats": {stat: stat for stat in stats}})


def results(label, table):
    started = time.perf_counter()
    evaluation = pw.evaluate(table)
    print(f"\n{label}: {time.perf_counter() - started:.1f} s\n")
    methods = [each for each in contenders() if each in evaluation.figures["method"]]
    print("| |", " | ".join(map(title, methods)), "|\n" + "|---" * (len(methods) + 1) + "|")
    for (name,), figures in evaluation.figures.group_by("measure", maintain_order=True):
        cells = dict.fromkeys(methods, "")
        for method, *numbers in figures["method", "value", "low", "high"].rows():
            value, low, high = ("none" if n is None else f"{n:z,.{MEASURES[name].decimals}f}" for n in numbers)
            cells[method] = value if numbers[1] == numbers[2] else f"{value} ({low} to {high})"
        print("|", " | ".join([MEASURES[name].title, *cells.values()]), "|")
    print("", *evaluation.notes, *evaluation.recommendation, "", sep="\n")


def coverage():
    """The truth is taken from a league of 3,000 teams."""
    for league in LEAGUES:

        def figures(league=league, **changes):
            return pw.evaluate(seasons(**league | changes), "wss", profile=seasons_profile("a"))

        truth = figures(teams=3000, seed=SEEDS).figures.select("measure", "method", truth="value")
        runs = [figures(seed=seed) for seed in range(SEEDS)]
        found = pl.concat(each.figures for each in runs).join(truth, on=["measure", "method"])
        found = found.filter(
            pl.col("measure").str.contains("reliability|wins|result|farming$"), pl.col("low") < pl.col("high")
        )
        covered = found.group_by("measure", "method").agg(pl.col("truth").is_between("low", "high").mean())["truth"]
        report(f"coverage, {league}", f"{covered.min():.0%} to {covered.max():.0%}", "95%")
        report("  share of runs that recommend a score", f"{np.mean([bool(each.recommended) for each in runs]):.0%}")


def main():
    if path := real("lol/oracle"):
        table = pw.read(path)
        results("League of Legends", table)
        results("League of Legends, summed", summed(table))
    for name in ("wnba", "cod", "r6"):
        if path := real(name):
            results(name, pw.read(path, profile=pw.guess_profile(path)))
    for tanks in (10, 40):
        blitz = pw.simulate.tank_totals(10_000, tanks_per_player=tanks)
        results(f"Simulated Blitz players with {tanks} tanks each", pw.read(blitz.rows, profile=blitz.profile))
    coverage()


if __name__ == "__main__":
    main()
