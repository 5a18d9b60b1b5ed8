"""Odds and fixtures."""

import re
from collections import Counter
from datetime import timedelta
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, ndtri

import pullweight as pw
from benchmarks.careers import PROFILE, careers
from pullweight.rating.series import LOG_ODDS_PER_LUCK

ROWS = careers(teams=16, rounds=12, turnover=0)[0]
TEAMS = [str(team) for team in range(16)]
SINGLE, DOUBLE, TABLE = "single elimination", "double elimination", "round robin"


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(ROWS, profile=PROFILE)


def event(format, size, **keys):
    return {"format": format, "teams": TEAMS[:size], **keys}


def won(*pairs, score=(1, 0)):
    return [{"teams": pair, "score": score} for pair in pairs]


def column(odds, name):
    return [dict(odds.select("team", name).rows())[team] for team in TEAMS[: odds.height]]


def plain_runs(ratings, size, runs=6000):
    """For each run, a function that plays a series game by game and returns the winner, the loser and the score."""
    matchups, random = ratings._matchups, np.random.default_rng(5)
    met, model = matchups.meetings([matchups.lineups.members(team) for team in TEAMS[:size]]), matchups.model
    shared = model.shared_with(met.doubt)
    first, later = (ndtri(expit(share * met.log_odds)) * np.sqrt(1 + shared) for share in (1, model.later_lead))
    day = np.sqrt(shared - met.doubt / LOG_ODDS_PER_LUCK**2)
    for error in random.multivariate_normal(np.zeros(size), met.covariance, runs) / LOG_ODDS_PER_LUCK:

        def play(a, b, best_of, error=error):
            common, score = error[a] - error[b] + day[a, b] * random.normal(), [0, 0]
            while 2 * max(score) < best_of:
                score[int((later if any(score) else first)[a, b] + common + random.normal() < 0)] += 1
            return (a, b, score[0] - score[1]) if score[0] > score[1] else (b, a, score[1] - score[0])

        yield play


def shares(counts, size):
    return pytest.approx([counts[team] / counts.total() for team in range(size)], abs=0.02)


def test_single_elimination_is_as_if_played_game_by_game(ratings):
    titles = Counter()
    for play in plain_runs(ratings, 6):
        left, right = play(0, play(3, 4, 3)[0], 3)[0], play(1, play(2, 5, 3)[0], 3)[0]
        titles[play(left, right, 5)[0]] += 1
    odds = ratings.odds(event(SINGLE, 6, best_of=[3, 5]))
    assert odds.columns == ["team", "rating", "semi_final", "final", "title"]
    assert column(odds, "title") == shares(titles, 6)
    assert column(odds, "semi_final")[:2] == [1, 1]


@pytest.mark.parametrize("reset", [False, True])
def test_double_elimination_is_as_if_played_game_by_game(ratings, reset):
    titles = Counter()
    for play in plain_runs(ratings, 4):
        (a, d, _), (b, c, _) = play(0, 3, 1), play(1, 2, 1)
        upper, dropped, _ = play(a, b, 1)
        lower = play(dropped, play(c, d, 1)[0], 1)[0]
        champion = play(upper, lower, 1)[0]
        titles[play(upper, lower, 1)[0] if reset and champion == lower else champion] += 1
    assert column(ratings.odds(event(DOUBLE, 4, reset=reset)), "title") == shares(titles, 4)


def test_a_table_is_as_if_played_game_by_game(ratings):
    titles, random = Counter(), np.random.default_rng(0)
    for play in plain_runs(ratings, 4):
        matches = [play(a, b, 3) for a, b in combinations(range(4), 2)]
        wins = Counter(winner for winner, _, _ in matches)

        def standing(team, wins=wins, matches=matches):
            among = sum(winner == team and wins[loser] == wins[team] for winner, loser, _ in matches)
            margin = sum(by * ((winner == team) - (loser == team)) for winner, loser, by in matches)
            return wins[team], among, margin, random.random()

        titles[max(range(4), key=standing)] += 1
    odds = ratings.odds(event(TABLE, 4, best_of=3, side=""))
    assert column(odds, "title") == shares(titles, 4)
    assert (odds["expected_wins"].sum(), odds["expected_place"].sum()) == pytest.approx((6, 10))


def test_one_match_has_the_chance_of_its_series(ratings):
    for keys in ({"best_of": 5}, {"best_of": 3, "side": "home"}):
        odds = ratings.odds(event(SINGLE, 2, **keys))
        assert column(odds, "title")[0] == pytest.approx(ratings.forecast("0", "1", **keys), abs=0.005)


def test_unsure_ratings_make_a_long_season_less_certain_than_coins_would(ratings):
    ranked = ratings.teams()["team"]
    pair, coins = [ranked[4], ranked[11]], np.random.default_rng(0)
    odds = ratings.odds({"format": TABLE, "teams": pair, "meetings": 99, "side": ""}, runs=10_000)
    assert 0.5 < odds["title"][0] < (coins.binomial(99, ratings.forecast(*pair), 10_000) > 49).mean() - 0.02


@pytest.mark.parametrize(("format", "size"), list(product([SINGLE, DOUBLE], [2, 3, 5, 8, 11, 16])))
def test_each_stage_holds_as_many_teams_as_it_has_places(ratings, format, size):
    odds = ratings.odds(event(format, size, **({"upper": 4} if (format, size) == (DOUBLE, 11) else {})), runs=500)
    places = {"title": 1, "final": 2, "semi_final": 4, "quarter_final": 8}
    stages = odds.drop("team", "rating")
    assert stages.sum().row(0) == pytest.approx([places.get(name) or int(name[4:]) for name in stages.columns])
    assert (np.diff(stages.to_numpy(), prepend=1, append=0) <= 0).all()


def test_the_seed_decides_the_odds(ratings):
    one, same, other = (ratings.odds(event(DOUBLE, 8), runs=1000, seed=seed) for seed in (1, 1, 2))
    assert one.equals(same)
    assert not one.equals(other)


def test_results_so_far_are_certain_in_any_order(ratings):
    results = won((3, 4), (7, 0), (3, 7), (1, 6))
    odds = ratings.odds(event(SINGLE, 8, results=results))
    assert odds.equals(ratings.odds(event(SINGLE, 8, results=results[::-1])))
    assert [column(odds, "final")[team] for team in (3, 7, 0, 6)] == [1, 0, 0, 0]
    coming = ratings.fixtures(event(SINGLE, 8, results=results, fixtures=[{"teams": [5, 2], "date": "2025-03-01"}]))
    assert coming.select("round", "team", "opponent", pl.col("date").dt.day()).rows() == [
        ("quarter-final", "2", "5", 1)
    ]
    assert coming["win_probability"][0] == pytest.approx(ratings.forecast("2", "5"))


@pytest.mark.parametrize("result", [{"score": "1 - 2"}, {"winner": "3"}])
def test_a_result_can_be_text_or_just_the_winner(ratings, result):
    odds = ratings.odds(event(SINGLE, 4, best_of=3, results=[{"teams": [0, 3], **result}]), runs=100)
    assert odds.equals(ratings.odds(event(SINGLE, 4, best_of=3, results=won((3, 0), score=(2, 1))), runs=100))


def test_a_series_under_way_is_played_from_its_score(ratings):
    rules = event(SINGLE, 2, best_of=5, results=won((1, 0), score=(2, 0)))
    coming = ratings.fixtures(rules).row(0, named=True)
    assert (coming["team"], coming["score"]) == ("0", "0-2")
    assert column(ratings.odds(rules), "title")[0] == pytest.approx(coming["win_probability"], abs=0.005)
    assert coming["win_probability"] < ratings.forecast("0", "1")


def test_a_lower_bracket_is_crossed_as_the_results_say(ratings):
    upper = won((0, 7), (3, 4), (1, 6), (2, 5), (4, 7), (5, 6), (0, 3), (1, 2))
    for lower in (won((4, 2), (5, 3)), won((4, 3), (5, 2))):
        assert column(ratings.odds(event(DOUBLE, 8, results=upper + lower), runs=10), "top_4") == [
            1,
            1,
            0,
            0,
            1,
            1,
            0,
            0,
        ]


def test_a_bracket_of_ones_own(ratings):
    rounds = [{"name": "Semis", "matches": [[1, 4], [2, 3]]}, {"name": "Grand Final", "matches": [["W1", "w2"]]}]
    own = ratings.odds(event("bracket", 4, rounds=rounds)).rename({"grand_final": "final"})
    assert own.equals(ratings.odds(event(SINGLE, 4)))
    listed = ratings.fixtures(event(SINGLE, 4, seeded=False))
    assert listed.select("team", "opponent").rows() == [("0", "1"), ("2", "3")]


def test_the_rest_of_a_season_starts_from_the_rated_games(ratings):
    start = ROWS["date"].max() - timedelta(days=8)
    rules = {"format": "season", "start": start, "meetings": 4, "top": 4, "bottom": 2, "points": {"win": 3}}
    odds = ratings.odds(rules, runs=300)
    wins = ROWS.filter(pl.col("date") >= start).group_by("team").agg(pl.col("win").sum() // 5).sort("team")["win"]
    assert column(odds, "wins") == wins.to_list()
    assert column(odds, "points") == (3 * wins).to_list()
    assert odds.select("expected_wins", "bottom_2", "top_4", "title").sum().row(0) == pytest.approx((480, 2, 4, 1))
    assert ratings.fixtures(rules).height == 480 - 24


def test_a_fixture_that_has_been_played_is_struck_off(ratings):
    last = ratings.games().row(-1, named=True)
    pair = [last["team"], last["opponent"]]
    fixtures = [{"teams": pair, "date": last["date"] + timedelta(days=days)} for days in (0, 30)]
    rules = {"format": "season", "teams": pair, "start": last["date"], "fixtures": fixtures}
    coming = ratings.fixtures(rules)
    assert coming["date"].to_list() == [fixtures[1]["date"]]
    assert coming["win_probability"][0] == pytest.approx(ratings.forecast(*pair, side="home"))
    corrected = rules | {"results": [{"teams": pair, "score": [1, 1], "date": last["date"]}]}
    assert ratings.odds(corrected, runs=10).select("played", "draws").rows() == [(1, 1)] * 2


def test_playoffs_are_seeded_by_the_table(ratings):
    rules = event(TABLE, 4, playoffs={"format": SINGLE, "teams": 3})
    assert ratings.odds(rules).select("playoffs", "final", "title").sum().row(0) == pytest.approx((3, 2, 1))
    table = won(*((b, a) for a, b in combinations(range(4), 2)))
    assert ratings.fixtures(rules | {"results": table}).select("team", "opponent").rows() == [("2", "1")]
    assert column(ratings.odds(rules | {"results": table + won((1, 2))}), "final") == [0, 1, 0, 1]


def test_a_team_can_be_given_its_lineup(ratings):
    best = ratings.players().filter(pl.col("team") != "1")["player"][:5].to_list()
    odds = ratings.odds({"format": SINGLE, "teams": ["Stars", "1"], "lineups": {"Stars": best}})
    assert odds.row(0, named=True)["title"] == pytest.approx(ratings.forecast(best, "1"), abs=0.005)


@pytest.mark.parametrize("returns", [False, True])
def test_a_missing_star_counts_only_where_players_return(ratings, returns):
    star, day = ratings.players().row(0, named=True), pl.col("game") // 16
    out = (pl.col("player") == int(star["player"])) & (day == 11)
    out |= ((pl.col("player") + day) % 7 == 0) & (pl.col("team") != int(star["team"])) & returns
    changed = pw.rate(
        ROWS.with_columns(player=pl.when(out).then(-1 - pl.col("team")).otherwise("player")), profile=PROFILE
    )
    now, ahead = (
        each.filter(team=star["team"])["rating"].item()
        for each in (changed.teams(), changed.odds(event(SINGLE, 16), runs=1))
    )
    assert ahead > now + 5 if returns else ahead == pytest.approx(now)


def test_games_without_an_outcome_are_fixtures(ratings):
    last = ROWS.filter(pl.col("date") == pl.col("date").max())
    later = ratings.update(last.with_columns(pl.col("game") + 1000, pl.col("date") + timedelta(days=1), win=None))
    coming, games = later.fixtures(), later.games().gather_every(2)
    assert sorted(coming["game"]) == sorted(games["game"])
    for each in coming.iter_rows(named=True):
        assert each["win_probability"] == pytest.approx(later.forecast(each["team"], each["opponent"], side="home"))
        assert each["low"] < each["win_probability"] < each["high"]
    season = later.fixtures({"format": "season", "start": last["date"][0]})
    assert sorted(season["win_probability"]) == pytest.approx(sorted(coming["win_probability"]))
    assert ratings.fixtures().is_empty()


def test_a_file_may_be_typed_loosely(ratings, tmp_path):
    path = tmp_path / "Spring Cup.toml"
    path.write_text('Format = "Single-Elimination"\r\nteams = [0, "1"]\r\n"best of" = "3"\r\n', encoding="utf-8-sig")
    assert pw.Tournament.load(path).name == "Spring Cup"
    assert ratings.odds(path).equals(ratings.odds(event(SINGLE, 2, best_of=3)))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"format": "swiss"}, "`format` cannot be 'swiss'. The formats are"),
        ({"format": SINGLE, "teams": "0, 1"}, "`teams` should be written like"),
        (event(SINGLE, 4, best_of="Bo5"), "`best_of` should be written like 5"),
        (event(SINGLE, 4, results=[[0, 3, 1, 0]]), "`results[0]` should be written like [{ teams"),
        (event(SINGLE, 4, bestof=3), "Did you mean 'best_of'"),
        (event(SINGLE, 4, best_of=2), "needs a winner"),
        (event(SINGLE, 4, meetings=2), "`meetings` is for"),
        (event(SINGLE, 4, start="31/12/2024"), "not a date"),
        (event(SINGLE, 1), "2 to 256 teams"),
        ({"format": SINGLE, "teams": [1, 2, 1]}, "only be named once"),
        ({"format": SINGLE, "teams": [1, "nobody"]}, "no team 'nobody'"),
        (event(SINGLE, 4, results=won((0, 1))), "0 1-0 1 is no match of this bracket"),
        (event(SINGLE, 4, results=won((0, 9))), "not one of the tournament's teams"),
        (event(SINGLE, 4, results=won((0, 3), score=(1, 1))), "needs a winner"),
        (event(SINGLE, 4, best_of=3, results=won((0, 3), score=(3, 1))), "cannot be the score of a best of 3"),
        (event(SINGLE, 4, best_of=3, results=won((0, 3), score=(3, 0))), "cannot be the score of a best of 3"),
        (event(SINGLE, 4, best_of=3, results=won((0, 3), (0, 3))), "Give a match one result"),
        (event(SINGLE, 4, results=[{"teams": [0, 3]}]), "its `score` or its `winner`"),
        (event(SINGLE, 4, results=[{"teams": [0, 3], "winner": 1}]), "1 cannot have won"),
        (event(SINGLE, 4, fixtures=[[0, 1]]), "0 against 1 is no match of this bracket yet"),
        (event(SINGLE, 16, start="2024-01-01"), "is no match of this bracket"),
        (event(TABLE, 3, results=won((0, 1), (1, 0))), "one match too many"),
        (event(TABLE, 16, best_of=3, start="2024-01-01"), "no finished best of 3"),
        (event(TABLE, 4, top=4), "fewer than the table's 4"),
        (event(TABLE, 4, playoffs={"format": SINGLE, "teams": 6}), "take 6 teams"),
        (event("season", 4, start="2024-01-01"), "needs its `fixtures`"),
        (event("bracket", 3, rounds=[{"name": "final", "matches": [[1, 2]]}]), "no match for seed 3"),
        (event("bracket", 2, rounds=[{"name": "final", "matches": [[1, "W1"]]}]), "cannot have 'W1'"),
    ],
)
def test_a_bad_tournament_is_explained(ratings, rules, message):
    with pytest.raises(pw.PullweightError, match=re.escape(message)):
        ratings.odds(rules, runs=10)


def test_the_teams_can_be_a_column_of_the_leaderboard(ratings):
    best = ratings.teams()["team"].head(3)
    assert set(ratings.odds({"format": SINGLE, "teams": best}, runs=10)["team"]) == set(best)
