"""Profiles that join related tables, unfold wide files, and take columns from names and nested lists."""

import json
import logging
import pickle

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.files.formats import parquet_input
from pullweight.table import assembly
from tests.diagnose.box_scores import FIGURES, HOME, PLAIN, WON, either
from tests.files.reading import saved

ROWS = PLAIN.filter(pl.col("result") != "D").with_columns(winner=either(WON, "team", "opponent"))
LINES = ROWS.select("game_id", "team", "player", *FIGURES)
FIXTURES = ROWS.filter(HOME).select("date", "winner", id="game_id", host="team", guest="opponent").unique()
FLAT = {
    "columns": {"player": "player", "outcome": "winner = team", "game": "game_id", "team": "team", "date": "date"},
    "stats": {name: name for name in FIGURES},
}
GAMES = {"on": {"id": "game_id"}, "columns": ["date", "winner"]}
JOINED = FLAT | {"joins": {"games": GAMES}}
EXPECTED = pw.read(ROWS, profile=FLAT).frame


def same(table):
    return table.frame.cast(pl.String).equals(EXPECTED.cast(pl.String))


def test_a_join_gives_what_the_joined_rows_give_and_unneeded_files_are_named(tmp_path, caplog):
    LINES.write_csv(tmp_path / "lines.csv")
    FIXTURES[:30].with_columns(pl.format("00{}", "id")).write_csv(tmp_path / "a.csv")
    FIXTURES[30:].write_parquet(tmp_path / "b.parquet")
    LINES.group_by("player").agg(pl.sum(*FIGURES)).write_csv(tmp_path / "totals.csv")
    assert same(pw.read(tmp_path, profile=JOINED))
    assert ["totals.csv" in message for message in caplog.messages] == [True]


def test_a_saved_model_and_state_take_the_tables_or_rows_that_are_joined_already(tmp_path):
    table = pw.read(LINES, FIXTURES, profile=JOINED)
    pw.fit(table).save(tmp_path / "model.json")
    pw.rate(table).save(tmp_path / "state.json")
    model = pw.load(tmp_path / "model.json")
    expected = pw.fit(pw.read(ROWS, profile=FLAT)).score(ROWS, per="row")["score"]
    assert model.profile.joins == pw.Ratings.load(tmp_path / "state.json").profile.joins == table.profile.joins
    for data in (ROWS, ROWS.to_dicts(), pw.read(FIXTURES, LINES, profile=model.profile)):
        assert model.score(data, per="row")["score"].equals(expected)


def test_joined_and_unjoined_files_can_be_read_together():
    assert same(pw.read(ROWS[:200], LINES[200:], FIXTURES, profile=JOINED))


def test_without_the_related_table_the_join_is_named():
    with pytest.raises(pw.InputError, match=r"takes 'date', 'winner' from \[joins.games\], but no other input"):
        pw.read(LINES, profile=JOINED)


def test_a_key_may_be_an_expression_or_either_of_two_columns_and_joins_may_chain():
    by_day = {"on": {"day": "date"}, "either": {"host": "UPPER(team)", "guest": "UPPER(team)"}, "columns": ["winner"]}
    profile = FLAT | {"joins": {"days": {"on": {"id": "game_id"}, "columns": ["date"]}, "results": by_day}}
    results = FIXTURES.drop("id").rename({"date": "day"})
    assert same(pw.read(LINES, results, FIXTURES.select("id", "date"), profile=profile))


def test_rows_without_a_partner_stay_and_are_counted(caplog):
    with caplog.at_level(logging.INFO, "pullweight"):
        table = pw.read(LINES, FIXTURES.filter(pl.col("id") != LINES["game_id"][0]), profile=JOINED)
    assert (len(table), table.frame["outcome"].null_count()) == (LINES.height, 10)
    assert [each for each in caplog.messages if each.startswith(f"10 of {LINES.height} rows had no partner")]


def test_copies_in_a_related_table_agree_or_are_refused_with_their_places():
    assert same(pw.read(LINES, pl.concat([FIXTURES, FIXTURES]), profile=JOINED))
    twice = pl.concat([FIXTURES, FIXTURES[:1].with_columns(winner=pl.lit("Nobody")), FIXTURES[:1]])
    with pytest.raises(pw.InputError, match=r"disagree in 'winner'\. See the table, row 1 and"):
        pw.read(LINES, twice, profile=JOINED)
    assert pw.read(LINES, twice, profile=JOINED | {"conflicts": "leave out"}).frame["outcome"].null_count() == 10
    assert same(pw.read(LINES, twice, profile=FLAT | {"joins": {"games": GAMES | {"copies": "commonest"}}}))


def test_a_bad_cell_in_a_related_table_matters_only_if_a_row_needs_it():
    other = FIXTURES[:1].with_columns(id=pl.lit(1, pl.Int64), date=pl.lit("postponed"))
    assert same(pw.read(LINES, pl.concat([FIXTURES, other]), profile=JOINED))
    with pytest.raises(pw.InputError, match="row 1, column 'date': 'postponed'"):
        pw.read(LINES, FIXTURES.with_columns(FIXTURES["date"].clone().scatter(0, "postponed")), profile=JOINED)


@given(st.lists(st.integers(0, 6) | st.none(), min_size=1, max_size=20), st.lists(st.integers(0, 6), min_size=1))
def test_a_join_neither_adds_nor_loses_rows(keys, others):
    rows = pl.DataFrame({"key": keys}, {"key": pl.Int64}).with_columns(player=pl.int_range(pl.len()), win=1, goals=1)
    profile = {"columns": {"player": "player", "outcome": "win", "role": "label"}, "stats": {"goals": "goals"}}
    profile["joins"] = {"labels": {"on": {"id": "key"}, "columns": ["label"]}}
    frame = pw.read(rows, {"id": others, "label": [f"L{each}" for each in others]}, profile=profile).frame
    assert frame["role"].to_list() == [f"L{key}" if key in others else None for key in keys]


def test_large_rows_stream_past_the_related_table(tmp_path, monkeypatch):
    LINES.write_parquet(tmp_path / "lines.parquet", row_group_size=50)
    monkeypatch.setattr(parquet_input, "PARTITION_ROWS", 50)
    monkeypatch.setattr(assembly, "HELD_ROWS", 100)
    table = pw.read(tmp_path / "lines.parquet", FIXTURES, profile=JOINED)
    assert not table.held
    assert pickle.loads(pickle.dumps(table.partitions[1]))().frame.equals(table.partitions[1]().frame)
    assert same(table)


def test_sheets_with_the_same_columns_are_told_apart_by_their_names(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        LINES.write_excel(book, "Lines")
        FIXTURES.with_columns(winner=pl.lit("Nobody")).write_excel(book, "Forecasts")
        FIXTURES.write_excel(book, "Results")
    assert same(pw.read(tmp_path / "book.xlsx", profile=FLAT | {"joins": {"games": GAMES | {"files": "results"}}}))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_files_name_can_be_a_column(tmp_path, suffix):
    for (player,), rows in ROWS.partition_by("player", as_dict=True, include_key=False).items():
        (tmp_path / player).mkdir()
        getattr(rows, f"write_{suffix}")(tmp_path / player / f"log_{len(rows)}.{suffix}")
    profile = FLAT | {"rows": {"files": "{player}/log_*"}}
    frame = pw.read(tmp_path, profile=profile).frame
    assert frame.cast(pl.String).sort(pl.all()).equals(EXPECTED.cast(pl.String).sort(pl.all()))
    assert same(pw.read(ROWS, profile=profile))


def test_a_wide_file_becomes_a_row_for_each_player(tmp_path):
    path = saved(tmp_path, "match,w_name,l_name,w_aces,l_aces,l_faults\n1,Ann,Bo,5,2,7\n2,Cy,,x,,\n3,Bo,17,1,0,3\n")
    profile = {
        "wide": {"slots": ["w", "l"], "columns": {"who": "*_name", "aces": "*_aces", "faults": ["", "l_faults"]}},
        "columns": {"player": "who", "game": "match", "outcome": "slot = 'w'"},
        "stats": {"aces": "aces", "faults": "faults"},
    }
    with pytest.raises(pw.InputError, match="row 3, column 'w_aces'"):
        pw.read(path, profile=profile)
    table = pw.read(path, profile=profile | {"lenient": ["aces"]})
    assert table.frame.select("game", "player", "outcome", "stat:aces", "stat:faults").rows() == [
        ("1", "Ann", 1, 5, None), ("1", "Bo", 0, 2, 7), ("2", "Cy", 1, None, None), ("3", "Bo", 1, 1, None),
        ("3", "17", 0, 0, 3),
    ]  # fmt: skip
    assert len(pw.read([{"match": 4, "who": "Ann", "slot": "w", "aces": 3, "faults": 1}], profile=profile)) == 1


def test_keys_lead_to_lists_whose_rows_have_the_values_around_them(tmp_path):
    def side(name, *ids):
        return {"name": name, "squad": {f"ID{each}": {"stats": {"goals": each}} for each in ids}}

    people = [{"id": f"ID{each}", "name": f"P{each}"} for each in range(5)]
    document = {"box": {"id": 9, "home": side("A", 1, 2), "away": side("B", 3), "arena": {"name": "X"}}, "all": people}
    profile = {
        "rows": {"list": "box.{side=home,away}.squad.{who}"},
        "joins": {"people": {"list": "all", "on": {"id": "who"}, "columns": ["name"]}},
        "columns": {"player": "name", "game": "box.id", "team": "box.side.name", "outcome": "side = 'home'"},
        "stats": {"goals": "stats.goals"},
    }
    for source in (document, saved(tmp_path, json.dumps(document), "game.json")):
        frame = pw.read(source, profile=profile).frame.select("player", "game", "team", "outcome", "stat:goals")
        assert frame.rows() == [("P1", 9, "A", 1, 1), ("P2", 9, "A", 1, 2), ("P3", 9, "B", 0, 3)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"joins": {"games": {"columns": ["date"]}}}, "needs its keys"),
        ({"joins": {"games": GAMES | {"on": {"id": "game_id +"}}}}, r"a key of \[joins.games\]"),
        ({"wide": {"slots": ["a", "b"], "columns": {"kills": "kills"}}}, r"needs a \* for the slot"),
        ({"wide": {"slots": ["a", "b"], "columns": {"kills": ["kills"]}}}, "one column for each slot"),
    ],
)
def test_a_wrong_layout_is_refused(keys, message):
    with pytest.raises(pw.ProfileError, match=message):
        pw.read(LINES, FIXTURES, profile=FLAT | keys)


LONG = ROWS.unpivot(FIGURES, index=["game_id", "date", "team", "player", "winner"], variable_name="stat")
PIVOTED = FLAT | {"long": {"name": "stat", "value": "value", "keys": ["game_id", "player"]}}


def test_a_long_table_gives_what_its_pivot_gives_from_any_files(tmp_path):
    for (stat,), rows in LONG.partition_by("stat", as_dict=True).items():
        rows.with_columns(pl.col("stat").str.to_uppercase()).write_csv(tmp_path / f"{stat}.csv")
    for data in (tmp_path, LONG, pl.concat([LONG, LONG]), ROWS):
        assert same(pw.read(data, profile=PIVOTED))


def test_a_stat_with_two_values_is_refused_with_its_places_or_left_out():
    rows = pl.concat([LONG, LONG[:1].with_columns(pl.col("value") + 1)])
    with pytest.raises(pw.InputError, match=rf"disagree in 'kills'.*row 1 and.*row {rows.height}\b"):
        pw.read(rows, profile=PIVOTED)
    assert pw.read(rows, profile=PIVOTED | {"conflicts": "leave out"}).frame["stat:kills"].null_count() == 1


def test_a_listed_stat_may_have_no_rows():
    rows = LONG.filter(pl.col("stat") != "deaths")
    with pytest.raises(pw.InputError, match="deaths"):
        pw.read(rows, profile=PIVOTED)
    listed = PIVOTED | {"long": PIVOTED["long"] | {"stats": ["deaths"]}}
    assert pw.read(rows, profile=listed).frame["stat:deaths"].count() == 0


def test_a_saved_model_reads_long_rows(tmp_path):
    model = pw.fit(table := pw.read(LONG, profile=PIVOTED))
    model.save(tmp_path / "model.json")
    assert_frame_equal(pw.load(tmp_path / "model.json").score(LONG), model.score(table))
