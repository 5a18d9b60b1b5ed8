"""Learns the ratings in `lol`'s [leagues], and checks such a prior on a year that it was not learned from."""

import numpy as np
import polars as pl
from msgspec.structs import replace

import pullweight as pw
from benchmarks.harness import real, report
from pullweight.profile.leagues import League
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS
from pullweight.rating.passes import rated
from pullweight.rating.pool import Pool
from pullweight.rating.schedule import schedule_of
from pullweight.rating.tuning import tune
from pullweight.table import Table

FEEDERS = {
    "LEC": ["LFL", "PRM", "LVP SL", "UL", "NLC", "PGN", "EBL", "GLL", "HM", "LPLOL", "ESLOL"],
    "LCK": ["LCKC", "LAS", "CK"],
    "LCS": ["LCSA", "UPL"],
    "CBLOL": ["CBLOLA", "BRCC"],
    "LLA": ["DDH", "LMF", "LHE", "LRN", "LRS"],
    "LJL": ["LJLA"],
    "TCL": ["TAL"],
}
_FIRST_TIER = ["LCK", "LEC", "LCS", "PCS", "VCS", "CBLOL", "LLA", "LJL", "LCO"]
YEAR = pl.col("date").dt.year()
_FEWEST_ROWS = 300
_ROUNDS = 12
_LATE_DAYS = 100


def learned(table):
    """Each league's mean rating. The games are rated again and again, each time from the levels that they ended at."""
    rows, cups = schedule_of(table), {name: "cup" for name, each in table.profile.leagues.items() if each == "cup"}
    profile = replace(table.profile, leagues=cups)
    settings = tune(rows, profile)
    evidence = settings.standards.evidence(rows, profile)
    steady = replace(settings, dynamics=settings.dynamics | {"league_drift": 1e-6}).parameters
    for _ in range(_ROUNDS):
        pool, fixtures = Pool().entering(rows, profile, settings.sides)
        fixtures.stated_variance[fixtures.stated] = 1
        _, trace = rated(fixtures, evidence, steady, pool)
        home = fixtures.home.repeat(np.diff(fixtures.starts))
        seasons = (
            rows.select(YEAR, home=home, skill=trace["skill"], day=pl.col("date").dt.epoch("d"))
            .filter(fixtures.league_since[home] < np.inf)
            .group_by("home", "date")
            .agg(pl.col("skill").mean(), pl.col("day").min(), pl.len())
            .filter(pl.col("len") > _FEWEST_ROWS)
        )
        # The scale drifts from year to year, and leagues come and go.
        homes, years = (np.unique(seasons[key]) for key in ("home", "date"))
        design = np.c_[seasons[["home"]].to_numpy() == homes, seasons[["date"]].to_numpy() == years[1:]]
        means = np.linalg.lstsq(design.astype(float), seasons["skill"].to_numpy())[0][: len(homes)]
        # A league that begins later takes in rated players, so its level alone says little.
        first = seasons.group_by("home").agg(pl.col("day").min()).sort("home")["day"].to_numpy()
        late, levels = first > first.min() + _LATE_DAYS, pool.leagues["level"][homes]
        levels = np.where(late, means + (levels - means)[~late].mean(), levels)
        names = [pool.league_ids[each] for each in homes]
        starts = {name: League(1, POINTS_PER_LOG_ODDS * level) for name, level in zip(names, levels, strict=True)}
        profile = replace(profile, leagues=cups | starts)
    # A league that is new in the last year meets the others only at its end, so it is taken as it stands then.
    years = seasons.group_by("home").agg(new=pl.min("date") == years[-1], on=pl.max("date") == years[-1]).sort("home")
    new, ends = years["new"].to_numpy(), (pool.leagues["level"] + pool.leagues["mean_offset"])[homes]
    means = np.where(new, ends + (means - ends)[years["on"].to_numpy() & ~new].mean(), means)
    return dict(zip(names, 1500 + POINTS_PER_LOG_ODDS * (means - means.mean()), strict=True))


def promoted(table):
    """The rows of players' first 20 games in a first tier after 10 elsewhere, with the `surprise` in each result."""
    games = pw.rate(table).games().select("game", "team", "win_probability")
    up = pl.col("league").is_in(_FIRST_TIER)
    return (
        table.frame.select(pl.col("player", "game", "team", "league").cast(pl.String), "date", "outcome")
        .filter(~pl.col("league").is_in(["WLDs", "MSI"]))
        .sort("date")
        .filter(up, up.cum_sum().over("player") <= 20, (up.cum_sum() == 0).sum().over("player") >= 10)
        .join(games, on=["game", "team"])
        .with_columns(surprise=pl.col("outcome") - pl.col("win_probability"))
    )


def report_promoted(label, rows):
    # A team's results go together, and so do those of the players who came up with it.
    teams = rows.group_by("team", YEAR).agg(pl.sum("surprise"))["surprise"]
    excess, reach = teams.sum() / rows.height, 1.96 * np.sqrt((teams**2).sum()) / rows.height
    figures = f"{excess:+.1%} ± {reach:.1%}"
    report(f"{label}: {rows['player'].n_unique()} promoted players' wins", figures, "3%", abs(excess) <= 0.03)


def check(label, table):
    ratings = dict(pw.rate(table).leagues().select("league", "rating").rows())
    pairs = [(top, feeder) for top, feeders in FEEDERS.items() for feeder in feeders if {top, feeder} <= ratings.keys()]
    gap, top, feeder = min((ratings[top] - ratings[feeder], top, feeder) for top, feeder in pairs)
    report(f"{label}: least lead over a feeder", f"{gap:.0f} ({top} over {feeder})", "100", gap >= 100)
    report_promoted(label, rows := promoted(table))
    return rows


def as_known_in(table, year):
    """The table with a prior learned only from the games up to a year. Leagues that they lack keep just their tier."""
    ratings = learned(Table.of(table.profile, table.frame.filter(year >= YEAR)))
    leagues = {
        name: each if each == "cup" else League(each.tier, ratings.get(name))
        for name, each in table.profile.leagues.items()
    }
    return Table.of(replace(table.profile, leagues=leagues), table.frame)


def main():
    if path := real("lol/oracle"):
        table = pw.read(path)
        for name, rating in sorted(learned(table).items(), key=lambda each: -each[1]):
            print(f"{name} {round(rating, -1):.0f}", end="; ")
        print()
        years = [
            Table.of(table.profile, each)
            for each in table.frame.sort("date").with_columns(year=YEAR).partition_by("year")
        ]
        report_promoted("each year alone", pl.concat(check(f"{each.frame['year'][0]} alone", each) for each in years))
        earlier = as_known_in(table, 2022)
        check("2023 alone, prior of 2020-22", Table.of(earlier.profile, table.frame.filter(YEAR == 2023)))
        check("all years, prior of 2020-22", earlier)


if __name__ == "__main__":
    main()
