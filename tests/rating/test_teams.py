"""Teams' ratings, line-ups and swaps."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from benchmarks.careers import PROFILE, careers

ROWS = pw.simulate.league(teams=6, games=120).rows
LAST = ROWS["date"].max()


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(ROWS)


def names_of(team):
    """By role."""
    return dict(ROWS.filter(team=team).select("role", "player_name").unique().iter_rows())


def later_game(blue, red, days=1, game=10_000):
    """Each side is a team's name, and the names of its players."""
    sides = [
        ROWS.filter(pl.col("player_name").is_in(names))
        .unique("player_id", keep="last")
        .with_columns(team=pl.lit(team), side=pl.lit(side), win=int(side == "Blue"))
        for side, (team, names) in (("Blue", blue), ("Red", red))
    ]
    changed = pl.concat(sides).with_columns(game_id=game, series_id=game, date=LAST + timedelta(days=days))
    return changed.with_columns(patch=pl.lit(ROWS["patch"][-1])).cast(ROWS.schema)


def whole(team):
    return team, list(names_of(team).values())


def test_a_team_is_rated_between_its_players_and_more_surely(ratings):
    teams = ratings.teams()
    assert teams["rank"].to_list() == [1, 2, 3, 4, 5, 6]
    assert teams["rating"].is_sorted(descending=True)
    for team in teams.iter_rows(named=True):
        players = ratings.lineup(team["team"].upper())
        assert team["lineup"].split(", ") == players["name"].to_list()
        assert set(players["name"]) == set(names_of(team["team"]).values())
        assert team["rating"] == pytest.approx(players["rating"].mean(), abs=25)
        assert team["form"] == pytest.approx(players["form"].mean(), abs=15)
        assert team["high"] - team["low"] < (players["high"] - players["low"]).mean()


def test_games_and_recent_results_are_those_played(ratings):
    for team in ratings.teams().iter_rows(named=True):
        wins = ROWS.filter(team=team["team"], role="mid").sort("date")["win"]
        assert (team["games"], team["recent"]) == (len(wins), "".join("LW"[won] for won in wins[-5:]))


def test_form_is_what_the_last_ten_games_added(ratings):
    player = ratings.players().row(3, named=True)
    history = ratings.history(player["player"])["rating"]
    assert player["form"] == pytest.approx(history[-1] - history[-11])


def test_a_teams_history_ends_at_its_rating(ratings):
    history, games = ratings.team_history("harbour"), ratings.games().filter(team="Harbour")
    assert history.select("game", "opponent", "outcome").equals(games.select("game", "opponent", "outcome"))
    assert history["rating"][-1] == pytest.approx(ratings.teams().filter(team="Harbour")["rating"].item(), abs=2)


def test_the_intervals_of_teams_hold_their_true_strength():
    held = []
    for seed in range(3):
        rows, skills = careers(teams=20, rounds=50, seed=seed)
        ratings = pw.rate(rows, profile=PROFILE)
        players = ratings.players().join(skills, on="player")
        truth = players["rating"].mean() + 400 / np.log(10) * (pl.col("skill") - pl.col("skill").mean())
        true = players.with_columns(true=truth).group_by("team").agg(pl.col("true").mean())
        held.extend(ratings.teams().join(true, on="team").select(pl.col("true").is_between("low", "high"))["true"])
    assert np.mean(held) > 0.88


def test_a_player_who_has_moved_leaves_a_place_to_fill(ratings):
    moved = names_of("Harbour")["mid"]
    signed = list((names_of("Summit") | {"mid": moved}).values())
    later = ratings.update(later_game(("Summit", signed), whole("Mesa")))
    assert moved in later.lineup("Summit")["name"]
    assert later.lineup("Harbour").height == 4
    assert later.forecast("Harbour", "Mesa") == pytest.approx(ratings.forecast("Harbour", "Mesa"), abs=0.2)


def test_a_vacant_place_is_no_better_than_average_or_than_the_leaver(ratings):
    best, *_, worst = ratings.teams()["team"]
    leavers = {role: names_of(best)[role] for role in ("mid", "top")}
    others = [team for team in ratings.teams()["team"] if team not in (best, worst)]
    later = ratings.update(later_game((worst, list((names_of(worst) | leavers).values())), whole(others[0])))
    team, players = later.teams().filter(team=best).row(0, named=True), later.players()
    stayed, left = later.lineup(best)["rating"], players.filter(pl.col("name").is_in([*leavers.values()]))["rating"]
    assert team["lineup"].endswith(", 2 vacant")
    assert team["rating"] == pytest.approx((stayed.sum() + left.clip(upper_bound=1500).sum()) / 5, abs=12)
    before = ratings.teams().row(0, named=True)
    assert team["high"] - team["low"] > before["high"] - before["low"]
    chance = later.forecast(best, others[1])
    assert 0.5 < chance < ratings.forecast(best, others[1]) - 0.01
    odds = later.odds({"format": "single elimination", "teams": [best, others[1]]}).filter(team=best)
    assert odds.select("rating", "title").row(0) == pytest.approx((team["rating"], chance), rel=0.01)


def test_a_renamed_team_is_ranked_once(ratings):
    later = ratings.update(later_game(("New Harbour", whole("Harbour")[1]), whole("Mesa")))
    assert later.teams().select("team", "active").row(-1) == ("Harbour", False)
    with pytest.raises(pw.UsageError, match="Harbour has no line-up now"):
        later.forecast("Harbour", "Mesa")


def test_a_team_that_broke_up_stays_in_its_league():
    rows = careers(teams=12, rounds=60, leagues=3, turnover=0)[0].filter(pl.col("league") < 3)
    # The teams of league 2 begin in league 0, and are promoted under new names.
    promoted, later = pl.col("league") == 2, pl.col("game") >= 120
    rows = rows.with_columns(
        league=pl.when(promoted).then(later.cast(int)).otherwise("league"),
        team=pl.col("team") + 100 * (promoted & later),
    )
    teams = pw.rate(rows, profile=PROFILE).teams()
    assert teams.filter(~pl.col("active"))["league"].to_list() == ["0"] * 4
    assert teams.filter(pl.col("team").str.len_chars() == 3)["league"].to_list() == ["1"] * 4


def test_an_all_star_game_moves_nobody(ratings):
    teams, roles = ratings.teams()["team"].to_list(), list(names_of("Mesa"))
    east, west = ([names_of(teams[(shift + place) % 6])[role] for place, role in enumerate(roles)] for shift in (0, 1))
    after = ratings.update(later_game(("East", east), ("West", west))).teams()
    assert set(after.tail(2)["team"]) == set(after.filter(~pl.col("active"))["team"]) == {"East", "West"}
    assert {len(lineup.split(", ")) for lineup in after["lineup"]} == {5}


def test_lineups_that_the_game_never_has_are_refused(ratings):
    supports = ratings.players().filter(pl.col("team") != "Mesa", role="support")["name"].to_list()
    with pytest.raises(pw.UsageError, match=r"No team plays with 1 player .* have 5"):
        ratings.forecast(supports[0], "Mesa")
    with pytest.raises(pw.UsageError, match=r"No team plays with 2 players"):
        ratings.forecast(supports[:2], supports[2:4])
    with pytest.raises(pw.UsageError, match=r"5 support.* have .*1 support"):
        ratings.forecast(supports, "Mesa")


def test_a_player_can_fill_any_role_that_they_know():
    early, swapped = pl.col("game_id") < 50, pl.col("role").replace({"top": "mid", "mid": "top"})
    ratings = pw.rate(ROWS.with_columns(role=pl.when(early, team="Harbour").then(swapped).otherwise("role")))
    assert 0 < ratings.forecast(list((names_of("Summit") | {"top": names_of("Harbour")["mid"]}).values()), "Mesa") < 1
    with pytest.raises(pw.UsageError, match="No team plays with"):
        ratings.forecast(list((names_of("Summit") | {"top": names_of("Harbour")["bot"]}).values()), "Mesa")


def test_sizes_that_never_meet_are_refused():
    small = careers(teams=6, rounds=80, size=2)[0].with_columns(pl.col("player", "team", "game") + 10_000)
    ratings = pw.rate(pl.concat([careers(teams=6, rounds=80)[0], small]), profile=PROFILE)
    names = ratings.players()["name"].to_list()
    assert 0.5 < ratings.forecast(names[:2], names[-2:]) < 1
    with pytest.raises(pw.UsageError, match="No game has 5 players against 2"):
        ratings.forecast(names[:2], names[-5:])


def test_a_swap_is_the_mean_forecast_against_the_rest_of_the_league(ratings):
    leaving, joining = names_of("Harbour")["mid"], names_of("Summit")["mid"]
    before, after = ratings.swap("Harbour", {leaving.lower(): joining}).rows(named=True)
    others = set(ratings.teams()["team"]) - {"Harbour"}
    assert before["win_probability"] == pytest.approx(np.mean([ratings.forecast("Harbour", t) for t in others]), 1e-4)
    assert before["rating"] == pytest.approx(ratings.teams().filter(team="Harbour")["rating"].item())
    rating = dict(ratings.players().select("name", "rating").iter_rows())
    assert after["change"] == pytest.approx((rating[joining] - rating[leaving]) / 5, abs=12)
    lead = ratings.compare(joining, leaving).row(0, named=True)
    assert after["change_high"] - after["change_low"] == pytest.approx((lead["lead_high"] - lead["lead_low"]) / 5, 0.15)
    one = ratings.swap("Harbour", {leaving: joining}, against="Mesa", best_of=3).row(1, named=True)
    assert one["win_probability"] == pytest.approx(ratings.forecast(one["lineup"], "Mesa", best_of=3))


@pytest.mark.parametrize(
    ("leaving", "joining", "message"),
    [
        (("Mesa", "mid"), ("Summit", "mid"), "is not in the line-up"),
        (("Harbour", "mid"), ("Harbour", "top"), "in the line-up already"),
        (("Harbour", "mid"), ("Summit", "top"), "No team plays with"),
    ],
)
def test_a_bad_swap_is_explained(ratings, leaving, joining, message):
    with pytest.raises(pw.UsageError, match=message):
        ratings.swap("Harbour", {names_of(leaving[0])[leaving[1]]: names_of(joining[0])[joining[1]]})


def test_a_released_state_says_what_it_knows_and_no_more():
    state = pw.Ratings.load(Path(__file__).parents[1] / "stored" / "0.1.0" / "ratings.json")
    absent = state.lineup("Mesa").row(0, named=True)
    assert (state.teams().height, state.teams()["games"].count()) == (4, 0)
    assert state.history(absent["name"]).select("game", "rating").rows() == [(None, absent["rating"])]
    assert state.players(state.table().filter({"name": absent["name"]})).rows(named=True) == [absent]
    assert state.odds({"format": "round robin"}, runs=10).height == 4
    with pytest.raises(pw.InputError, match="Give all its files once"):
        state.odds({"format": "round robin", "start": "2024-01-10"})
    with pytest.raises(pw.UsageError, match="Give all its files once"):
        state.similar("AmberFox")
    with pytest.raises(pw.UsageError, match="Give all its files once"):
        state.picks()
    for team, rating in state.teams().select("team", "rating").rows():
        assert state.team_history(team)["rating"][-1] == pytest.approx(rating, abs=5)


def test_a_signing_from_the_opponents_and_a_shortened_name_are_explained():
    rows = pw.simulate.league(teams=4, games=40).rows
    ratings = pw.rate(rows.with_columns(pl.col("team").replace("Mesa", "M2 Esports")))
    leaving, joining = (ratings.lineup(team).filter(role="mid")["name"].item() for team in ("Harbour", "Summit"))
    with pytest.raises(pw.UsageError, match=f"{joining} plays for Summit"):
        ratings.swap("Harbour", {leaving: joining}, against="Summit")
    with pytest.raises(pw.UsageError, match="Did you mean 'M2 Esports'"):
        ratings.forecast("m2", "Summit")
    with pytest.raises(pw.UsageError, match="Summit cannot play itself"):
        ratings.forecast("summit", "Summit")


def test_teams_that_finish_in_places_show_them_and_have_no_bracket():
    rows = careers(teams=8, rounds=10, size=2)[0].with_columns(pl.col("game") // 8, place=pl.col("team") + 1)
    columns = {key: key for key in ("player", "game", "team", "date", "place")}
    ratings = pw.rate(rows, profile={"columns": columns, "stats": PROFILE["stats"]})
    assert ratings.teams().select("team", "recent").row(0) == ("0", "1 1 1 1 1")
    with pytest.raises(pw.InputError, match="most of these games have more"):
        ratings.odds({"format": "round robin"})


def test_a_qualifying_mark_closes_ranks_and_a_filter_does_not():
    table = pw.read(careers(teams=6, rounds=70)[0], profile=PROFILE)
    ratings = pw.rate(table)
    regulars = ratings.players(min_games=40)
    assert regulars["rank"].to_list() == list(range(1, ratings.players().filter(pl.col("games") >= 40).height + 1))
    third = ratings.teams().row(2, named=True)
    assert ratings.teams(table.filter({"team": third["team"]})).rows(named=True) == [third]
    assert ratings.players(sort="form")["form"].is_sorted(descending=True)
