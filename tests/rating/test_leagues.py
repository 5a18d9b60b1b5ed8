"""Homes and cups, tiers, groups of leagues that can be compared, and comparisons of players."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from benchmarks.careers import PROFILE, careers
from pullweight.profile import load_profile
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS
from pullweight.rating.tiers import Tiers
from tests.support import run

_SHARED = ("game", "team", "player")


def league(name, first_id, seed=0, rounds=29, **size):
    """Six teams that meet nobody else, from 1 January to 22 April."""
    rows = careers(**{"teams": 6, "rounds": rounds, "size": 3, "seed": seed, **size})[0]
    return rows.with_columns(pl.col(_SHARED) + first_id, league=pl.lit(name))


def cup(name, pairs, start, games=8, hours=5):
    """Games between pairs of teams, each won by the first. The box scores are borrowed from the teams' first games."""
    rows = pl.concat([NORTH, SOUTH, league("", 2000)])
    parts = [
        rows.filter(team=team)
        .head(3)
        .with_columns(
            game=pl.lit(start.toordinal() * 100 + number, pl.Int64),
            win=pl.lit(team == pair[0], pl.Int64),
            league=pl.lit(name),
            date=pl.lit(start).cast(pl.Datetime("us")) + timedelta(hours=hours * number),
        )
        for number, pair in enumerate(pairs * games)
        for team in pair
    ]
    return pl.concat(parts)


NORTH, SOUTH = league("North", 0), league("South", 1000, seed=1)
APART = pl.concat([NORTH, SOUTH])


def rate(*parts, **keys):
    return pw.rate(pl.concat(parts), profile=PROFILE | keys, tune_until="2024-04-30")


def homes(ratings):
    return dict(ratings.players().select("team", "league").unique().rows())


def test_a_long_cup_is_nobodys_home():
    ratings = rate(APART, cup("Cup", [(0, 1000), (1, 2000)], date(2024, 7, 1), games=40))
    assert [homes(ratings)[team] for team in ("0", "1000", "2000")] == ["North", "South", None]
    assert set(ratings.leagues()["league"]) == {"North", "South"}


def test_a_cup_that_runs_beside_the_leagues_is_no_league():
    weekly = cup("Cup", [(0, 2000), (2001, 2002)], date(2024, 1, 10), games=14, hours=84)
    assert set(rate(APART, weekly).leagues()["league"]) == {"North", "South"}


def test_a_cup_before_the_season_is_no_league():
    ratings = rate(APART, cup("Cup", [(0, 1000), (1, 2000)], date(2023, 12, 20)))
    assert [homes(ratings)[team] for team in ("0", "1000", "2000")] == ["North", "South", None]


def test_a_cup_is_told_from_leagues_that_last_only_days():
    short = APART.with_columns(date=pl.col("date").min() + (pl.col("date") - pl.col("date").min()) / 20)
    ratings = rate(short, cup("Cup", [(0, 1000), (1, 1001)], date(2024, 1, 9), games=4))
    assert set(ratings.leagues()["league"]) == {"North", "South"}


def test_a_promoted_team_is_at_home_in_its_new_league():
    next_season = NORTH.with_columns(
        pl.col("game") + 5000,
        pl.col("date").dt.offset_by("1y"),
        *(pl.when(team=0).then(pl.col(key) + 1000).otherwise(key).alias(key) for key in ("team", "player")),
    )
    assert homes(rate(APART, next_season.head(60)))["1000"] == "North"


def test_the_input_can_name_the_home_league():
    rows = APART.with_columns(region="league", league=pl.format("Week {}", pl.col("date").dt.week()))
    ratings = pw.rate(rows, profile=PROFILE | {"columns": PROFILE["columns"] | {"home_league": "region"}})
    assert_frame_equal(ratings.players(), pw.rate(APART, profile=PROFILE).players())


def test_no_forecast_changes_when_later_games_are_added():
    rows = pl.concat([APART, cup("Cup", [(0, 1000), (1, 2000)], date(2024, 1, 20))])
    whole, early = (pw.rate(rows, profile=PROFILE, until=until).games() for until in (None, "2024-01-21"))
    assert_frame_equal(whole.head(early.height), early)


def test_leagues_that_nothing_compares_are_ranked_apart_and_forecast_with_doubt():
    apart, linked = rate(APART), rate(APART, cup("Cup", [(0, 1000), (1001, 1)], date(2024, 5, 1), games=3))
    assert apart.players()["rank"].to_list() == list(range(1, 19)) * 2
    assert apart.teams().filter(rank=1).height == apart.leagues()["group"].n_unique() == 2
    assert "group" not in linked.players()
    assert "group" in rate(APART, cup("Cup", [(0, 1000)], date(2024, 5, 1), games=2)).players()
    widths = [each.series("2", "1002").select(pl.col("high") - pl.col("low"))[0, 0] for each in (apart, linked)]
    assert widths[0] > widths[1]


def test_a_line_up_of_another_group_is_forecast_as_its_fixture_would_be():
    west = league("West", 2000)
    ratings = rate(APART, west, cup("Cup", [(0, 1000), (1001, 1)], date(2024, 4, 23)))
    fixture = cup("Cup", [(2, 2002)], date(2024, 5, 1), games=1).with_columns(
        win=None, side=None, date=ratings.as_of + timedelta(days=1)
    )
    expected = ratings.update(fixture).games()["win_probability"][0]
    assert ratings.forecast("2", "2002") == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("leagues", "gap"),
    [
        ({"north": 2, "SOUTH": 1}, 200),
        ({"North": {"tier": 2, "rating": 1400}, "South": {"tier": 1, "rating": 1900}}, 500),
    ],
)
def test_tiers_compare_leagues_that_never_meet(leagues, gap):
    ratings = rate(APART, leagues=leagues)
    board = ratings.leagues()
    assert board.select("league", "tier").rows() == [("South", 1), ("North", 2)]
    assert board["rating"][0] - board["rating"][1] == pytest.approx(gap, abs=25)
    assert ratings.players()["rank"].to_list() == list(range(1, 37))
    assert ratings.players(tier=1)["league"].unique().to_list() == ["South"]


def test_a_league_that_opens_with_series_starts_no_lower_for_it():
    """Each pair plays three games before the next pair's first, so most players have soon played before."""
    first = SOUTH.head(18)
    series = pl.concat(
        first.with_columns(
            pl.col("game") + 500 + 10 * turn, pl.col("date") + pl.duration(hours=pl.col("game") % 10 * 8 + turn)
        )
        for turn in range(3)
    )
    ratings = rate(NORTH, series, SOUTH[18:], leagues={"North": 1, "South": 1}).leagues()["rating"]
    assert ratings[0] - ratings[1] < 20


def test_games_correct_a_wrong_tier():
    games = cup("Cup", [(team, 1000 + team) for team in range(6)], date(2024, 5, 1), games=10)
    assert rate(APART, games, leagues={"North": 2, "South": 1}).leagues()["league"][0] == "North"


def test_a_tier_without_a_rating_is_placed_by_those_with_one():
    leagues = {"A": {"tier": 1, "rating": 2000}, "B": {"tier": 1, "rating": 1800}, "C": 1, "D": 3, "E": "cup"}
    tiers = Tiers.of(load_profile(PROFILE | {"leagues": leagues}), [*"ABCDEF"])
    assert np.allclose(tiers.level * POINTS_PER_LOG_ODDS, [500, 300, 400, 0, 0, 0])
    assert tiers.is_cup.tolist() == [False] * 4 + [True, False]
    for wrong in (0, "first", {"rating": 1500}):
        with pytest.raises(pw.ProfileError, match="leagues"):
            load_profile(PROFILE | {"leagues": {"A": wrong}})


def test_players_who_fail_after_a_move_lower_their_old_league():
    """One in each team moves north, and is by far its worst player there."""
    mover = pl.col("player") % 3 == 0
    next_season = NORTH.with_columns(
        pl.col("game") + 5000,
        pl.col("date").dt.offset_by("5mo"),
        player=pl.col("player") + 1000 * mover,
        points=pl.when(mover).then(pl.col("points") // 4).otherwise("points"),
    )
    stayed = pl.col("player").cast(pl.Int64) % 3 > 0

    def gap(*parts):
        means = dict(rate(*parts).players().filter(stayed).group_by("league").agg(pl.mean("rating")).rows())
        return means["North"] - means["South"]

    assert gap(APART, next_season) > gap(APART) + 100


def test_the_role_is_the_usual_one():
    role = pl.when(pl.col("date") == pl.col("date").max()).then(pl.col("player") + 1).otherwise("player") % 3
    players = pw.rate(
        NORTH.with_columns(role=role), profile=PROFILE | {"columns": PROFILE["columns"] | {"role": "role"}}
    )
    assert all(int(player) % 3 == int(role) for player, role in players.players().select("player", "role").rows())


def test_intervals_within_a_league_and_comparisons_come_true():
    covered, chances, better = [], [], []
    for seed in range(6):
        rows, skills = careers(teams=12, rounds=29, leagues=2, seed=seed, clarity=0.6)
        ratings = pw.rate(rows.filter(pl.col("league") < 2), profile=PROFILE)
        players = ratings.players().join(skills, on="player").sort("player")
        assert (players["league_high"] - players["league_low"] < players["high"] - players["low"]).all()
        truth = pl.mean("rating") + POINTS_PER_LOG_ODDS * (pl.col("skill") - pl.mean("skill"))
        covered += players.select(truth.over("league").is_between("league_low", "league_high")).to_series().to_list()
        pairs = players.sort("league", "player").select("player", "skill").rows()
        for (one, skill), (other, other_skill) in zip(pairs[:15], pairs[15:30], strict=True):
            chance = ratings.compare(one, other)["better_probability"]
            assert chance.sum() == pytest.approx(1)
            chances.append(chance.max())
            better.append((chance[0] > 0.5) == (skill > other_skill))
    assert 0.88 <= np.mean(covered) <= 0.99
    assert np.mean(chances) == pytest.approx(np.mean(better), abs=0.08)


def test_the_command_compares_two_players(tmp_path):
    rows, path = pw.simulate.league(teams=4, games=40).rows, tmp_path / "games.csv"
    rows.write_csv(path)
    one, other = rows["player_name"][:2]
    table = run("rate", path, "--player", one, "--against", other).table
    assert np.allclose(table["better_probability"], pw.rate(rows).compare(one, other)["better_probability"])
    assert "same player" in run("rate", path, "--player", one, "--against", one).err


def test_one_real_year_puts_first_tiers_above_their_feeders_and_files_nobody_under_a_cup(oracle):
    ratings = pw.rate(oracle.filter(since="2023-01-01"))
    leagues = dict(ratings.leagues().select("league", "rating").rows())
    assert not {"MSI", "WLDs", "EM", "CDF", "EPL", "IC"} & set(leagues)
    assert (
        min(leagues[top] - leagues[feeder] for top, feeder in [("LEC", "LFL"), ("LCK", "LAS"), ("CBLOL", "CBLOLA")])
        > 100
    )


def test_a_team_seen_once_in_a_cup_is_ranked_with_those_that_it_met():
    guests = cup("Cup", [(0, 2000)], date(2024, 5, 1), games=1)
    players = rate(NORTH, guests).players()
    assert ("group" in players, players["rank"].to_list()) == (False, list(range(1, 22)))
    among_themselves = cup("Cup", [(2000, 2001)], date(2024, 5, 2), games=4)
    assert "group" in rate(NORTH, guests, among_themselves, leagues={"Cup": "cup"}).players()
