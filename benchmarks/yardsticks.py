"""Every method on every set of real games, with the profiles that `init` writes, unedited.

Name some parts to run only those: agreement, carry-over, calibration, speed, leaders.
"""

import logging
import sys
from functools import cache

import numpy as np
import polars as pl

import pullweight as pw
from benchmarks.harness import best_times, real, report
from pullweight.evaluation.carry_over import seasons
from pullweight.evaluation.dataset import dataset_of
from pullweight.methods import METHODS, method_class

YARDSTICKS = ("afl", "fpl", "dota", "valorant", "apifootball", "rocketleague", "cartola")
"""None is unseen: Impact was designed on the first three, and changed once after a look at the others."""
PATHS = {name: f"sports/{name}/tidy.parquet" for name in (*YARDSTICKS, "beachvolley")}
PATHS |= {"wnba": "wnba", "cod": "cod", "League": "lol/oracle", "League 2023": "lol/oracle"}
FEWEST_GAMES = 15


@cache
def table_of(name):
    path = real(PATHS[name])
    if name.startswith("League"):
        return pw.read(sorted(path.glob("2023*")) if name.endswith("2023") else path)
    return pw.read(path, profile=pw.guess_profile(path))


def methods_for(table):
    return [name for name in METHODS if not method_class(name).unsuited(table.profile.for_method(name))]


def listing(figures, places=2):
    return "  ".join(f"{name} {value:.{places}f}" for name, value in figures.items())


def agreement_of(name):
    """Spearman's correlation of players' mean scores with their means of the published measure."""
    table, keys = table_of(name), pl.col("player", "game").cast(pl.String).str.to_lowercase()
    measure = pl.read_parquet(real(f"sports/{name}/yardstick.parquet")).with_columns(keys).unique(["player", "game"])
    found = {}
    for method in methods_for(table):
        rows = pw.fit(table, method).score(table, "row").with_columns(keys).join(measure, on=["player", "game"])
        rows = rows.drop_nulls(["score", "yardstick"])
        players = rows.group_by("player").agg(pl.col("score", "yardstick").mean(), pl.len())
        regulars = players.filter(pl.col("len") >= FEWEST_GAMES)
        found[method] = regulars.select(pl.corr("score", "yardstick", method="spearman")).item()
    return found


def agreement():
    found = {name: agreement_of(name) for name in YARDSTICKS}
    for name, each in found.items():
        near = each["impact"] >= max(each["wss"], each["sheep"]) - 0.05
        report(f"agreement: {name}", listing(each), "within 0.05 of WSS and Sheep", near)
    mean = {method: np.mean([each[method] for each in found.values()]) for method in found[YARDSTICKS[0]]}
    met = mean["impact"] >= max(0.70, mean["wss"] + 0.08) and mean["impact"] > mean["sheep"]
    report("agreement: mean", listing(mean, 3), "0.70, WSS + 0.08, above Sheep", met)


def carry_over():
    for name, times in {"League 2023": 1.2, "wnba": 1.2, "afl": 1, "fpl": 1}.items():
        table = table_of(name)
        figures = pw.evaluate(table, methods_for(table)).figures.filter(measure="carry_over")
        gains = dict(figures.select("method", "value").rows())
        ratio = gains["impact"] / gains["win_rate"]
        report(f"carry-over: {name}", f"{ratio:.2f}x ({listing(gains, 3)})", f"{times}x win rate", ratio >= times)


def calibration_of(table):
    """The slope of results on line-ups' leads in last season's `adjusted`, by a fit to the earlier seasons."""
    two_teams = table.frame.filter(pl.col("team").n_unique().over("game") == 2)
    dataset = dataset_of(pw.Table.of(table.profile, two_teams), None)
    rows, season = dataset.frame, seasons(dataset)
    first_later, games = (season.max() + 1) // 2, []
    model = pw.fit(pw.Table.of(table.profile, rows.filter((season >= 0) & (season < first_later))), "impact")
    for later in range(first_later, season.max() + 1):
        board = model.score(pw.Table.of(table.profile, rows.filter(season == later - 1)))
        known = (
            pl.col("player").cast(pl.String).replace_strict(*board["player", "adjusted"], default=model.population.mean)
        )
        teams = rows.filter(season == later).group_by("game", "team").agg(pl.col("outcome").mean(), lead=known.sum())
        games.append(teams.with_columns(lead=(2 * pl.col("lead") - pl.col("lead").sum().over("game")) / 100))
    lead, outcome = pl.concat(games).drop_nulls("outcome").select("lead", "outcome").to_numpy().T
    # Each game stands twice, and the games of a team are not independent, so the margin is the least that it can be.
    return lead @ (outcome - 0.5) / (lead @ lead), 1.96 * outcome.std() * np.sqrt(2 / (lead @ lead))


def calibration():
    for name in PATHS:
        slope, margin = calibration_of(table_of(name))
        report(f"calibration: {name}", f"{slope:.2f} ± {margin:.2f}", "0.8 to 1.2", 0.8 <= slope <= 1.2)


def speed():
    for name in PATHS:
        table = table_of(name)
        times = best_times({method: lambda m=method, t=table: pw.fit(t, m) for method in ("impact", "sheep")}, 5)
        report(f"fit: {name}", f"{listing(times, 3)} s", "no longer than Sheep", times["impact"] <= times["sheep"])
    tables = {games: pw.read(pw.simulate.league(teams=games // 100, games=games).rows) for games in (10_000, 100_000)}
    times = best_times({games: lambda t=table: pw.fit(t, "impact") for games, table in tables.items()}, 5)
    report("fit: ten times the simulated games", f"{times[100_000] / times[10_000]:.1f}x the time", "about 10x")


def leaders():
    for name in PATHS:
        board = pw.fit(table_of(name), "impact").score(table_of(name))
        if "league" in board:
            board = board.filter(pl.col("games").sum().over("league").rank("dense", descending=True) == 1)
        report(f"top ten: {name}", ", ".join(board["name"].head(10)))
    table = table_of("wnba")
    board = pw.fit(table, "impact").score(
        pw.Table.of(table.profile, table.frame.filter(pl.col("date").dt.year() == 2024))
    )
    report("WNBA 2024: first", board["name"][0], "A'ja Wilson", board["name"][0] == "A'ja Wilson")
    place = board.filter(role="G")["name"].to_list().index("Caitlin Clark") + 1
    report("WNBA 2024: Caitlin Clark among guards", place, "top ten", place <= 10)


PARTS = {
    "agreement": agreement,
    "carry-over": carry_over,
    "calibration": calibration,
    "speed": speed,
    "leaders": leaders,
}

if __name__ == "__main__" and all(map(real, PATHS.values())):
    logging.disable(logging.INFO)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
