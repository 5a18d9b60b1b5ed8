"""The skill rating beside OpenSkill and PandaSkill's recipe: forecasts, intervals and speed.

Name some parts to run only those: league, sports, intervals.
"""

import sys
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
from scipy.special import xlogy
from sklearn.linear_model import LogisticRegression

import pullweight as pw
from benchmarks import careers, league_tiers, rating_peers, yardsticks
from benchmarks.harness import best_times, real, report, report_speedup
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS
from pullweight.rating.passes import rated
from pullweight.rating.pool import Pool
from pullweight.rating.schedule import game_heads, lineup_starts, schedule_of
from pullweight.rating.tuning import tune

WNBA = {
    "keep": "minutes > 0",
    "columns": {
        "player": "athlete_id",
        "outcome": "team_winner",
        "game": "game_id",
        "team": "team_id",
        "date": "game_date",
        "cohort": "athlete_position_abbreviation",
    },
    "stats": {"misses": "field_goals_attempted - field_goals_made"}
    | {stat: stat for stat in ("points", "rebounds", "assists", "steals", "blocks", "turnovers", "fouls")},
}
WNBA_WITH_MINUTES = WNBA | {"columns": WNBA["columns"] | {"side": "home_away", "duration": "minutes"}}
COD = {
    "columns": {
        "player": "player",
        "outcome": "win?",
        "game": "match id",
        "team": "team",
        "date": "end time",
        "cohort": "mode",
        "duration": "duration (s)",
    },
    "stats": {stat: stat for stat in ("kills", "deaths", "assists", "damage dealt", "player spm", "hill time (s)")},
}
# Those of PandaSkill's inputs that need no event log.
PANDASKILL_STATS = {
    "gold": "gold / minutes",
    "cs": "cs / minutes",
    "xp": "xp_diff",
    "kla": "(kills + assists) / (deaths + 1)",
    "damage": "damage / GAME_SUM(kills)",
    "damage_per_gold": "damage / GAME_SUM(kills) / gold",
    "damage_taken": "damagetakenperminute * minutes / GAME_SUM(kills)",
    "damage_taken_per_gold": "damagetakenperminute * minutes / GAME_SUM(kills) / gold",
    "multi_kill": "SIGN(kills) + SIGN(doublekills) + SIGN(triplekills) + SIGN(quadrakills) + SIGN(pentakills)",
    "wards": "wpm",
}
_NEW_FOR_GAMES = 3
_BOOSTED = ", boosted"
_DRAFTED = "pullweight, with the draft"


def gains(chances, results, base):
    """For each game, the log loss of the base rate less that of the forecast."""
    return xlogy(results, chances / base) + xlogy(1 - results, (1 - chances) / (1 - base))


def calibration_error(chances, results):
    """The mean gap between forecast and result in ten bins of the forecast, from both teams' points of view."""
    chances, results = np.r_[chances, 1 - chances], np.r_[results, 1 - results]
    return abs(np.bincount((chances * 10).astype(int), results - chances)).sum() / len(chances)


def report_lead(label, ours, peer, target):
    ratio, reach = ours.mean() / peer.mean(), 1.96 * (ours - peer).std() / np.sqrt(len(ours))
    report(label, f"{ratio:.3f}x, lead {(ours - peer).mean():.4f} ± {reach:.4f}", f"{target}x", ratio >= target)


def pandaskill(rows, tune_until):
    stats = [name for name in rows.columns if name.startswith("stat:") and rows[name].count()]
    scores = rating_peers.performance_scores(rows, stats, (rows["date"] <= tune_until).to_numpy())
    return rating_peers.openskill(rating_peers.as_games(rows, scores), free_for_all=True)


def split(rows, tune_until):
    """For each game: its result, whether it is a tuning game, its first team's side, and the base rate."""
    lineups = rows[lineup_starts(rows)[:-1]]
    games = lineups.gather_every(2)
    results, tuning = games["result"].to_numpy(), (games["date"] <= tune_until).to_numpy()
    on_side = (lineups["side"].rank("dense") == 1).fill_null(False).to_numpy().astype(float)
    side = on_side[::2] - on_side[1::2]
    # The base rate is the tuning games' win rate by side, so knowing the side alone gains nothing.
    return results, tuning, side, 0.5 + side * (side * (results - 0.5))[tuning].sum() / max(1, abs(side[tuning]).sum())


def last_third(name):
    """With the profile that `init` writes, unedited."""
    table = yardsticks.table_of(name)
    rows = schedule_of(table)
    tune_until = game_heads(rows)["date"].quantile(2 / 3, "lower")
    results, tuning, side, base = split(rows, tune_until)
    theirs = rating_peers.calibrated(rating_peers.openskill(rating_peers.as_games(rows))[:, :1], side, results, tuning)
    ours = pw.rate(table, tune_until=tune_until).games()["win_probability"].to_numpy()[::2]
    ours, theirs = (gains(each, results, base)[~tuning] for each in (ours, theirs))
    report_lead(f"{name}, {len(ours):,} games: {ours.mean():.4f} against {theirs.mean():.4f}", ours, theirs, 1)


def forecasts(label, table, tune_until, target, other_stats=None, *, draft_target=None):
    """Tune everything on the games up to a date, and compare the forecasts of the later ones."""
    rows = schedule_of(table)
    results, tuning, side, base = split(rows, tune_until)

    known = {"OpenSkill on wins": rating_peers.openskill(rating_peers.as_games(rows))}
    known["PandaSkill's recipe"] = pandaskill(rows, tune_until)
    if other_stats is not None:
        known["PandaSkill's recipe, its own stats"] = pandaskill(schedule_of(other_stats), tune_until)
    chances = {name: rating_peers.calibrated(each[:, :1], side, results, tuning) for name, each in known.items()}
    # More than either peer publishes: their uncertainty tells how experienced a team is, which helps a forecast.
    chances |= {
        f"{name}{_BOOSTED}": rating_peers.calibrated(each, side, results, tuning) for name, each in known.items()
    }
    ratings = pw.rate(table, tune_until=tune_until)
    chances["pullweight"] = ratings.games()["win_probability"].to_numpy()[::2]
    if draft_target:
        chances[_DRAFTED] = ratings.games(draft=True)["win_probability"].to_numpy()[::2]

    new = pl.int_range(pl.len()).over("player", "team") < _NEW_FOR_GAMES
    changed = np.maximum.reduceat(rows.select(new).to_series().to_numpy(), lineup_starts(rows)[:-1:2])
    for title, chosen, wanted in ((label, ~tuning, target), (f"{label}, after roster changes", ~tuning & changed, 1)):
        print(f"{title}: {chosen.sum():,} games")
        gained = {name: gains(chance, results, base)[chosen] for name, chance in chances.items()}
        for name, chance in chances.items():
            accuracy = ((chance > 0.5) == results)[chosen].mean()
            error = calibration_error(chance[chosen], results[chosen])
            report(
                f"  {name}", f"gain {gained[name].mean():.4f}, accuracy {accuracy:.1%}, calibration error {error:.1%}"
            )
        ours, drafted = gained.pop("pullweight"), gained.pop(_DRAFTED, None)
        plain = [each for name, each in gained.items() if not name.endswith(_BOOSTED)]
        report_lead("  against the better peer", ours, max(plain, key=np.mean), wanted)
        if draft_target:
            report_lead("  the same with the draft", drafted, max(plain, key=np.mean), draft_target)
        report_lead("  against the best, boosted or not", ours, max(gained.values(), key=np.mean), 1)
    return calibration_error(chances["pullweight"][~tuning], results[~tuning])


def covered(ratings, skills):
    """For each player, whether the interval holds the true skill (in log-odds). Both are taken from their means."""
    players = ratings.players().join(skills, on="player")
    truth = players["rating"].mean() + POINTS_PER_LOG_ODDS * (players["skill"] - players["skill"].mean())
    return ((players["low"] <= truth) & (truth <= players["high"])).to_numpy()


def log_odds_per_skill():
    """What `pullweight.simulate.league`'s unit of skill is worth, from its results alone."""
    league = pw.simulate.league(teams=200, games=60_000)
    rows = league.rows.with_columns(player=pl.col("player_id").cast(pl.String)).join(league.skills, on="player")
    sign = pl.when(pl.col("side") == "Blue").then(1).otherwise(-1)
    games = rows.group_by("game_id").agg(
        skill=2 * (sign * pl.col("skill")).mean(), won=(sign * pl.col("win")).sum() > 0
    )
    return LogisticRegression().fit(games[["skill"]].to_numpy(), games["won"].to_numpy()).coef_[0, 0]


def intervals(seeds=20):
    worth = log_odds_per_skill()

    def fixed(**size):
        league = pw.simulate.league(**size)
        return covered(pw.rate(league.rows), league.skills.with_columns(pl.col("skill") * worth))

    def changing(**size):
        rows, skills = careers.careers(**size)
        return covered(pw.rate(rows, profile=careers.PROFILE), skills)

    cases = [
        (fixed, {}),
        (fixed, {"games": 60}),
        (fixed, {"teams": 40, "games": 3000}),
        (fixed, {"teams": 4, "games": 100}),
        (fixed, {"teams": 30, "games": 1500, "leagues": 3}),
        (changing, {}),
        (changing, {"teams": 40}),
        (changing, {"teams": 36, "leagues": 3}),
        (changing, {"size": 2}),
        (changing, {"size": 11}),
        (changing, {"spread": 0.4}),
        (changing, {"clarity": 0.3}),
    ]
    for simulate, size in cases:
        # The priors were chosen on lower seeds.
        share = np.concatenate([simulate(seed=2000 + seed, **size) for seed in range(seeds)]).mean()
        report(f"coverage, {simulate.__name__} {size or ''}", f"{share:.1%}", "90-98%", 0.9 <= share <= 0.98)


def speed(table):
    """Both get their games in the form that they take, and both forecast and update for every game."""
    rows = schedule_of(table)
    settings, games = tune(rows, table.profile), rating_peers.as_games(rows)
    pool, fixtures = Pool().entering(rows, table.profile, settings.sides)
    evidence = settings.standards.evidence(rows, table.profile)

    def one_pass():
        rated(
            fixtures,
            evidence,
            settings.parameters,
            replace(pool, players=pool.players.copy(), leagues=pool.leagues.copy()),
        )

    jobs = {"pullweight": one_pass, "openskill": lambda: rating_peers.plain_pass(games)}
    report_speedup(f"a pass over {len(games):,} games with fixed settings", best_times(jobs), 50)
    jobs = {
        "pullweight": lambda: settings.run(schedule_of(table), table.profile, Pool()),
        "openskill": lambda: rating_peers.plain_pass(rating_peers.as_games(schedule_of(table))),
    }
    report_speedup("the same from the table, with sorting and standardising", best_times(jobs))
    jobs = {"ratings": lambda: pw.rate(table).players(), "forecasts": lambda: pw.rate(table).games()}
    for name, seconds in best_times(jobs, 1).items():
        report(f"tuning and {name}", f"{seconds:.1f} s")


def league():
    if path := real("lol/oracle"):
        table = pw.read(path)
        theirs = pw.read(path, profile=pw.Profile(table.profile.columns, PANDASKILL_STATS))
        # The tiers that `lol` ships have seen 2023.
        earlier, end = league_tiers.as_known_in(table, 2022), datetime(2022, 12, 31, 23, 59, 59)
        error = forecasts("League of Legends, 2023", earlier, end, 1.5, theirs, draft_target=1.55)
        report("calibration error in 2023", f"{error:.1%}", "2%", error < 0.02)
        speed(table)


def sports():
    if path := real("wnba"):
        for label, profile in (("WNBA, 2023-2025", WNBA), ("WNBA with minutes and sides", WNBA_WITH_MINUTES)):
            forecasts(label, pw.read(path, profile=profile), datetime(2022, 12, 31), 1)
    if path := real("cod"):
        table = pw.read(sorted(path.glob("*.csv.gz")), profile=COD)
        forecasts("Call of Duty, from 18 June 2019", table, datetime(2019, 6, 18), 1)
    # The dates in `cartola` are made up.
    for name in ("afl", "apifootball", "beachvolley", "dota", "fpl", "rocketleague", "valorant"):
        if real(f"sports/{name}"):
            last_third(name)


if __name__ == "__main__":
    for part in (league, sports, intervals):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
