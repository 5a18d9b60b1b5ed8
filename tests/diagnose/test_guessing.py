"""`init` and `guess_profile`, on real exports and on made-up ones in the shapes that exports take."""

import tomllib

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col
from polars.testing import assert_series_equal

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess import sheet
from pullweight.profile import load_profile
from tests.diagnose.box_scores import (
    FIGURES,
    GAMES,
    HOME,
    NOISE,
    OUTCOMES,
    PLAIN,
    ROLES,
    WON,
    box_scores,
    either,
    table_of,
)
from tests.support import real, run


def careers():
    played = box_scores(400, 8).filter(pl.int_range(pl.len()).hash(0) % 50 < 8 + col("player").hash(0) % 42)
    return played.group_by("player", maintain_order=True).agg(
        col(*FIGURES).sum(), games=pl.len(), wins=WON.sum(), losses=(~WON).sum()
    )


def test_every_key_of_a_plain_export_is_found():
    rows = PLAIN.with_columns(
        player_id=col("player").str.slice(7), team_id=col("team").rank("dense"), series_id=col("game_id") // 3,
        season=2023 + col("game_id") % 7000 // 45, jersey=col("player").hash() % 90,
    )  # fmt: skip
    profile = pw.guess_profile(rows)
    expected = {"player": "player_id", "name": "player", "outcome": "result", "game": "game_id", "team": "team_id"}
    expected |= {"team_name": "team", "side": "side", "date": "date", "role": "role", "series": "series_id"}
    assert {key: getattr(profile.columns, key) for key in expected} == expected
    assert (profile.columns.period, profile.cohort) == ("season", ("role",))
    assert profile.stats == {stat: stat for stat in FIGURES}


def test_columns_with_meaningless_names_are_found_by_their_values():
    columns = pw.guess_profile(PLAIN.drop("opponent").rename(lambda name: name[::-1])).columns
    found = [getattr(columns, key)[::-1] for key in ("player", "game", "team", "side", "date", "outcome")]
    assert found == ["player", "game_id", "team", "side", "date", "result"]


@pytest.mark.parametrize(
    "columns",
    [
        {"team_score": "own", "opp_score": "other"},
        {"ftr": either(col("result") == "D", pl.lit("D"), either(WON == HOME, pl.lit("H"), pl.lit("A")))},
        {"summary result": either(col("result") == "D", pl.lit("tie"), either(WON, "team", "opponent") + " won by 2")},
        {"outcome": col("result").replace({"W": "Won Match", "L": "lost by 5 runs"})},
        {"game.home_score": either(HOME, "own", "other"), "game.visitor_score": either(HOME, "other", "own")},
        {"GF": "own", "GA": "other"},
        {"score": "own"},
        {"won": "own", "lost": "other"},
        {"home_score": either(HOME, "own", "other"), "away_score": either(HOME, "other", "own")},
        {"final": pl.format("{}-{}", "own", "other")},
        {"winner": either(col("result") == "D", pl.lit("draw"), either(WON, "team", "opponent"))},
        {"Ergebnis": col("result").replace({"W": "Sieg", "L": "Niederlage", "D": "Remis"})},
        {"outcome": col("result").replace({"W": "2", "L": "3", "D": "1"})},
        {"goals": either(col("role") == "mid", "own", 0)},
    ],
    ids="/".join,
)
def test_the_outcome_is_worked_out_where_no_column_holds_it(columns):
    table = table_of(GAMES.with_columns(**columns).drop("own", "other", "result"))
    assert_series_equal(table.frame["outcome"], OUTCOMES)
    assert set(table.profile.stats) - {"goals"} == set(FIGURES)


def test_a_win_for_one_side_is_turned_around_for_the_other():
    rows = PLAIN.filter(col("result") != "D")
    table = table_of(rows.with_columns(home_win=WON == HOME).drop("result"))
    assert table.frame["outcome"].to_list() == (rows["result"] == "W").cast(float).to_list()


def test_without_any_result_init_names_the_candidates_and_still_prints_the_rest(tmp_path):
    rows = PLAIN.with_columns(mood=col("result").replace({"W": "happy", "L": "sad", "D": "sad"})).drop("result")
    rows.write_csv(tmp_path / "box.csv")
    finished = run("init", tmp_path / "box.csv")
    assert finished.code == 2
    assert "Cannot tell who won. Candidates: 'mood'" in finished.err
    assert tomllib.loads(finished.out)["columns"]["player"] == "player"


@pytest.mark.parametrize(
    "rows",
    [
        PLAIN.drop("game_id"),
        PLAIN.with_columns(home_team=either(HOME, "team", "opponent")).drop("game_id", "opponent"),
        PLAIN.with_columns(match_id=col("game_id") // 6, map=col("game_id") % 6).drop("game_id", "date"),
    ],
    ids=["date and teams", "date and host", "match and map"],
)
def test_games_are_found_without_a_game_id(rows):
    games = table_of(rows.sample(fraction=1, shuffle=True, seed=0)).frame["game"]
    assert games.unique_counts().to_list() == [10] * 90


@pytest.mark.parametrize(
    "record",
    [
        [col("games", "wins", "losses")],
        [col("wins", "losses")],
        [col("games").alias("GP"), (100 * col("wins") / col("games")).alias("Win %")],
    ],
    ids=["wins and games", "wins and losses", "win rate"],
)
def test_totals_are_read_from_any_form_of_record(record):
    totals = careers()
    table = table_of(totals.select("player", *FIGURES, *record))
    assert table.frame["games"].to_list() == totals["games"].to_list()
    assert table.frame["outcome"].to_numpy() == pytest.approx(totals["wins"].to_numpy())
    assert list(table.profile.stats) == list(FIGURES)


def test_d_is_draws_beside_wins_and_losses_and_deaths_elsewhere():
    totals = careers().rename({"wins": "W", "losses": "L"})
    assert (
        pw.guess_profile(totals.select("player", "W", pl.lit(2).alias("D"), "L", "kills")).columns.games == "W + L + D"
    )
    assert pw.guess_profile(totals.select("player", "W", "L", K="kills", D="deaths")).stats == {"k": "K", "d": "D"}


def test_mistakes_that_grow_with_playing_time_weigh_less_in_the_sheep_score():
    minutes = (25 + 8 * NOISE).clip(2).round()
    rows = PLAIN.with_columns((col(*FIGURES) * minutes).round(), minutes=minutes)
    assert pw.guess_profile(rows).sections["sheep"]["weights"] == {"deaths": 0.25}


def test_averages_among_totals_are_not_divided_by_games_again():
    totals = careers()
    averaged = totals.with_columns(col("kills") / col("games"), (col("damage") / col("games")).round())
    scores = [pw.fit(table := table_of(rows)).score(table, per="row")["score"] for rows in (totals, averaged)]
    assert (scores[0] - scores[1]).abs().max() <= 1


@pytest.mark.parametrize(
    "extra",
    [
        PLAIN.filter(col("role") == "mid").with_columns(player=pl.lit("Team Totals"), kills=50 + col("kills")),
        PLAIN.filter(col("role") == "mid").with_columns(player="team"),
        PLAIN.filter(col("role") == "mid").with_columns(col("player") + " Jr", minutes=0).drop(FIGURES),
        PLAIN.filter(col("role") == "mid").with_columns(col("player") + " Jr").drop(FIGURES),
        PLAIN.with_columns(half=pl.lit("first"), kills=col("kills") // 2),
    ],
    ids=["totals", "named after the team", "no minutes", "no figures", "a breakdown"],
)
def test_rows_that_are_not_a_players_game_are_left_out(extra):
    usual = {"half": pl.lit("all"), "minutes": (30 + 4 * NOISE).round()}
    rows = PLAIN.with_columns(**{name: value for name, value in usual.items() if name in extra})
    table = table_of(pl.concat([extra, rows], how="diagonal_relaxed"))
    assert table.frame["stat:kills"].to_list() == PLAIN["kills"].to_list()


def test_leaks_are_found_by_name_and_by_their_values():
    margin = col("own") - col("other")
    rows = GAMES.with_columns(
        plus_minus=NOISE.round(),
        swing=margin + (col("damage") - col("damage").mean().over("game_id", "team")) / 100,
        stars=(WON & (NOISE > 1)).cast(int),
        coins=100 * WON + 10 * NOISE,
    )
    guessed = guess(rows)
    assert list(guessed.profile().stats) == list(FIGURES)
    for reason in ("swing: its sign", "stars: only winners", "coins: it is nearly the result", "own, other"):
        assert reason in guessed.toml


def test_stats_that_follow_from_others_are_left_out():
    near = col("kills") // 3 + (NOISE > 0)
    rows = PLAIN.with_columns(
        (col("kills") / col("deaths").clip(1)).round(2).alias("k/d"),
        spread=col("kills") - col("deaths"),
        frags="kills",
        near_damage=near * 200,
        far_damage=col("damage") - near * 200,
    )
    assert list(pw.guess_profile(rows).stats) == list(FIGURES)


def test_attempts_become_misses_even_from_cells_such_as_5_12():
    misses = (3 + NOISE).round().clip(0).cast(int)
    made = (col("damage") // 400).cast(int)
    for columns in ({"FGM": made, "FGA": made + misses}, {"FG": pl.format("{}-{}", made, made + misses)}):
        assert table_of(PLAIN.with_columns(**columns)).frame["stat:fg_missed"].to_list() == misses.to_list()


def test_counts_become_rates_only_if_they_grow_with_the_games_length():
    seconds = 1200 + col("game_id") * 397 % 1500
    rows = PLAIN.with_columns(duration=seconds, damage=col("damage") * seconds / 60)
    table = table_of(rows)
    assert list(table.profile.stats) == ["kills", "deaths", "damage_per_minute"]
    assert table.frame["stat:damage_per_minute"].to_numpy() == pytest.approx(PLAIN["damage"].to_numpy())


def test_zeros_of_another_mode_or_an_unrecorded_game_are_missing():
    hill, unrecorded = col("game_id") % 2 == 0, col("game_id") < 7010
    rows = PLAIN.with_columns(
        mode=either(hill, pl.lit("Hill"), pl.lit("Bomb")),
        captures=either(hill, (2 + NOISE).round().clip(0), 0),
        damage=either(unrecorded, 0, "damage"),
    )
    frame = table_of(rows).frame
    assert frame["stat:captures"].is_null().equals(rows.select(~hill).to_series())
    assert frame["stat:damage"].is_null().equals(rows.select(unrecorded).to_series())
    assert frame["stat:kills"].null_count() == 0


def test_a_rare_or_missing_role_still_gets_a_score():
    table = table_of(PLAIN.with_columns(PLAIN["role"].clone().scatter([0, 1], ["sub", None])))
    scores = pw.fit(table).score(table, per="row")
    assert scores["score"].null_count() == 0
    assert scores["cohort"][:3].to_list() == ["all", "all", "all / mid"]


def test_sixty_rows_with_five_roles_work_in_two_commands(tmp_path):
    box_scores(6, 2).drop("own", "other").write_csv(tmp_path / "sheet.csv")
    (tmp_path / "game.toml").write_text(run("init", tmp_path / "sheet.csv").out)
    scores = run("score", tmp_path / "sheet.csv", "--profile", tmp_path / "game.toml", "--per", "row").table
    assert (scores["score"].count(), set(scores["cohort"])) == (60, set(ROLES))


def test_the_only_player_of_a_role_is_not_compared_with_themself():
    guessed = guess(box_scores(12, 2).filter(col("team") == "Club A"))
    assert guessed.profile().cohort == ()
    assert "have one player" in guessed.doubts[0]


def test_names_typed_in_two_ways_are_one_player():
    table = table_of(PLAIN.with_columns(player=either(HOME, col("player").str.to_uppercase(), "player")))
    assert table.frame["player"].n_unique() == 30


def test_a_stray_cell_is_named():
    rows = PLAIN.with_columns(PLAIN["kills"].cast(str).scatter(7, "1O"))
    assert "row 8, column 'kills': '1O' is not a number" in guess(rows).doubts[0]
    assert table_of(rows).frame["stat:kills"].is_null().arg_true().to_list() == [7]


def test_one_stat_a_row_without_a_game_is_refused_with_the_remedy():
    with pytest.raises(pw.InputError, match="Add the game"):
        pw.guess_profile(PLAIN.unpivot(FIGURES, index=["player", "result"]))


def test_a_sample_of_a_large_input_gives_the_same_keys_and_stats(monkeypatch):
    rows = box_scores(600).drop("own", "other")
    whole = pw.guess_profile(rows)
    monkeypatch.setattr(sheet, "_MOST_ROWS", 2000)
    guessed = guess(rows)
    assert "a sample of 2,000 rows" in guessed.toml
    assert (guessed.profile().stats, guessed.profile().columns.game) == (whole.stats, "game_id")


def test_the_sheep_score_and_ratings_run_on_a_guessed_profile():
    table = table_of(PLAIN)
    assert pw.fit(table, "sheep").score(table)["score"].is_between(0, 10).all()
    assert pw.rate(table).players().height == 30


@settings(max_examples=25)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8"), min_size=1, max_size=6) | st.text("'\"\\#\n ]=", min_size=1),
        min_size=2,
        max_size=2,
    )
)
def test_the_profile_is_valid_whatever_the_columns_are_called(names):
    first, second = (f"{name}q{index}" for index, name in enumerate(names))
    rows = PLAIN.head(200).with_columns(damage=either(col("game_id") < 7003, 0, "damage"))
    table = table_of(rows.rename({"damage": first, "opponent": second}))
    assert table.frame.select("^stat:.*$").to_series(-1).null_count() == 30


CELLS = st.sampled_from(
    [None, "0", "1", "2", "-3", "0.5", "W", "L", "a", "b", "Total", "all", "2024-01-31", "3-1", "1e300"]
)
NAMES = st.sampled_from(
    ["player", "id", "team", "game", "date", "result", "wins", "games", "minutes", "role", "mode", "kills", "score", ""]
)


@given(
    st.integers(0, 24).flatmap(
        lambda n: st.dictionaries(
            NAMES, st.lists(CELLS, min_size=1, max_size=3).map(lambda cells: (cells * n)[:n]), min_size=1
        )
    )
)
def test_any_table_gives_a_profile_or_our_own_error(columns):
    rows = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    try:
        profile = pw.guess_profile(rows)
    except pw.InputError:
        return
    assert profile.stats


@pytest.mark.parametrize(
    ("folder", "wanted", "leaks", "stars"),
    [
        ("wnba", ["points", "rebounds"], ["plus_minus", "team_score", "jersey"], {"A'ja Wilson", "Breanna Stewart"}),
        ("cod", ["kills", "damage dealt"], ["+/-", "snd survives", "match id"], {"Simp", "Octane"}),
        ("r6", ["kills", "deaths"], ["losess", "wins", "xp"], set()),
        ("lol/golgg", ["Kills", "GD@15"], ["Victory", "Game ID"], {"Chovy", "Keria"}),
    ],
)
def test_real_exports_need_no_edits(tmp_path, folder, wanted, leaks, stars):
    (tmp_path / "game.toml").write_text(run("init", real(folder)).out)
    formulas = load_profile(tmp_path / "game.toml").stats.values()
    assert "score" not in formulas
    assert [name for name in wanted + leaks if any(name in formula for formula in formulas)] == wanted
    board = run("score", real(folder), "--profile", tmp_path / "game.toml").table
    assert stars <= set(board.sort("adjusted", descending=True)["name"][:5])


def test_input_that_a_built_in_profile_reads_gets_that_profile():
    path = real("lol/oracle-copies/2021_jan_117col.csv.gz")
    assert pw.guess_profile(path) == load_profile("lol")
    assert "--profile is not needed" in run("init", path).out


def test_a_players_team_and_opposition_are_not_taken_for_their_name_and_role():
    rows = PLAIN.select(
        "game_id", "result", *FIGURES, playerteamName="team", Opposition="opponent",
        firstName=pl.lit("Ada"), lastName=col("player").str.replace(" ", ""),
    )  # fmt: skip
    table = table_of(rows)
    assert (table.frame["player"].n_unique(), table.profile.columns.team) == (30, "playerteamName")
    assert not table.profile.cohort


def test_a_prefix_does_not_hide_what_a_column_is():
    rows = PLAIN.with_columns((25 + 4 * NOISE).round().alias("stats.minutes"))
    assert pw.guess_profile(rows).columns.duration == "stats.minutes"


SHORT = {name: col(name).str.slice(5) for name in ("team", "opponent")}


@pytest.mark.parametrize(
    "columns",
    [
        {"matchup": SHORT["team"] + either(HOME, pl.lit(" vs. "), pl.lit(" @ ")) + SHORT["opponent"]},
        {"country": col("team"), "opposition": "v " + col("opponent")},
        {"club": either(NOISE > 1, col("team").str.to_uppercase(), col("team")), "against": col("opponent")},
    ],
)
def test_teams_are_paired_up_however_they_are_written(columns):
    rows = PLAIN.with_columns(**columns).drop("game_id", "team", "opponent").sample(fraction=1, shuffle=True, seed=0)
    table = table_of(rows).frame
    assert (table["game"].unique_counts().to_list(), table["team"].n_unique()) == ([10] * 90, 6)


def test_each_file_or_sheet_can_be_one_game(tmp_path):
    games = PLAIN.head(60).drop("date").partition_by("game_id", include_key=False)
    with xlsxwriter.Workbook(tmp_path / "season.xlsx") as book:
        for number, game in enumerate(games):
            game.write_csv(tmp_path / f"{number}.csv")
            game.write_excel(book)
    for source in (tmp_path / "season.xlsx", tmp_path / "*.csv"):
        table = table_of(source)
        assert table.profile.columns.game == "input_name"
        assert table.frame["game"].unique_counts().to_list() == [10] * 6
    assert len(pw.read(tmp_path / "0.csv", profile=pw.guess_profile(tmp_path / "*.csv"))) == 10


def test_merged_cells_are_named_as_the_cause():
    rows = PLAIN.with_columns(pl.when(pl.int_range(pl.len()) % 5 == 0).then(col("team", "result")).name.keep())
    with pytest.raises(pw.InputError, match=r"'team', 'result', as with merged cells"):
        guess(rows)


def test_blanks_are_zeros_only_in_a_tally_that_has_no_zero():
    tally = (NOISE + 1).round().clip(0).cast(int)
    rows = PLAIN.with_columns(steals=tally.replace(0, None), blocks=pl.when(HOME).then(tally.reverse()))
    table = table_of(rows).frame
    assert table["stat:steals"].to_list() == tally.to_list()
    assert table["stat:blocks"].null_count() == PLAIN.height / 2


def test_a_fixture_that_recurs_is_no_series():
    host = either(HOME, col("team"), col("opponent")) + " v " + either(HOME, col("opponent"), col("team"))
    assert pw.guess_profile(PLAIN.with_columns(match=host)).columns.series is None


def test_double_spaces_and_a_not_out_star_change_nothing():
    rows = PLAIN.with_columns(
        player=either(NOISE > 1, col("player").str.replace(" ", "  "), col("player")),
        kills=col("kills").cast(str) + either(NOISE > 0, pl.lit("*"), pl.lit("")),
    )
    assert table_of(rows).frame.equals(table_of(PLAIN).frame)


def test_json_with_an_object_for_each_side_gives_both_sides():
    def side(rows):
        players = [
            {"name": row["player"], "stats": {name: row[name] for name in FIGURES}} for row in rows.rows(named=True)
        ]
        return {"name": rows["team"][0], "result": rows["result"][0], "players": players}

    games = [
        {"game_id": game["game_id"][0], "home": side(game.filter(HOME)), "away": side(game.filter(~HOME))}
        for game in PLAIN.partition_by("game_id")
    ]
    columns = ("player", "game", "team", "side", "outcome", *(f"stat:{name}" for name in FIGURES))
    assert table_of(games).frame.select(columns).equals(table_of(PLAIN).frame.select(columns))
    assert len(pw.read({"meta": {"version": 1}, "box": games[0]}, profile=pw.guess_profile(games))) == 10


def test_a_column_of_notes_does_not_lose_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "season.xlsx") as book:
        PLAIN[:400].write_excel(book)
        PLAIN[400:].with_columns(notes=pl.when(col("kills") > 11).then(pl.lit("on fire"))).write_excel(book)
        careers().write_excel(book)
    assert len(table_of(tmp_path / "season.xlsx")) == PLAIN.height


@pytest.mark.parametrize(
    "cells",
    [
        {"KDA": pl.concat_str(FIGURES, separator="/").str.strip_suffix(".0")},
        {"K (hs)": pl.format("{} ({})", "kills", col("kills") // 2), "D": col("deaths")},
    ],
)
def test_figures_that_share_a_cell_are_taken_out(cells):
    table = table_of(PLAIN.with_columns(**cells).drop(FIGURES)).frame
    assert (table["stat:k"].to_list(), table["stat:d"].to_list()) == (
        PLAIN["kills"].to_list(),
        PLAIN["deaths"].to_list(),
    )


def test_the_team_in_the_game_is_preferred_to_the_players_present_team():
    rows = PLAIN.with_columns(**{"player.team_id": col("player").hash() % 6, "team.id": col("team").rank("dense")})
    assert pw.guess_profile(rows).columns.team == "team.id"


def test_totals_stay_totals_where_those_who_play_most_often_do_least():
    random = np.random.default_rng(0)
    games, innings = np.repeat([[2, 25, 60], [3, 6, 1]], 40, axis=1)
    games = games + random.integers(3, size=120)
    rows = {"player": [f"P{each}" for each in range(120)], "G": games, "W": random.binomial(games, 0.3)}
    assert pw.guess_profile(rows | {"R": random.poisson(games * innings / 2)}).stats == {"r": "R"}


def test_one_slip_does_not_turn_a_total_into_an_average():
    random = np.random.default_rng(0)
    games = random.integers(1, 60, 1000)
    runs = random.poisson(4 * games**0.6).astype(float)
    runs[0] = 3.79
    rows = {"player": [f"P{each}" for each in range(1000)], "G": games, "W": random.binomial(games, 0.3), "R": runs}
    assert pw.guess_profile(rows).stats == {"r": "R"}


@pytest.mark.parametrize("clean", [[], ["player_name_raw"]])
def test_a_name_loses_what_changes_from_game_to_game(clean):
    rows = PLAIN.with_columns(player_name_raw=col("player").str.replace(" ", ""))
    rows = rows.with_columns(player=pl.format("{} ({}') 27, Sub", "player_name_raw", "kills"))
    players = table_of(rows.select(*PLAIN.columns, *clean)).frame["player"]
    assert players.to_list() == rows["player_name_raw"].to_list()


def test_a_slug_is_shown_as_a_name():
    number = col("player").str.slice(7).cast(int)
    family, given = (pl.Series(list("abcdefghijklmnopqrstuvwxyzäöüé")), pl.Series(["ann", "bo", "cy"]))
    slugs = pl.format("{}son_{}_1998", pl.lit(family).gather(number), pl.lit(given).gather(number % 3))
    names = table_of(PLAIN.with_columns(player=slugs)).frame["name"]
    assert {"Ann Ason", "Bo Bson", "Cy Éson"} <= set(names)


def test_of_a_match_and_its_maps_the_rows_with_a_result_are_kept():
    rows = PLAIN.filter(col("result") != "D").with_columns(kind=pl.lit("map"), winner=either(WON, "team", "opponent"))
    whole = rows.with_columns(kind=pl.lit("overall"), winner=None, kills=2 * col("kills"))
    table = table_of(pl.concat([rows, whole], how="vertical_relaxed").drop("result"))
    assert table.frame["stat:kills"].to_list() == rows["kills"].to_list()


def test_men_and_women_are_compared_and_ranked_apart():
    women = PLAIN.with_columns(col("player", "team", "opponent") + " W", col("game_id") + 500, draw=pl.lit("W"))
    profile = pw.guess_profile(pl.concat([PLAIN.with_columns(draw=pl.lit("M")), women]))
    assert (profile.cohort, profile.columns.league) == (("draw", "role"), "draw")


@pytest.mark.parametrize(
    ("start", "seasons"), [("2021-03-01", ["2021", "2022"]), ("2021-09-01", ["2021-22", "2022-23"])]
)
def test_seasons_follow_from_the_dates(start, seasons):
    game = col("game_id") - 7000
    days = pl.duration(days=game % 45 * 5 + game // 45 * 365)
    periods = table_of(PLAIN.with_columns(date=pl.lit(start).str.to_date() + days)).frame["period"]
    assert periods.to_list() == [seasons[0]] * 450 + [seasons[1]] * 450


def test_points_decide_over_goals_where_some_goals_count_double():
    scorer = col("role") == "mid"
    rows = GAMES.with_columns(points=either(scorer, "own", 0), goals=either(scorer, (col("own") + 1) // 2, 0))
    assert_series_equal(table_of(rows.drop("own", "other", "result")).frame["outcome"], OUTCOMES)


def test_the_players_team_follows_from_their_side():
    rows = PLAIN.with_columns(home_team=either(HOME, "team", "opponent"), away_team=either(HOME, "opponent", "team"))
    assert table_of(rows.drop("team", "opponent")).frame["team"].to_list() == PLAIN["team"].to_list()


def test_one_bad_date_costs_neither_the_column_nor_the_scores():
    table = table_of(PLAIN.with_columns(PLAIN["date"].clone().scatter(500, "2024-06-12T17.32")))
    assert (table.profile.lenient, table.frame["date"].count() >= 899) == (("date",), True)


def test_a_slip_outside_the_sample_is_found_by_trying_the_profile(monkeypatch):
    rows = box_scores(300).drop("own", "other")
    copy = rows[1500].with_columns(kills=col("kills") + 1)
    rows = pl.concat([rows[:1600], copy, rows[1600:]])
    monkeypatch.setattr(sheet, "_MOST_ROWS", 1000)
    table = table_of(rows.with_columns(rows["deaths"].cast(str).scatter(1700, "x")))
    assert (table.profile.lenient, table.left_out) == (("deaths",), {"in copies that disagree": 2})


def test_heroes_are_not_taken_for_players():
    heroes = pl.format("Hero {}", (col("game_id") * 7 + pl.int_range(pl.len()) % 10) % 40)
    with pytest.raises(pw.InputError, match=r"which column is the player. Candidates: 'zq'"):
        pw.guess_profile(PLAIN.with_columns(zq=heroes).drop("player"))
