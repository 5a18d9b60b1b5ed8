"""WSS by player as an analyst would write it in Polars: no checks, fallback cohorts, intervals or repeats."""

import sys
from pathlib import Path

import polars as pl

c = pl.col
MINUTES = c("gamelength") / 60
WNBA = ("points", "rebounds", "assists", "steals", "blocks", "turnovers", "fouls")
AFL = (
    *("kicks", "marks", "handballs", "goals", "behinds", "hit_outs", "tackles", "rebound_50s", "inside_50s"),
    *("clearances", "clangers", "free_kicks_for", "free_kicks_against", "contested_possessions", "one_percenters"),
)
COLUMNS = {
    "oracle": {"player": "playerid", "name": "playername", "outcome": "result", "game": "gameid", "team": "teamname"}
    | {"date": "date", "league": "league", "period": "patch", "side": "side", "cohort": ["position", "champion"]},
    "wnba": {"player": "athlete_id", "name": "athlete_display_name", "outcome": "team_winner", "game": "game_id"}
    | {"team": "team_id", "date": "game_date", "cohort": ["athlete_position_abbreviation"]},
    "afl": {key: key for key in ("player", "outcome", "game", "team", "date")} | {"cohort": []},
}
STATS = {
    "oracle": {
        **{name: c(name) for name in ("golddiffat15", "xpdiffat15", "csdiffat15", "damageshare")},
        **{name: c(name) / MINUTES for name in ("damagetochampions", "total cs", "totalgold", "visionscore")},
        **{name: c(name) / MINUTES for name in ("kills", "deaths", "assists")},
        "participation": (c("kills") + c("assists")) / c("teamkills").clip(1),
        "damage_per_gold": c("damagetochampions") / c("totalgold"),
    },
    "wnba": {name: c(name) for name in WNBA},
    "afl": {name: c(name) for name in AFL},
}
KEEP = {"oracle": c("position") != "team", "wnba": c("minutes") > 0, "afl": pl.lit(True)}


def profile_text(layout):
    """The profile that reads the same columns."""
    keep = 'keep = "minutes > 0"\n' if layout == "wnba" else ""
    columns = "".join(f"{key} = {value!r}\n" for key, value in COLUMNS[layout].items())
    return f"{keep}[columns]\n{columns}[stats]\n" + "".join(f"{name} = {name!r}\n" for name in STATS[layout])


def leaderboard(layout, path):
    named, stats, path = COLUMNS[layout], STATS[layout], Path(path)
    about = [name for key, name in named.items() if key != "cohort"] + named["cohort"]
    numbers = {name for value in (*stats.values(), KEEP[layout]) for name in value.meta.root_names()} - set(about)
    if path.is_dir():
        types = dict.fromkeys(numbers, pl.Float64)
        scans = [pl.scan_csv(file, infer_schema=False, schema_overrides=types) for file in sorted(path.iterdir())]
        rows = pl.concat(scan.select(*about, *numbers) for scan in scans)
        won = c(named["outcome"]).str.to_lowercase().is_in(["1", "true"])
    else:
        rows, won = pl.scan_parquet(path).select(*about, *numbers), c(named["outcome"])
    cohort = named["cohort"] or ["everyone"]
    rows = rows.filter(KEEP[layout]).with_columns(won=won.cast(pl.Float64), everyone=0, **stats).collect().lazy()
    figures = {"mean": lambda name: c(name).mean(), "sd": lambda name: c(name).std(), "r": lambda n: pl.corr(n, "won")}
    fitted = rows.group_by(cohort).agg(of(name).alias(f"{key} {name}") for key, of in figures.items() for name in stats)
    parts = ((c(f"r {name}") * (c(name) - c(f"mean {name}")) / c(f"sd {name}")).fill_nan(0) for name in stats)
    scored = rows.join(fitted, on=cohort).with_columns(z=pl.sum_horizontal(parts))
    scored = scored.with_columns(score=100 * c("z") / c("z").std().over(cohort))
    shown = [c(named[key]).last() for key in ("name", "team") if key in named]
    return scored.group_by(named["player"]).agg(*shown, pl.len(), c("score").mean()).sort("score").collect()


if __name__ == "__main__":
    leaderboard(*sys.argv[1:]).write_csv(sys.stdout.buffer)
