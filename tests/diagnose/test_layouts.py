"""How `init` finds the rows in wide and long tables, JSON, sheets and the names of files."""

import json
import re
import tomllib
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess import sheet
from tests.diagnose.box_scores import (
    DECIDED,
    FIGURES,
    FIXTURES,
    HOME,
    PEOPLE,
    PLAIN,
    ROWS,
    WON,
    careers,
    either,
    expected,
    folder,
    lines,
    table_of,
)


def test_one_stat_a_row_without_a_game_is_refused_with_the_remedy():
    with pytest.raises(pw.InputError, match="Add the game"):
        pw.guess_profile(PLAIN.unpivot(FIGURES, index=["player", "result"]))


def test_merged_cells_are_named_as_the_cause():
    rows = PLAIN.with_columns(pl.when(pl.int_range(pl.len()) % 5 == 0).then(col("team", "result")).name.keep())
    with pytest.raises(pw.InputError, match=r"'team', 'result', as with merged cells"):
        guess(rows)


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
