"""The skill rating, through the Python API."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

import pullweight as pw
from benchmarks.careers import PROFILE, STATS, careers
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS, Dynamics
from pullweight.rating.schedule import schedule_of
from tests.support import WNBA_PROFILE, real

ROWS, SKILLS = careers(teams=12, rounds=70, leagues=2)
TUNE_UNTIL = date(2024, 4, 1)


def rate(rows=ROWS, **options):
    return pw.rate(rows, **{"profile": PROFILE, **options})


def profile_without(*keys, **added):
    return PROFILE | {"columns": {key: name for key, name in PROFILE["columns"].items() if key not in keys} | added}


def gain(games):
    won = games.filter(outcome=1)["win_probability"]
    return np.log(2) + won.log().mean()


@pytest.fixture(scope="module")
def ratings():
    return rate(tune_until=TUNE_UNTIL)


def test_ratings_follow_true_skill(ratings):
    players = ratings.players()
    assert players.columns[:7] == ["rank", "player", "name", "games", "rating", "low", "high"]
    assert players["rank"].to_list() == list(range(1, players.height + 1))
    assert players["rating"].is_sorted(descending=True)
    assert players["rating"].mean() == pytest.approx(1500)
    assert players["games"].sum() == ROWS.height
    assert players.join(SKILLS, on="player").select(pl.corr("rating", "skill")).item() > 0.8


def test_intervals_cover_true_skill_about_95_times_in_100():
    covered = []
    for seed in range(12):
        rows, skills = careers(seed=seed, clarity=0.6)
        players = rate(rows).players().join(skills, on="player")
        truth = players["rating"].mean() + POINTS_PER_LOG_ODDS * (players["skill"] - players["skill"].mean())
        covered += truth.is_between(players["low"], players["high"]).to_list()
    assert 0.9 <= np.mean(covered) <= 0.98


def test_each_game_has_two_probabilities_that_add_up_to_one(ratings):
    games = ratings.games()
    assert games.columns[:5] == ["game", "date", "team", "win_probability", "outcome"]
    totals = games.group_by("game").agg(pl.len(), pl.col("win_probability", "outcome").sum())
    assert totals.height == ROWS["game"].n_unique()
    assert np.allclose(totals.drop("game").to_numpy(), [2, 1, 1])
    assert gain(games) > 0.02


def test_stat_weights_are_learned_with_their_signs():
    weights = dict(rate().weights().select("stat", "performance").rows())
    assert weights["errors"] < -abs(weights["noise"])
    assert weights["points"] > 2 * abs(weights["noise"])


def test_forecasts_match_a_plain_filter():
    """One league, with no sides or roles, and a game at a time."""
    rows, _ = careers(teams=4, rounds=45, size=3)
    # Rounds come in pairs, three hours apart.
    second = (pl.col("game") // 4 % 2) * pl.duration(hours=3 - 96)
    rows = rows.with_columns(pl.col("date") + pl.duration(hours=pl.col("game") % 4) + second)
    table = pw.read(rows, profile=profile_without("league", "side"))
    ratings = pw.rate(table, tune_until="2024-02-01")
    settings, ordered = ratings._state.settings, schedule_of(table)
    evidence, d = settings.standards.evidence(ordered, table.profile), Dynamics(**settings.dynamics)
    first_day = ordered["date"].dt.epoch("s")[0] / 86_400
    known, league_mean, settled, excess, information, expected = {}, 0.0, 0.0, 0.0, 0.0, []
    for game, part in enumerate(ordered.partition_by("game", maintain_order=True)):
        day, teams = part["date"].dt.epoch("s")[0] / 86_400, []
        for team in part.partition_by("team", maintain_order=True):
            before = {}
            for player in set(team["player"]) & set(known):
                skill, own, shared, involvement, form, last_day, last_team = known[player]
                idle = day - last_day
                skill += (league_mean - skill) * (1 - 1 / (1 + d.reversion * idle))
                own += d.own_drift * idle
                if last_team != team["team"][0]:
                    skill, own = skill + d.transfer, own + d.transfer_variance
                form /= (1 + idle / 10) ** 2
                before[player] = skill, own, shared + d.shared_drift * idle, involvement, form, idle < 0.2
            around = (sum(each[0] for each in before.values()) + d.league_pull * league_mean) / (
                len(before) + d.league_pull
            )
            new = (
                around + d.debut * settled * max(np.interp(day - first_day, (3, 14), (0, 1)), len(before) / 3),
                d.own_variance,
                d.shared_variance * (1 - len(before) / 3),
                d.debut_involvement,
                0,
                False,
            )
            teams.append([before.get(player, new) for player in team["player"]])
        skill, own, shared, involvement, form, repeat = np.moveaxis(np.array(teams), 2, 0)
        weight, sign = involvement / involvement.sum(axis=1, keepdims=True), np.array([[1], [-1]])
        lead, variance = (sign * weight * (skill + d.form * form)).sum(), (weight**2 * own + weight * shared).sum()
        log_odds = lead / np.sqrt(1 + d.caution * variance) / (1 + d.repeat_caution * repeat.mean())
        expected.append(expit(log_odds * np.exp(excess / (information + 1 / d.predictability_spread**2))))
        excess = 0.999 * excess + log_odds * (part["result"][0] - expit(log_odds))
        information = 0.999 * information + log_odds**2 * expit(log_odds) * expit(-log_odds)

        standings = evidence.standings.T[6 * game : 6 * game + 6].reshape(2, 3, -1)
        variance += 1 + d.repeat_noise * repeat.mean()
        step = (
            evidence.differences[game] @ settings.margin_weights - lead / np.sqrt(1 + d.saturation * lead**2)
        ) / variance
        surprise, updated = standings @ settings.performance_weights - skill - d.form * form, own.copy()
        form = 0.85 * form + sign * step * variance
        skill = skill + sign * (own * weight + shared) * step
        for side in (0, 1):
            # The textbook Kalman update, observing only the differences between team-mates.
            contrasts, prior = np.diff(np.eye(3), axis=0), np.diag(own[side])
            kalman = (
                prior @ contrasts.T @ np.linalg.inv(contrasts @ (prior + d.performance_noise * np.eye(3)) @ contrasts.T)
            )
            skill[side] += kalman @ contrasts @ surprise[side]
            updated[side] = np.diag(prior - kalman @ contrasts @ prior)
        learned = (updated * weight + shared) / variance
        involvement += (np.maximum(0.05, 1 + d.volume * standings.mean(axis=2)) - involvement) / 4
        settled += (part["player"].is_in(list(known)).mean() - settled) / min(game + 1, 75)
        league_mean += (skill.mean() - league_mean) / min(game + 1, 75)
        after = np.stack(
            [skill, updated / (1 + weight * learned), shared / (1 + learned) + d.game_drift, involvement, form], axis=2
        )
        for (player, team), values in zip(part.select("player", "team").rows(), after.reshape(6, 5), strict=True):
            known[player] = *values, day, team
    games = (
        ratings.games()
        .gather_every(2)
        .with_columns(expected=pl.Series(expected))
        .filter(pl.col("date") > date(2024, 2, 2))
    )
    assert games.height > 60
    assert np.allclose(games["win_probability"], games["expected"], atol=1e-9, rtol=0)


@pytest.mark.parametrize("tune_until", [None, TUNE_UNTIL])
@pytest.mark.parametrize("day", [0, 4, 48, 92, 200])
def test_a_forecast_ignores_its_own_game_those_at_the_same_time_and_all_later_ones(tune_until, day):
    when = datetime(2024, 1, 1) + timedelta(days=day)
    later = pl.col("date") >= when
    changed = ROWS.with_columns(
        *(pl.when(later).then(7 * pl.col(stat).reverse()).otherwise(stat).alias(stat) for stat in STATS),
        win=pl.when(later).then(1 - pl.col("win")).otherwise("win"),
    )
    first, second = (rate(rows, tune_until=tune_until).games().drop("outcome") for rows in (ROWS, changed))
    assert_frame_equal(*(games.filter(pl.col("date") <= when) for games in (first, second)), check_exact=True)
    assert not first.equals(second)


def test_the_order_of_the_rows_does_not_matter(ratings):
    shuffled = rate(ROWS.sample(fraction=1, shuffle=True, seed=1), tune_until=TUNE_UNTIL)
    assert_frame_equal(shuffled.players(), ratings.players(), check_exact=True)
    assert_frame_equal(shuffled.games(), ratings.games(), check_exact=True)


def test_until_gives_the_ratings_of_that_date():
    until = date(2024, 5, 4)
    assert_frame_equal(rate(until=until).players(), rate(ROWS.filter(pl.col("date") <= until)).players())


def test_players_with_no_game_for_a_year_are_ranked_after_the_others():
    best = rate().players().row(0, named=True)
    old = (pl.col("player") == int(best["player"])).any().over("game")
    ratings = rate(ROWS.with_columns(date=pl.when(old).then(pl.col("date").dt.offset_by("-400d")).otherwise("date")))
    players = ratings.players()
    away = players["last_game"] < ratings.active_since
    assert players["rank"].to_list() == list(range(1, players.height + 1))
    assert away.is_sorted()
    assert best["player"] in players.filter(away)["player"]
    assert players.filter(away)["rating"].max() > players.filter(~away)["rating"].median()
    assert all(players.filter(part)["rating"].is_sorted(descending=True) for part in (away, ~away))


def test_a_history_ends_at_the_current_rating_and_narrows(ratings):
    current = ratings.players().sort("games", "player").row(-1, named=True)
    history = ratings.history(current["player"])
    assert history.height == current["games"]
    assert history["date"].is_sorted()
    assert history["rating"][-1] == pytest.approx(current["rating"], abs=20)
    widths = history["high"] - history["low"]
    assert widths[-1] < 0.7 * widths[0]


def test_a_lineup_forecast_follows_the_ratings(ratings):
    names = ratings.players()["name"].to_list()
    best, worst = names[:5], names[-5:]
    assert ratings.forecast(best, worst) > 0.85
    assert ratings.forecast(best, worst) + ratings.forecast(worst, best) == pytest.approx(1)
    assert ratings.forecast(best, names[5:10]) < ratings.forecast(best, worst)


def test_a_forecast_for_two_teams_is_that_of_their_next_game(ratings):
    last = ROWS.filter(pl.col("date") == pl.col("date").max())
    players = ratings.players().filter(pl.col("last_game") == ratings.as_of)
    home, away = (
        players.group_by("team").agg(pl.col("league").unique()).filter(pl.col("league") == ["0"])["team"].sort()[:2]
    )
    fixture = last.filter(pl.col("team").is_in([int(home), int(away)])).with_columns(
        game=pl.lit(-1, pl.Int64),
        league=pl.lit(0, pl.Int64),
        win=None,
        side=pl.when(team=int(home)).then(pl.lit("Home")).otherwise(pl.lit("away")),
        date=pl.col("date") + timedelta(days=1),
    )
    scheduled = ratings.update(fixture).games().filter(team=home)
    assert ratings.forecast(home, away, side="HOME") == pytest.approx(scheduled["win_probability"].item())
    assert ratings.forecast(home, away, side="home") != ratings.forecast(home, away)


@pytest.mark.parametrize(
    ("lineups", "side", "message"),
    [
        ((["1", "nobody"], ["2"]), None, "no player 'nobody'"),
        ((["1", "2"], ["2"]), None, "only be named once"),
        (([], ["2"]), None, "at least one player"),
        ((["1"], ["2"]), "blue", "sides are 'away', 'home'"),
    ],
)
def test_a_bad_lineup_is_explained(ratings, lineups, side, message):
    with pytest.raises(pw.UsageError, match=message):
        ratings.forecast(*lineups, side=side)


def test_games_without_an_outcome_are_forecast_and_change_no_rating():
    unplayed = (pl.col("game") % 7 == 3) | (pl.col("date") > date(2024, 9, 1))
    with_fixtures = rate(ROWS.with_columns(win=pl.when(~unplayed).then("win")))
    assert_frame_equal(with_fixtures.players(), rate(ROWS.filter(~unplayed)).players())
    fixtures = with_fixtures.games().filter(pl.col("outcome").is_null())
    assert fixtures.height == ROWS.filter(unplayed).height / 5
    assert fixtures["win_probability"].std() > 0.1


def test_leagues_that_rarely_meet_are_on_one_scale():
    gaps = []
    for seed in range(6):
        rows, skills = careers(teams=24, rounds=29, leagues=3, seed=seed)
        players = rate(rows).players().join(skills, on="player")
        means = players.group_by("league").agg(pl.col("rating", "skill").mean())
        gaps.append(means.select(pl.col("rating", "skill") - pl.col("rating", "skill").mean()))
    assert pl.concat(gaps).select(pl.corr("rating", "skill")).item() > 0.8


def test_leagues_that_never_meet_have_wider_intervals_than_one_league():
    def width(leagues):
        players = pw.rate(pw.simulate.league(teams=12, games=400, leagues=leagues).rows).players()
        return (players["high"] - players["low"]).mean()

    assert width(2) > 1.3 * width(1)


def test_a_side_advantage_is_learned():
    rows = ROWS.with_columns(win=pl.when(pl.col("game") % 2 == 0).then(pl.col("side") == "home").otherwise("win"))
    games = (
        rate(rows)
        .games()
        .join(rows.select(pl.col("game", "team").cast(pl.String), "side").unique(), on=["game", "team"])
    )
    assert games.filter(side="home")["win_probability"].mean() > 0.65


def test_games_on_neutral_ground_do_not_hide_the_side_advantage():
    neutral = pl.col("game") % 3 > 0
    rows = ROWS.with_columns(
        side=pl.when(neutral).then(pl.lit("neutral")).otherwise("side"),
        win=pl.when(neutral).then("win").otherwise(pl.col("side") == "home"),
    )
    ratings = rate(rows)
    assert ratings.forecast("0", "2", side="home") > ratings.forecast("0", "2") + 0.1


def test_the_larger_lineup_is_favoured_where_size_wins():
    short = (pl.col("win") == 0) & (pl.col("game") % 2 == 0) & (pl.int_range(pl.len()).over("game", "team") < 2)
    ratings = rate(ROWS.filter(~short))
    middling = ratings.players()["name"].to_list()[30:38]
    assert ratings.forecast(middling[3:], middling[:3]) > 0.65


def test_a_player_who_barely_plays_barely_counts():
    bench = pl.col("player") % 5 == 0
    rows = careers(turnover=0)[0].with_columns(minutes=pl.when(bench).then(1).otherwise(30))
    ratings = rate(rows, profile=profile_without(duration="minutes"))
    players = ratings.players().with_columns(pl.col("player").cast(pl.Int64))
    reserves, starters = players.filter(bench)["name"].to_list(), players.filter(~bench)["name"].to_list()

    def worth(best, worst):
        return ratings.forecast([*starters[16:24:2], best], [*starters[17:25:2], worst]) - 0.5

    assert abs(worth(reserves[0], reserves[-1])) < worth(starters[0], starters[-1]) / 3


def test_a_player_is_expected_to_do_worse_in_a_new_role(league):
    last = pl.col("game_id") == pl.col("game_id").max()
    swapped = pl.when(last, side="Blue").then(pl.col("role").replace({"top": "mid", "mid": "top"})).otherwise("role")
    team = league.rows.filter(last, side="Blue")["team"][0]
    usual, moved = (
        pw.rate(rows).games().filter(team=team) for rows in (league.rows, league.rows.with_columns(role=swapped))
    )
    assert moved["win_probability"][-1] < usual["win_probability"][-1]


AWKWARD = {
    "draws": ROWS.with_columns(win=pl.when(pl.col("game") % 5 == 0).then(0.5).otherwise("win")),
    "a third of the stats missing": ROWS.with_columns(
        pl.when(pl.int_range(pl.len()).shuffle(seed) % 3 > 0).then(stat) for seed, stat in enumerate(STATS)
    ),
    "games with no stats": ROWS.with_columns(pl.when(pl.col("game") % 2 == 0).then(pl.col(STATS))),
    "no stats at all": ROWS.with_columns(pl.lit(None, pl.Float64).alias(stat) for stat in STATS),
    "constant and repeated stats": ROWS.with_columns(noise=0.1, assists="points"),
    "huge values": ROWS.with_columns(noise=pl.col("noise") * 1e300, points=pl.col("points") + 1e9),
    "uneven line-ups": ROWS.filter(pl.int_range(pl.len()).shuffle(0) % 6 > 0),
    "one against one": careers(size=1)[0],
    "teams picked afresh": ROWS.with_columns(team="side"),
    "missing sides and leagues": ROWS.with_columns(pl.when(pl.col("game") % 3 > 0).then(pl.col("side", "league"))),
}


@pytest.mark.parametrize("rows", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data_still_gives_useful_forecasts(rows):
    ratings = rate(rows)
    assert ratings.players().select(((pl.col("low") < pl.col("rating")) & pl.col("high").is_finite()).all()).item()
    assert gain(ratings.games()) > 0.02


@pytest.mark.parametrize("games", [1, 2, 11])
def test_a_tiny_league_is_rated_with_wide_intervals(games, tmp_path):
    rows = careers(teams=2, rounds=games)[0]
    ratings = rate(rows)
    assert ratings.games()["win_probability"][0] == 0.5
    assert (ratings.players()["high"] - ratings.players()["low"]).min() > 200
    ratings.save(tmp_path / "state.json")
    assert_frame_equal(pw.Ratings.load(tmp_path / "state.json").players(), ratings.players())


def test_sides_stand_in_for_teams_that_have_no_names():
    by_side = rate(ROWS.with_columns(team=pl.col("side").str.to_lowercase()))
    assert_frame_equal(rate(profile=profile_without("team")).players(), by_side.players())


def test_two_teams_with_the_same_outcome_have_drawn():
    games = rate(ROWS.with_columns(win=pl.when(game=0).then(0).otherwise("win"))).games()
    assert games.filter(game="0")["outcome"].to_list() == [0.5, 0.5]


def test_games_that_cannot_be_rated_are_counted(caplog):
    rows = ROWS.with_columns(
        team=pl.when(game=0).then(0).when(game=1).then("player").otherwise("team"),
        date=pl.when(pl.col("game") != 2).then("date"),
    )
    with caplog.at_level("INFO", "pullweight"):
        assert not {"0", "1", "2"} & set(rate(rows).games()["game"])
    assert "20 rows in games that do not have two teams; 10 rows without a date" in caplog.text


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        (ROWS, {"profile": profile_without("date")}, pw.ProfileError, "has no `date`"),
        (ROWS.with_columns(team=1), {}, pw.InputError, "do not have two teams"),
        (ROWS, {"until": "2020-01-01"}, pw.InputError, "no game with an outcome up to 2020"),
        (ROWS, {"tune_until": "2020-01-01"}, pw.UsageError, "the first is on 2024-01-01"),
        (ROWS, {"tune_until": "soon"}, pw.UsageError, "not a date"),
    ],
)
def test_what_cannot_be_rated_is_explained(rows, options, error, message):
    with pytest.raises(error, match=message):
        rate(rows, **options)


def test_simulated_leagues_are_forecast_well_and_put_in_order():
    rows, skills = careers(teams=24, rounds=60, leagues=3, seed=3)
    ratings = rate(rows, tune_until="2024-04-30")
    assert gain(ratings.games().filter(pl.col("date") > date(2024, 4, 30))) > 0.02
    true = ratings.players().join(skills, on="player").group_by("league").agg(pl.col("skill").mean())
    assert ratings.leagues()["league"].to_list() == true.sort("skill", descending=True)["league"].to_list()


def test_real_league_of_legends_is_forecast_well(oracle):
    ratings = pw.rate(oracle, tune_until="2020-12-31", until="2021-12-31")
    assert gain(ratings.games().filter(pl.col("date").dt.year() == 2021)) > 0.075
    leagues = dict(ratings.leagues().select("league", "rating").rows())
    assert leagues["LEC"] > leagues["LFL"] > leagues["EBL"]


def test_real_basketball_is_forecast_well():
    games = pw.rate(real("wnba"), profile=WNBA_PROFILE, until="2022-12-31").games()
    assert gain(games.filter(pl.col("date").dt.year() > 2016)) > 0.055
