"""Oracle's Elixir: one test for each oddity, on made-up files, and known facts of the real ones."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from tests.support import run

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


def test_a_share_stays_a_fraction_when_a_workbook_shows_it_as_a_percentage(tmp_path):
    game("a", damageshare=0.2).write_excel(tmp_path / "a.xlsx", column_formats={"damageshare": "0%"})
    assert pw.read(tmp_path / "a.xlsx").frame["stat:damage_share"].to_list() == [0.2] * 10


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
        ((3, 2, 1), (0, 1, 2), [3]),
        ((1, 2, 1, 2), (0, 1, 2, 3), [2, 2]),
        ((1, 2, 3), (0, 20, 21), [3]),
        ((1, 1), (0, 20), [1, 1]),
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


def games_of_series(table):
    """Each series' game numbers, and how many games it had."""
    series = table.frame.group_by("series", maintain_order=True)
    return series.agg(pl.col("game_number").unique().sort(), pl.col("series_games").max()).drop("series").rows()


def test_a_series_knows_of_games_that_it_lacks():
    pasted = game("b", 2, 1).with_columns(gameid=pl.lit("z"), game=3, champion=None)
    assert games_of_series(read(game("a"), game("b", 2, 1), pasted)) == [([1, 2], 3)]
    assert games_of_series(read(game("a"), game("b", 2, 1, result=0))) == [([1], 2)]
    assert games_of_series(read(game("a"), game("b", 2, 1, gamelength=200), game("c", 2, 2))) == [([1, 2], 2)]
    sides = [("North", "South"), ("South", "North")]
    level = [game(f"g{number}", number, number, sides[number % 2]) for number in range(1, 5)]
    assert games_of_series(read(*level)) == [([1, 2, 3, 4], 5)]


@pytest.mark.parametrize("true_number", [1, 2])
@pytest.mark.parametrize("teams", [("North", "South"), ("East", "West")])
def test_figures_pasted_over_another_game_stay_with_the_champions_that_they_suit(true_number, teams):
    def played(identifier, number, hours, carry, teams=("North", "South")):
        carries = (pl.col("side") == "Blue") == (carry == "Blue")
        return game(identifier, number, hours, teams).with_columns(
            champion=pl.when(carries).then(pl.lit("Carry")).otherwise(pl.lit("Tank")),
            damagetochampions=pl.when(carries).then(25_000).otherwise(8_000),
        )

    true = played("true", true_number, 0, "Blue")
    pasted = played("pasted", 3 - true_number, 0, "Red", teams).with_columns(true["damagetochampions", "totalgold"])
    history = [played(f"h{day}", 1, 48 * day, "Red") for day in range(1, 4)]
    for games in ([pasted, true, *history], [*history, true, pasted]):
        table = read(*games)
        assert set(table.frame["game"]) == {"true", "h1", "h2", "h3"}
        assert table.left_out["in repeated games"] == 10


def test_games_that_are_alike_only_in_their_totals_both_count():
    swapped = game("a").with_columns(gameid=pl.lit("b"), kills=pl.Series([1, 3] + [2] * 10))
    assert len(read(game("a"), swapped)) == 20


def test_one_players_games_without_gold_are_not_taken_for_copies():
    assert len(read(game("a")[:1].drop("totalgold"), game("b")[:1].drop("totalgold"))) == 2


def saved(folder, **frames):
    for name, frame in frames.items():
        frame.write_csv(folder / f"{name}.csv")
    return folder


@pytest.mark.parametrize("name", ["a", "z"])
def test_a_copy_that_lacks_values_or_is_spelled_otherwise_yields_to_the_fuller_one(name, tmp_path):
    full = game("a", league=pl.lit("WLDs"), date=pl.lit("2023-05-01 22:00:41"))
    thin = game("a", league=pl.lit("WCS"), playerid=None, side=pl.col("side").str.to_uppercase()).drop("visionscore")
    table = pw.read(saved(tmp_path, m=full, **{name: thin}))
    assert_frame_equal(table.frame, read(full).frame)
    assert table.left_out["repeated rows"] == 10


@pytest.mark.parametrize(
    ("change", "column"),
    [({"kills": 7}, "kills"), ({"result": 0}, "result"), ({"playername": pl.lit("Sub")}, "playername")],
)
@pytest.mark.parametrize("whole_rows", [True, False])
def test_a_correction_is_refused_with_both_places_and_never_thrown_away(change, column, whole_rows, tmp_path):
    fix = game("b")[2].with_columns(**change)
    saved(
        tmp_path,
        year=pl.concat([game("a"), game("b")]),
        fixes=fix if whole_rows else fix["gameid", "side", "position", column],
    )
    with pytest.raises(pw.InputError, match=f"Blue mid in game b.*'{column}'.*fixes.csv, row 2 and .*year.csv, row 16"):
        pw.read(tmp_path)


def test_a_copy_saved_by_r_has_no_player_called_na(tmp_path):
    rows = pl.concat([game("a"), game("b", 2, 1, playerid=None, visionscore=None)], how="vertical_relaxed")
    rows.write_csv(tmp_path / "year.csv", null_value="NA")
    assert_frame_equal(pw.read(tmp_path).frame, read(rows).frame)


@pytest.mark.parametrize("row", [0, 10])
def test_a_gap_in_one_row_does_not_take_a_game_from_its_league_or_series(row):
    gaps = game("b", 2, 1).with_columns(pl.when(pl.int_range(12) != row).then(pl.col("league", "date", "game")))
    assert read(game("a"), gaps).frame["league", "series"].unique().rows() == [("LEC", "2023-05-01 LEC North v South")]


def test_two_players_with_one_position_both_count():
    assert len(read(game("a", position=pl.col("position").replace("mid", "top")))) == 10


def test_an_id_that_was_given_to_two_games_loses_neither():
    later = game("b", hours=24 * 300, gamelength=2000).with_columns(gameid=pl.lit("a"))
    assert read(game("a"), later).frame["game"].unique().sort().to_list() == ["a (2023-05-01)", "a (2024-02-25)"]


def test_files_without_sides_or_total_cs_lose_nothing():
    frame = read(game("a", cspm=8).drop("side"), game("b", 2, 1, cspm=8).drop("side")).frame
    assert frame["stat:cs_per_minute"].to_list() == [8] * 20
    assert frame["series"].unique().to_list() == ["2023-05-01 LEC North v South"]


@pytest.mark.parametrize(
    ("written", "league"), [("LTA S", "CBLOL"), ("LTA N", "LCS"), ("eu lcs", "LEC"), ("Riot", "Riot")]
)
def test_renamed_leagues_are_joined(written, league):
    assert set(read(game("a", league=pl.lit(written))).frame["league"]) == {league}


def test_the_order_of_rows_changes_nothing():
    rows = pl.concat(
        [game("a"), game("b", 2, 1, playerid=None), game("a"), game("c", 1, 30, visionscore=0)], how="vertical_relaxed"
    )
    for seed in range(3):
        assert_frame_equal(
            read(rows.sample(fraction=1, shuffle=True, seed=seed)).frame, read(rows).frame, check_row_order=False
        )


def test_saved_scores_in_the_folder_are_skipped(tmp_path):
    saved(tmp_path, year=pl.concat(game(f"g{number}", hours=24 * number) for number in range(9)))
    before = run("score", tmp_path, "--per", "row", "-o", tmp_path / "a.csv")
    after = run("score", tmp_path, "--per", "row")
    assert (before.code, after.out) == (0, (tmp_path / "a.csv").read_text(encoding="utf-8-sig"))
    assert "Skipped 1 file" in after.err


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


def test_no_real_series_has_a_fourth_win_and_the_pasted_games_are_gone(oracle):
    wins = oracle.frame.filter(outcome=1).group_by("series", "team").agg(pl.col("game").n_unique())
    assert wins["game"].max() == 3
    assert oracle.left_out["in repeated games"] == 70
    assert games_of_series(oracle.filter({"series": "2023-09-09 LEC Fnatic v MAD Lions KOI"})) == [([2, 3, 5], 5)]
