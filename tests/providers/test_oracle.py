"""Oracle's Elixir: one test for each oddity, on made-up files, and known facts of the real ones."""

from datetime import datetime, timedelta

import polars as pl
import pytest

import pullweight as pw

EVENING = datetime(2023, 5, 1, 22)
SLOTS = [(side, position) for side in ("Blue", "Red") for position in ("top", "jng", "mid", "bot", "sup", "team")]


def game(identifier, number=1, hours=0, teams=("North", "South"), **changes):
    """Twelve rows in the provider's layout."""
    seed = sum(map(ord, identifier))
    rows = [
        {
            "gameid": identifier,
            "league": "LEC",
            "date": str(EVENING + timedelta(hours=hours)),
            "game": number,
            "patch": "13.1",
            "side": side,
            "position": position,
            "playername": None if position == "team" else f"{teams[side == 'Red']} {side} {position}",
            "playerid": None if position == "team" else f"id:{side}:{position}",
            "teamname": teams[side == "Red"],
            "champion": f"pick {slot}",
            "gamelength": 1800,
            "result": int(side == "Blue"),
            "kills": 2,
            "deaths": 1,
            "assists": 3,
            "teamkills": 10,
            "damagetochampions": 15_000,
            "totalgold": 10_000 + seed,
            "visionscore": 30,
            "dpm": 500,
        }
        for slot, (side, position) in enumerate(SLOTS)
    ]
    return pl.DataFrame(rows).with_columns(**changes)


def read(*games, **options):
    return pw.read(pl.concat(games, how="vertical_relaxed"), **options)


def test_team_rows_are_left_out_and_stats_derived():
    table = read(game("a"))
    assert table.left_out == {"team totals": 2}
    row = table.frame.row(1, named=True)
    assert (row["role"], row["stat:kill_participation"], row["stat:damage_per_minute"]) == ("jungle", 0.5, 500)
    assert row["stat:gold_diff"] is None


def test_remakes_undecided_games_and_copies_are_left_out():
    copy = game("a", hours=1).with_columns(gameid=pl.lit("copy"))
    table = read(copy, game("a"), game("a"), game("b", gamelength=201), game("c", result=0))
    assert table.frame["game"].unique().to_list() == ["a"]
    reasons = ("repeated rows", "in remakes", "in games without one winner", "in repeated games")
    assert table.left_out == dict.fromkeys((*reasons, "team totals"), 10)


def test_patches_and_renamed_leagues_answer_to_both_spellings():
    table = read(game("a", league=pl.lit("WCS")), game("b", patch=pl.lit("13.01")))
    assert table.frame["period"].unique(maintain_order=True).to_list() == ["13.10", "13.01"]
    for where in ({"league": "WCS"}, {"league": "wlds"}, {"patch": "13.1"}, {"patch": "13.10"}):
        assert table.filter(where).frame["game"].unique().to_list() == ["a"]


def test_vision_of_zero_for_a_whole_game_is_missing():
    assert read(game("a", visionscore=0)).frame["stat:vision_per_minute"].is_null().all()


def test_unknown_players_are_different_people_and_lost_ids_are_found():
    unknown = {"playername": pl.lit("unknown player"), "playerid": None}
    frame = read(game("a"), game("b", playerid=None), game("c", **unknown), game("d", **unknown)).frame
    assert frame["player"][:10].to_list() == frame["player"][10:20].to_list()
    assert frame["player"][20:].n_unique() == 20


def test_one_id_twice_and_one_team_name_on_both_sides_lose_no_row():
    twice = pl.col("playerid").replace("id:Red:top", "id:Blue:top")
    frame = read(game("a"), game("b", playerid=twice), game("c", teams=("Same", "Same"))).frame
    assert frame.height == 30
    assert frame.filter(player="id:Blue:top")["side"].unique().to_list() == ["Blue"]
    assert frame.filter(game="c")["team"].n_unique() == 2


@pytest.mark.parametrize(
    ("numbers", "hours", "lengths"),
    [
        ((1, 2, 3), (0, 1.5, 3), [3]),
        ((1, 1, 2), (0, 1, 2), [1, 2]),
        ((2, 4), (0, 2), [2]),
        ((1, None, 3), (0, 1, 2), [3]),
        ((1, 2), (0, 48), [1, 1]),
    ],
)
def test_series_count_up_and_cross_midnight(numbers, hours, lengths):
    sides = [("North", "South"), ("South", "North")]
    frame = read(
        *(game(f"g{i}", n, h, sides[i % 2]) for i, (n, h) in enumerate(zip(numbers, hours, strict=True)))
    ).frame
    assert frame.group_by("series", maintain_order=True).agg(pl.col("game").n_unique())["game"].to_list() == lengths


def test_a_profile_can_mix_the_files_own_columns_with_the_supplied_ones():
    profile = {"columns": {"player": "player_id", "outcome": "win"}, "stats": {"dpm": "dpm"}}
    assert read(game("a"), profile=profile).frame["stat:dpm"].to_list() == [500] * 10


@pytest.mark.parametrize(
    ("series", "games"),
    [
        ("2023-09-10 LEC Fnatic v G2 Esports", 4),
        ("2023-04-23 LEC MAD Lions KOI v Team BDS", 5),
        ("2023-11-03 WLDs Bilibili Gaming v Gen.G", 5),
        ("2023-11-19 WLDs T1 v Weibo Gaming", 3),
        ("2022-11-05 WLDs DRX v T1", 5),
    ],
)
def test_known_real_series_have_their_games(oracle, series, games):
    assert oracle.frame.filter(series=series)["game"].n_unique() == games


def test_real_series_are_at_most_five_games_and_some_cross_midnight(oracle):
    series = oracle.frame.group_by("series").agg(pl.col("game").n_unique(), days=pl.col("date").dt.date().n_unique())
    assert series["game"].max() == 5
    assert series["days"].max() == 2
