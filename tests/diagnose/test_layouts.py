"""`init` on one made-up league, published in the many shapes that exports take."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess import sheet
from tests.diagnose.box_scores import FIGURES, GAMES, HOME, WON, either, table_of
from tests.support import real, run

NUMBER = col("player").str.slice(7).cast(int)
ROWS = GAMES.with_columns(
    player_id=NUMBER + 1, team_id=NUMBER // 5 + 1, slot=NUMBER % 5 + 1, round=(col("game_id") - 7000) // 3 + 1
).with_columns(col("damage").cast(int))
DECIDED = ROWS.filter(col("result") != "D")
FIXTURES = ROWS.filter(HOME, slot=1).select(
    "date", "round", id="game_id", home_team="team", away_team="opponent", home_score="own", away_score="other"
)
PEOPLE = ROWS.select(id="player_id", name="player", position="role").unique(maintain_order=True)
TEAMS = ROWS.select(id="team_id", name="team").unique(maintain_order=True)


def lines(table):
    """Who did what with which result, however players and games are numbered."""
    frame = table.frame
    who = "name" if "name" in frame else "player"
    assert frame["game"].unique_counts().unique().len() == 1
    return sorted(frame.select(who, "outcome", *(f"stat:{name}" for name in FIGURES)).rows())


def expected(rows):
    outcome = col("result").replace_strict({"W": 1.0, "D": 0.5, "L": 0.0})
    return sorted(rows.select("player", outcome, *FIGURES).rows())


def folder(path, **tables):
    for name, rows in tables.items():
        rows.write_csv(path / f"{name}.csv")
    return path


def test_related_tables_are_found_by_their_keys_and_the_others_are_named(tmp_path):
    stats = ROWS.select("game_id", "team_id", "player_id", *FIGURES)
    halves = pl.concat([stats.with_columns(half=half, kills=col("kills") // 2) for half in (1, 2)])
    totals = stats.group_by("player_id").agg(col(FIGURES).sum())
    folder(
        tmp_path, games=FIXTURES, players=PEOPLE.drop("position"), teams=TEAMS, stats=stats, by_half=halves, sums=totals
    )
    guessed = guess(tmp_path)
    table = pw.read(tmp_path, profile=guessed.profile())
    assert lines(table) == expected(ROWS)
    assert table.frame.select("team_name", "side").rows() == ROWS.select("team", "side").rows()
    assert "by_half.csv, sums.csv" in guessed.toml
    assert pw.rate(table).players().height == 30


def test_init_and_score_take_the_same_files(tmp_path):
    winners = DECIDED.select("game_id", "date", winner=either(WON, "team", "opponent")).unique()
    data = folder(tmp_path, games=winners, players=DECIDED.select("game_id", "team", "player", *FIGURES))
    (tmp_path / "game.toml").write_text(run("init", data).out)
    DECIDED.with_columns(winner=either(WON, "team", "opponent")).write_csv(joined := tmp_path / "joined.txt")
    boards = [run("score", each, "--profile", tmp_path / "game.toml").table for each in (data, joined)]
    assert boards[0].equals(boards[1])
    assert boards[0].height == 30


def test_sheets_are_joined_and_a_stated_score_beats_the_players_goals(tmp_path):
    scores = ROWS.filter(slot=1).select("game_id", "team", goals="own")
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        ROWS.select("game_id", "team", "player_id", *FIGURES, goals=col("kills") % 3).write_excel(book, "Lines")
        scores.write_excel(book, "Team lines")
        PEOPLE.write_excel(book, "Players")
    table = table_of(tmp_path / "book.xlsx")
    assert (lines(table), table.frame["role"].to_list()) == (expected(ROWS), ROWS["role"].to_list())


def test_keys_may_have_spaces_and_a_second_table_of_players_is_pointed_out(tmp_path):
    keepers = ROWS.filter(slot=1).select(
        saves="kills", punches="deaths", claims_won="own", keeper_errors="other", player="team"
    )
    stats = ROWS.select("team", "player", *FIGURES, col("game_id").alias("Match ID"))
    guessed = guess(folder(tmp_path, games=FIXTURES.rename({"id": "Match ID"}), stats=stats, keepers=keepers))
    assert lines(pw.read(tmp_path, profile=guessed.profile())) == expected(ROWS)
    assert "not those in 'keepers.csv'" in guessed.doubts[0]


def best_of_three():
    """Each game is played three times, and the second map goes the other way."""
    flipped = DECIDED.with_columns(own="other", other="own", result=either(WON, pl.lit("L"), pl.lit("W")))
    maps = {"Dust": DECIDED, "Nuke": flipped, "Mirage": DECIDED}
    return pl.concat(
        rows.with_columns(map=pl.lit(name), match_winner=either(DECIDED["result"] == "W", "team", "opponent"))
        for name, rows in maps.items()
    )


def test_a_maps_result_beats_that_of_its_series():
    rows = best_of_three()
    data = rows.select(
        "team", "player", "map", "match_winner", *FIGURES, match_id="game_id", rounds_won="own", rounds_lost="other"
    )
    assert lines(table_of(data)) == expected(rows)


def test_a_series_gets_its_winner_from_a_table_of_its_maps(tmp_path):
    maps = best_of_three().filter(HOME, slot=1).select("map", "match_winner", "own", match_id="game_id")
    folder(tmp_path, maps=maps, stats=DECIDED.select("team", "player", *FIGURES, match_id="game_id"))
    assert lines(table_of(tmp_path)) == expected(DECIDED)


def test_season_totals_take_their_wins_from_the_standings(tmp_path):
    totals = DECIDED.group_by("player", "team", maintain_order=True).agg(col(FIGURES).sum(), G=pl.len())
    standings = DECIDED.filter(slot=1).group_by("team").agg(W=WON.sum(), L=(~WON).sum())
    table = table_of(folder(tmp_path, totals=totals, standings=standings))
    rates = DECIDED.group_by("player", maintain_order=True).agg(WON.mean())["result"]
    assert table.profile.method == "wss"
    np.testing.assert_allclose(table.frame["outcome"] / table.frame["games"], rates)


def test_roles_are_the_first_of_several_and_never_the_bench():
    benched = pl.int_range(pl.len()) % 7 == 0
    plain = ROWS.select("game_id", "team", "player", "result", "role", *FIGURES)
    for rows in (
        plain.with_columns(role=either(benched, col("role") + ",top", "role")),
        plain.with_columns(endPosition="role", startingPosition=either(benched, pl.lit("I"), "role")).drop("role"),
    ):
        assert table_of(rows).frame["role"].to_list() == ROWS["role"].to_list()


def test_an_at_sign_marks_the_away_side():
    rows = ROWS.select("game_id", "team", "player", "result", *FIGURES, where=pl.when(~HOME).then(pl.lit("@")))
    assert table_of(rows).frame["side"].to_list() == ROWS["side"].to_list()


@pytest.mark.parametrize("team", [col("team").str.slice(5) + "FC", col("team").str.replace("Club B", "B United")])
def test_teams_are_matched_however_each_table_spells_them(tmp_path, team):
    folder(tmp_path, games=FIXTURES, stats=ROWS.select("game_id", "player", *FIGURES, team=team))
    table = table_of(tmp_path)
    assert lines(table) == expected(ROWS)
    assert table.frame["team"].to_list() == ROWS["team"].to_list()


def test_results_that_cannot_be_joined_are_named(tmp_path):
    folder(
        tmp_path,
        games=FIXTURES.drop("date", "round").with_columns(col("id") + 500),
        stats=ROWS.select("game_id", "team", "player", *FIGURES),
    )
    with pytest.raises(pw.InputError, match=r"games\.csv seems to have results, but could not be joined"):
        pw.guess_profile(tmp_path)


def test_file_names_give_the_team_or_the_date(tmp_path):
    short = ROWS.with_columns(col("team", "opponent").str.slice(5))
    for (team,), rows in short.group_by("team"):
        rows.select("date", "opponent", "player", "result", *FIGURES).write_csv(tmp_path / f"{team} box.csv")
    for (game, date), rows in short.group_by("game_id", "date"):
        rows.select("team", "player", "result", *FIGURES).write_csv(tmp_path / f"{date}_{game}_{game % 7}.txt")
    for pattern in ("*.csv", "*.txt"):
        table = table_of(tmp_path / pattern)
        assert lines(table) == expected(ROWS)
        assert sorted(table.frame.select("team", col("date").dt.date().cast(str)).rows()) == sorted(
            short.select("team", "date").rows()
        )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ROWS.select("game_id", "team", "result", *FIGURES, participantId=col("slot") + 5 * HOME),
            "only numbers the seats",
        ),
        (
            pl.concat(ROWS.select("date", "team", "player", "result", *FIGURES, minute=n) for n in (9, 70)),
            "what a row is",
        ),
        (
            ROWS.select("game_id", "player", *FIGURES, Swing=either(col("kills") > 4, pl.lit("Yes"), pl.lit("No"))),
            "who won",
        ),
    ],
)
def test_seats_events_and_flags_make_no_leaderboard(rows, message):
    with pytest.raises(pw.InputError, match=message):
        pw.guess_profile(rows)


def test_scores_beat_a_winner_that_is_blank_for_draws():
    winner = pl.when(WON).then("team").when(col("result") == "L").then("opponent")
    rows = ROWS.select("game_id", "team", "player", *FIGURES, winner=winner, goals_for="own", goals_against="other")
    assert lines(table_of(rows)) == expected(ROWS)


def test_an_id_that_each_team_counts_from_one_takes_the_team():
    table = table_of(ROWS.select("game_id", "team", "result", *FIGURES, player_id="slot"))
    assert table.frame["player"].to_list() == (ROWS["team"] + " #" + ROWS["slot"].cast(str)).to_list()


def test_scores_under_any_name_are_known_by_the_goals_that_add_up_to_them(tmp_path):
    # The players' goals lack the own goals of every fifth game.
    goals = either((col("slot") == 1) & (col("game_id") % 5 > 0), "own", 0)
    games = FIXTURES.select(
        spielnummer="id",
        heimmannschaft="home_team",
        gastmannschaft="away_team",
        xy_heim="home_score",
        xy_gast="away_score",
    )
    folder(tmp_path, spiele=games, spieler=ROWS.select("team", "player", *FIGURES, spielnummer="game_id", tore=goals))
    assert lines(table_of(tmp_path)) == expected(ROWS)


def test_a_name_beside_a_surname_is_the_first_name():
    rows = ROWS.select(
        "game_id",
        "team",
        "result",
        "player_id",
        *FIGURES,
        player_name=pl.format("Ann{}", "slot"),
        player_surname=pl.format("LEE{}", "team_id"),
    )
    assert table_of(rows).frame["name"][0] == f"Ann1 LEE{ROWS['team_id'][0]}"


def test_a_teams_plus_minus_tells_its_result_where_nothing_else_does():
    margin = col("own") - col("other") + col("slot") - 3
    table = table_of(ROWS.select("date", "team", "player", *FIGURES, margin.alias("+-")))
    assert lines(table) == expected(ROWS)
    assert list(table.profile.stats) == list(FIGURES)


def test_wins_in_only_a_few_of_the_games_give_a_rate():
    totals = DECIDED.group_by("player", maintain_order=True).agg(
        col(FIGURES).sum(), G=3 * pl.len(), W=WON.sum(), L=(~WON).sum()
    )
    frame = table_of(totals).frame
    np.testing.assert_allclose(frame["outcome"] / frame["games"], totals["W"] / (totals["W"] + totals["L"]))


def test_small_ids_that_only_happen_to_match_are_no_key():
    rows = ROWS.select("game_id", "team", "player_id", "result", *FIGURES)
    venues = pl.DataFrame({"id": range(1, 41), "name": [f"Ground {each}" for each in range(40)]})
    assert not pw.guess_profile(rows, venues).joins


def test_a_file_for_each_player_gets_its_games_and_dates(tmp_path):
    def finals(first, second):
        return col("round").cast(str).replace({"29": first, "30": second})

    # Different teams reach each of the last two rounds.
    with_a = (col("team") + col("opponent")).str.contains("A")
    rows = ROWS.filter((col("round") < 29) | (with_a == (col("round") == 29))).with_columns(
        col("player").str.replace(" ", "")
    )
    rows = pl.concat(
        rows.with_columns(year=year, date=col("date").str.replace("2024", str(year))) for year in (2020, 2024)
    )
    (tmp_path / "logs").mkdir()
    for (player,), own in rows.partition_by("player", as_dict=True).items():
        own.select("year", finals("SF", "GF"), "team", "opponent", "result", *FIGURES).write_csv(
            tmp_path / "logs" / f"{player}_log.csv"
        )
    matches = rows.filter(HOME, slot=1).select(
        "year", "date", round_num=finals("Semi", "Final"), team_1="team", team_2="opponent"
    )
    table = table_of(folder(tmp_path, matches=matches))
    assert lines(table) == expected(rows)
    assert table.frame["date"].null_count() == 0


def test_a_season_is_taken_from_the_folders_where_ids_start_again(tmp_path):
    for season, rows in (("2022-23", ROWS[:450]), ("2023-24", ROWS[450:])):
        (tmp_path / season).mkdir()
        stats = rows.select("player", "team", *FIGURES, fixture=(col("game_id") - 7000) % 45)
        games = FIXTURES.filter(col("id").is_in(rows["game_id"].implode())).with_columns((col("id") - 7000) % 45)
        folder(tmp_path / season, stats=stats, fixtures=games)
    table = table_of(tmp_path)
    assert (lines(table), table.frame["period"].unique().sort().to_list()) == (expected(ROWS), ["2022-23", "2023-24"])


def wide(rows, name, /, *shared, **of_player):
    """A line for each game. `name` gives each column's name from the row and the stat."""
    games = []
    for game in rows.partition_by("game_id"):
        line = game.filter(HOME).select(*shared).row(0, named=True)
        for row in game.iter_rows(named=True):
            line |= {
                name(row, stat): row[source] for stat, source in (of_player | {each: each for each in FIGURES}).items()
            }
        games.append(line)
    return pl.DataFrame(games)


def numbered(row, stat):
    return f"p{row['slot'] + 5 * (row['side'] == 'away')}{stat.title()}"


@pytest.mark.parametrize(
    ("name", "shared", "of_player"),
    [
        (numbered, [col("game_id").alias("MatchID")], {"name": "player", "result": "result", "team": "team"}),
        (numbered, ["game_id", WON.alias("p1Won")], {"name": "player"}),
        (
            lambda row, stat: f"{row['side']}_{row['role']}_{stat}".removesuffix("_who"),
            ["date", col("own").alias("home_score"), col("other").alias("away_score")],
            {"who": "player"},
        ),
        (
            lambda row, stat: f"{stat}_{row['result'].lower()}_{row['slot']}",
            [col("round").alias("attendance")],
            {"player": "player"},
        ),
        (
            lambda row, stat: f"team{1 + (row['side'] == 'away')}_player{row['slot']}_{stat}",
            [
                "game_id",
                col("team").alias("team1"),
                col("opponent").alias("team2"),
                either(WON, "team", "opponent").alias("winner"),
            ],
            {"name": "player"},
        ),
    ],
    ids=["numbered", "one side's win", "lanes", "winners and losers", "teams"],
)
def test_a_wide_file_is_unfolded(name, shared, of_player):
    table = table_of(wide(DECIDED, name, *shared, **of_player))
    assert lines(table) == expected(DECIDED)
    assert table.frame["game"].n_unique() == DECIDED.height / 10


def test_the_winners_columns_are_no_side():
    singles = DECIDED.filter(slot=1)
    spelled = {"W": "winner", "L": "loser"}
    rows = wide(
        singles,
        lambda row, stat: f"{spelled[row['result']] if stat == 'name' else row['result']}_{stat}",
        "date",
        name="player",
    )
    table = table_of(rows)
    assert (lines(table), table.profile.columns.side) == (expected(singles), None)


def test_a_table_of_results_has_no_players():
    with pytest.raises(pw.InputError, match="which column is the player"):
        pw.guess_profile(FIXTURES.with_columns(referee=pl.format("Ref {}", col("id") % 7)))


def lists_beside_each_other(game):
    teams = game.filter(slot=1)
    return {
        "matchStats": {
            "matchInfo": {"matchId": game["game_id"][0], "localStartTime": game["date"][0], "period": 2},
            "playerStats": {"player": game.select(*FIGURES, playerId="player_id", squadId="team_id").to_dicts()},
            "playerPeriodStats": {
                "player": [
                    row | {"period": n}
                    for n in (1, 2)
                    for row in game.select(*FIGURES, playerId="player_id").to_dicts()
                ]
            },
            "playerInfo": {"player": game.select(playerId="player_id", displayName="player").to_dicts()},
            "teamStats": {"team": teams.select(squadId="team_id", goals="own").to_dicts()},
            "teamInfo": {"team": teams.select(squadId="team_id", squadName="team").to_dicts()},
        }
    }


def groups_within_sides(game):
    def groups(rows):
        players = rows.select(*FIGURES, playerId="player_id", name=pl.struct(default="player")).to_dicts()
        return {"forwards": players[:3], "defense": players[3:]}

    sides = {"homeTeam": game.filter(HOME), "awayTeam": game.filter(~HOME)}
    teams = {key: {"abbrev": rows["team"][0], "score": rows["own"][0]} for key, rows in sides.items()}
    return {"id": game["game_id"][0], **teams, "byGame": {key: groups(rows) for key, rows in sides.items()}}


def keyed_by_id(game):
    def side(rows):
        players = {
            f"ID{row['player_id']}": {
                "person": {"id": row["player_id"], "fullName": row["player"]},
                "order": 1,
                "stats": {name: row[name] for name in FIGURES},
            }
            for row in rows.to_dicts()
        }
        return {"team": {"name": rows["team"][0]}, "score": rows["own"][0], "players": players}

    return {"gamePk": game["game_id"][0], "teams": {"home": side(game.filter(HOME)), "away": side(game.filter(~HOME))}}


def under_the_games_id(game):
    def side(rows):
        players = {
            f"00-{row.pop('player_id'):04}": row for row in rows.select("player_id", *FIGURES, name="player").to_dicts()
        }
        kicker = {
            f"99-{rows['team_id'][0]:04}": {"name": f"Kicker {rows['team'][0]}", "pts": rows["other"][0], "yds": 9}
        }
        return {"team": rows["team"][0], "score": rows["own"][0], "field": players, "kicking": kicker}

    return {f"{game['game_id'][0]}": {"home": side(game.filter(HOME)), "away": side(game.filter(~HOME))}}


@pytest.mark.parametrize("document", [lists_beside_each_other, groups_within_sides, keyed_by_id, under_the_games_id])
def test_lists_in_json_are_found_under_any_keys(tmp_path, document):
    for number, game in enumerate(ROWS[:300].partition_by("game_id")):
        (tmp_path / f"{number}.json").write_text(json.dumps(document(game)))
    table = table_of(tmp_path)
    assert lines(table) == expected(ROWS[:300])
    assert set(table.frame["team_name" if "team_name" in table.frame else "team"]) == set(ROWS["team"])


def test_rows_for_parts_of_a_game_are_refused():
    halves = pl.concat(ROWS.with_columns(half=half, kills=col("kills") + half) for half in (1, 2))
    with pytest.raises(pw.InputError, match=r"several for one 'game_id'\. Candidates: .*'half'"):
        pw.guess_profile(halves.drop("round"))


def races(teams):
    random = np.random.default_rng(0)
    game, squad, seat = np.indices((30, 8, 2 if teams else 1)).reshape(3, -1)
    place = np.array([random.permutation(8) + 1 for _ in range(30)])[game, squad]
    rows = {
        "Match": game,
        "Team": squad,
        "Player": [f"P{a}{b}" for a, b in zip(squad, seat, strict=True)],
        "Rank": place,
    }
    return pl.DataFrame(rows).with_columns(Kills=random.poisson(9 - place)).drop([] if teams else "Team")


@pytest.mark.parametrize(
    "rows",
    [races(True), races(False), races(True).drop("Team"), races(True).filter(Team=0).rename({"Rank": "Placement"})],
    ids=["squads", "alone", "unnamed squads", "one squad"],
)
def test_a_finishing_place_is_the_result(rows):
    places = rows.select(pl.selectors.matches("Rank|Placement")).to_series()
    table = table_of(rows)
    assert (table.frame["outcome"].to_numpy(), list(table.profile.stats)) == (
        pytest.approx((8 - places.to_numpy()) / 7),
        ["kills"],
    )


def test_results_alone_get_a_profile():
    guessed = guess(ROWS.select("game_id", "date", "team", "player", "result"))
    assert (guessed.profile().stats, "`rate` works" in guessed.doubts[0]) == ({}, True)


@pytest.mark.parametrize(
    ("name", "star"),
    [
        ("apifootball", "Mohamed Salah"),
        ("beachvolley", "April Ross"),
        ("cartola", "Ricardo Goulart"),
        ("valorant", "TenZ"),
    ],
)
def test_published_exports_need_no_edits(name, star):
    table = table_of(real(f"sports/{name}/published"))
    assert star in pw.fit(table).score(table).sort("adjusted", descending=True, nulls_last=True)["name"][:10]


def test_the_guides_profiles_read_the_files_that_it_shows():
    guide = (Path(__file__).parents[2] / "docs" / "new-game.md").read_text()
    joined, unfolded = (
        tomllib.loads(text) for text in re.findall(r"^```toml\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)
    )
    stats = DECIDED.select("game_id", "team", "player_id", goals="kills", tackles="deaths")
    games = DECIDED.select("date", id="game_id", winner=either(WON, "team", "opponent")).unique()
    assert (
        pw.read(stats, games, PEOPLE, profile=joined).frame.select("name", "outcome").rows()
        == DECIDED.select("player", WON).rows()
    )
    match = {"match": [1], "winner_name": ["Ann"], "loser_name": ["Bo"], "winner_aces": [3], "loser_aces": [5]}
    assert pw.read(match, profile=unfolded).frame.select("player", "outcome", "stat:aces").rows() == [
        ("Ann", 1, 3),
        ("Bo", 0, 5),
    ]


def test_heroes_without_roles_get_them_from_their_farm():
    farm = col("slot").replace_strict({1: 300, 2: 200, 3: 180, 4: 50, 5: 30}) + col("kills")
    rows = ROWS.select("game_id", "team", "player", "result", *FIGURES, last_hits=farm, minutes=30 + col("game_id") % 3)
    roles = table_of(rows.with_columns(hero=pl.format("Hero {}", col("kills") % 6))).frame["role"]
    right = ROWS["slot"].replace_strict({1: "carry", 2: "core", 3: "core", 4: "support", 5: "support"})
    assert (roles == right).mean() > 0.95


def test_kicks_without_a_game_are_events_too():
    kicks = ROWS.select("player", "result", *FIGURES, quarter=col("kills") % 4 + 1)
    with pytest.raises(pw.InputError, match="each seems to be a part of a game"):
        pw.guess_profile(kicks)


LONG = ROWS.unpivot(FIGURES, index=["game_id", "team", "player"], variable_name="stat")


@pytest.mark.parametrize(
    "stats",
    [
        LONG,
        LONG.sample(fraction=1, shuffle=True, seed=0).with_row_index("id"),
        LONG.rename({"stat": "Category", "value": "Count"}),
        LONG.with_columns(stat_group=col("stat") == "damage", value_total=pl.when(stat="kills").then(col("value") + 3)),
    ],
)
def test_a_long_table_is_pivoted_and_joined(tmp_path, stats):
    table = table_of(folder(tmp_path, stats=stats, games=FIXTURES))
    assert lines(table) == expected(ROWS)
    assert set(table.profile.stats) == set(FIGURES)


def test_a_sample_of_a_table_that_is_sorted_by_stat_shows_that_it_is_long(monkeypatch):
    monkeypatch.setattr(sheet, "_RUN_ROWS", 200)
    monkeypatch.setattr(sheet, "_MOST_ROWS", 600)
    assert lines(table_of(ROWS.unpivot(FIGURES, index=["game_id", "team", "player", "result"]))) == expected(ROWS)


def test_a_long_tables_breakdown_by_hero_is_left_out():
    whole = ROWS.unpivot(FIGURES, index=["game_id", "team", "player", "result"]).with_columns(hero=pl.lit("All Heroes"))
    parts = [whole.with_columns(col("value") // 2, hero=pl.lit(hero)) for hero in ("Ash", "Birch")]
    assert lines(table_of(pl.concat([whole, *parts]))) == expected(ROWS)


CLUB = ROWS.filter(team="Club A")
CLUB_STATS = CLUB.select("game_id", "player", *FIGURES, goals=col("kills") % 3)
CLUB_GAMES = CLUB.filter(slot=1)
WINNER = pl.when(result="D").then(pl.lit("Draw")).otherwise(either(WON, "team", "opponent"))


@pytest.mark.parametrize(
    "games",
    [
        CLUB_GAMES.select("game_id", "opponent", comets_score="own", opponent_score="other"),
        CLUB_GAMES.select("game_id", "opponent", Comets="own", opp_score="other"),
        CLUB_GAMES.select("game_id", "opponent", winner=WINNER),
        FIXTURES.filter(col("id").is_in(CLUB["game_id"].implode())),
    ],
)
def test_one_clubs_results_are_found_without_a_column_for_its_team(tmp_path, games):
    assert lines(table_of(folder(tmp_path, stats=CLUB_STATS, games=games))) == expected(CLUB)


def test_a_players_goals_are_not_compared_with_the_opponents_score():
    rows = CLUB.select("game_id", "player", "deaths", "damage", goals="kills", opponent_score="other")
    assert "Cannot tell who won" in guess(rows).gaps[0]


@pytest.mark.parametrize("whose", ["team", "opponent"])
def test_tables_join_on_days_that_they_write_differently(tmp_path, whose):
    stats = ROWS.select(col("date").str.to_date().dt.strftime("%d/%m/%Y"), whose, "player", *FIGURES)
    games = FIXTURES.drop("id", "round").with_columns(col("date") + " 19:30")
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


def test_each_score_may_follow_its_team(tmp_path):
    games = FIXTURES.select("id", visitor="away_team", pts="away_score", home="home_team", pts_1="home_score")
    stats = ROWS.select("game_id", "team", "player", *FIGURES)
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


@pytest.mark.parametrize("title", ["{0} {2}-{3} {1}", "{0} vs {1}"])
def test_a_games_title_names_its_teams(title):
    games = {
        game: (title.format(*rest), "{2}-{3}".format(*rest)) for game, *rest in FIXTURES.drop("date", "round").rows()
    }
    match, score = (pl.Series([games[game][part] for game in ROWS["game_id"]]) for part in (0, 1))
    rows = ROWS.select("date", "team", "player", *FIGURES, match=match, **({"score": score} if "vs" in title else {}))
    assert lines(table_of(rows)) == expected(ROWS)


def test_a_players_present_club_did_not_lose_their_earlier_games():
    rows = DECIDED.select(
        "game_id", "player", *FIGURES, team=either(NUMBER == 0, pl.lit("Club B"), "team"),
        team1=either(HOME, "team", "opponent"), team2=either(HOME, "opponent", "team"),
        winner=either(WON, "team", "opponent"),
    )  # fmt: skip
    unmet = DECIDED.filter(NUMBER == 0, col("opponent") != "Club B")
    assert table_of(rows).frame.filter(player="Player 0")["outcome"].null_count() == unmet.height


HERO = pl.Series(np.random.default_rng(0).integers(25, size=ROWS.height))


@pytest.mark.parametrize(
    "rows",
    [
        ROWS.filter(slot=1).select("game_id", "opponent", "result", *FIGURES, name="team"),
        ROWS.filter(slot=1).select("game_id", "team_id", "result", *FIGURES, name="team"),
        ROWS.select("game_id", "side", "result", *FIGURES, hero_id=HERO, name="H" + HERO.cast(str)),
        ROWS.select("game_id", "team", "result", *FIGURES, name="H" + HERO.cast(str)),
    ],
)
def test_teams_and_heroes_under_name_are_no_players(rows):
    assert "player" in guess(rows).gaps[0]


def test_a_table_of_keepers_is_named_though_it_shares_most_stats(tmp_path):
    stats = ROWS.select("game_id", "team", "player", "result", *FIGURES)
    keepers = ROWS.filter(slot=1).select("game_id", "kills", saves="own", goalie="Keeper " + col("team"))
    assert "not those in 'keepers.csv'" in guess(folder(tmp_path, stats=stats, keepers=keepers)).doubts[0]


def test_a_stat_counts_once_beside_its_rate_its_power_play_share_and_its_difference():
    minutes = 10 + pl.int_range(pl.len()).hash(0) % 15
    rows = ROWS.select(
        "game_id", "team", "player", "result", hits="deaths", hits_per_60=60 * col("deaths") / minutes,
        time_on_ice_per_game=minutes, goals="kills", pp_goals=col("kills") // 3,
        **{"K-D (+/-)": pl.format("{}-{} (+1)", col("damage") % 17, col("damage") % 13)},
    )  # fmt: skip
    assert set(pw.guess_profile(rows).stats) == {"hits", "goals", "k", "d"}


@pytest.mark.parametrize(
    "score",
    [
        {"home": "home_score", "away": "away_score"},
        {"home_final": "home_score", "away_final": "away_score"},
        {"result": pl.format("{}:{} (OT)", "home_score", "away_score")},
    ],
)
def test_scores_are_read_however_the_fixtures_give_them(tmp_path, score):
    stats = ROWS.select("game_id", "team", "player", *FIGURES, A=col("damage") % 7)
    games = FIXTURES.select("id", "home_team", "away_team", **score)
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


def test_a_report_gives_the_result_by_its_first_word():
    words = {"W": "Won on the night", "L": "Lost narrowly", "D": "No result"}
    rows = ROWS.select("game_id", "team", "player", *FIGURES, col("result").replace_strict(words))
    assert table_of(rows).frame["outcome"].to_list() == [{"W": 1, "L": 0}.get(each) for each in ROWS["result"]]


def test_runs_are_good_beside_runs_conceded():
    rows = ROWS.select(
        "game_id", "team", "player", "result", runs="kills", runs_conceded="deaths", overs=col("damage") % 5
    )
    assert pw.guess_profile(rows).directions == {"runs": "higher", "runs_conceded": "lower"}


def test_forced_errors_are_ones_own_beside_unforced_ones_and_turnovers_caused_are_not():
    figures = {"forced_errors": "deaths", "unforced_errors": col("damage") % 5, "cause_turn_over": "kills"}
    directions = pw.guess_profile(ROWS.select("game_id", "team", "player", "result", **figures)).directions
    assert directions == {"forced_errors": "lower", "unforced_errors": "lower", "cause_turn_over": "higher"}
