"""Series, seasons and styles against what really happened, and the cost of simulating a tournament."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import pullweight as pw
from benchmarks.harness import best_times, real, report
from benchmarks.rating import COD
from pullweight.rating.series import SeriesModel, head_to_heads, posterior_means, series_in
from pullweight.rating.styles import role_rows, styles_in

_KEYS = ("player", "name", "game", "team", "date", "outcome", "role")


def sport(name):
    """A table of the tidy rows of one of the sports, with every other number as a stat."""
    path = real(f"sports/{name}") / "tidy.parquet"
    schema = pl.read_parquet_schema(path)
    columns = {key: key for key in _KEYS if key in schema} | ({"duration": "minutes"} if "minutes" in schema else {})
    stats = {key: key for key, kind in schema.items() if kind.is_numeric() and key not in columns.values()}
    return pw.read(path, profile={"columns": columns, "stats": stats})


def series(label, table, tune_until):
    """Forecasts of the scores of later series that were played out, by our model and as independent games."""
    run = pw.rate(table, tune_until=tune_until)._run
    found = series_in(head_to_heads(run))
    ours = SeriesModel(*posterior_means(found.filter(pl.col("date") <= tune_until)), 0.0)
    results = pl.col("results").list
    later = found.filter(pl.col("date") > tune_until).with_columns(wins=results.sum(), games=results.len())
    # A series' format is not in the data. But whatever it is, the second game is played however the first went.
    log_odds, first, second = later.select("log_odds", first=results.get(0), second=results.get(1)).to_numpy().T
    print(f"{label}: {later.height:,} series; shared variance {ours.shared:.2f}, later lead {ours.later_lead:.2f}")
    report("  2-0 after two games, really", f"{np.mean(first == second):.1%} ± {0.98 / np.sqrt(later.height):.1%}")
    losses = {}
    for name, model in (("independent games", SeriesModel(0.0, 1.0, 0.0)), ("pullweight", ours)):
        two = model.scores(log_odds, np.zeros(later.height), 2)
        losses[name] = -np.log(np.choose((first + second).astype(int), [two[0, 2], two[1, 1], two[2, 0]]))
        report(f"  {name}", f"{1 - two[1, 1].mean():.1%}, log loss {losses[name].mean():.4f}")
        if label.startswith("League"):
            best_of_five(later, model)
    lead = losses["independent games"] - losses["pullweight"]
    report("  our lead in log loss", f"{lead.mean():.4f} ± {1.96 * lead.std() / np.sqrt(len(lead)):.4f}")


def best_of_five(later, model):
    """Only a best of five is won with three games."""
    fives = later.filter(pl.max_horizontal("wins", pl.col("games") - pl.col("wins")) == 3, pl.col("games") <= 5)
    log_odds, wins, games = fives.select("log_odds", "wins", "games").to_numpy().T
    scores = model.scores(np.abs(log_odds), np.zeros(fives.height), 5)
    wins = np.where(log_odds > 0, wins, games - wins)
    each = [f"{a}-{b} {p.mean():.1%} ({np.mean((wins == a) & (games == a + b)):.1%})" for (a, b), p in scores.items()]
    report(f"    {fives.height} best of five, favourite's score (really)", ", ".join(each))


def seasons(label, table, starts, ends):
    """From a third of the way through each season, the chances of finishing in the top quarter and the top half."""
    whole, forecasts = pw.rate(table).team_history(), []
    for start, end in zip(starts, ends, strict=True):
        games = whole.filter(pl.col("date").is_between(start, end))
        teams, until = games["team"].unique().sort().to_list(), games["date"][games.height // 3]
        rest = games.filter(pl.col("date") > until).unique("game", maintain_order=True)
        tops = [len(teams) // 4, len(teams) // 2]
        rules = {"format": "season", "teams": teams, "start": start, "top": tops}
        rules["fixtures"] = rest.select("team", "opponent").rows()
        odds = pw.rate(table, until=until).odds(rules, runs=5_000)
        final = games.group_by("team").agg(pl.col("outcome").sum())
        odds = odds.join(final, on="team").with_columns(best=pl.col("outcome").rank("min", descending=True).cast(int))
        for top in tops:
            # Teams that are level on the line share the places.
            share = ((top + 1 - pl.col("best")) / pl.len().over("best")).clip(0, 1)
            forecasts.append(odds.select(chance=f"top_{top}", happened=share))
    bands = pl.concat(forecasts).group_by(band=sum(pl.col("chance") > edge for edge in (0.1, 0.5, 0.9)))
    rows = bands.agg(pl.all().mean(), pl.len()).sort("chance").select("chance", "happened", "len").rows()
    report(label, "; ".join(f"said {chance:.1%}, was {happened:.1%} of {count}" for chance, happened, count in rows))


def styles(label, table):
    """From a player's later games, how highly their own earlier games rank among everyone's in the role."""
    ratings, places = pw.rate(table), []
    for role in ratings.players().get_column("role", default=pl.Series([None])).unique():
        rows = role_rows(ratings._run, role).filter(pl.len().over("player") >= 40)
        early = pl.int_range(pl.len()).over("player") < pl.len().over("player") // 2
        halves = styles_in(ratings._run, rows.with_columns(player=pl.format("{} {}", early, "player")))
        earlier = np.array([player.startswith("true") for player in halves.players])
        for later in np.flatnonzero(~earlier):
            alike, own = (
                halves.similarities(later),
                halves.players.index(halves.players[later].replace("false", "true")),
            )
            places.append((alike[earlier] > alike[own]).mean())
    report(label, f"own style in the nearest {np.median(places):.1%} (median of {len(places):,}; chance 50%)")


def speed(path):
    ratings = pw.rate(path)
    teams = ratings.teams()["team"][:16].to_list()
    jobs = {"read": lambda: pw.read(path).frame}
    for format in ("single elimination", "double elimination", "round robin"):
        jobs[format] = lambda format=format: ratings.odds({"format": format, "teams": teams, "best_of": 5})
    times = best_times(jobs, 5)
    for name, seconds in list(times.items())[1:]:
        ratio, target = seconds / times["read"], "elimination" in name
        result = f"{seconds:.3f} s, {ratio:.2f} of reading a season"
        report(f"100,000 runs of 16 teams, {name}", result, "1" * target, ratio <= 1 if target else None)


def main():
    if path := real("lol/oracle"):
        speed(next(path.glob("2023*")))
        table = pw.read(path)
        series("League of Legends, 2023", table, datetime(2022, 12, 31))
        styles("styles, League of Legends", table)
    if path := real("cod"):
        series("Call of Duty, from May 2019", pw.read(sorted(path.glob("*.gz")), profile=COD), datetime(2019, 5, 1))
    if real("sports"):
        for name in ("valorant", "dota", "rocketleague"):
            table = sport(name)
            series(f"{name}, later half", table, table.frame["date"].median())
        afl, years = sport("afl"), range(2016, 2025)
        starts = [datetime(year, 1, 1) for year in years]
        seasons("seasons, AFL", afl, starts, [start + timedelta(days=232) for start in starts])
        starts = [datetime(year, 8, 1) for year in range(2021, 2025)]
        seasons("seasons, Premier League", sport("fpl"), starts, [start + timedelta(days=330) for start in starts])
        styles("styles, AFL", afl)


if __name__ == "__main__":
    main()
