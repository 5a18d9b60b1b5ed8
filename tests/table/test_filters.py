"""Choosing rows by a Polars expression."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import polars as pl
import pytest

import pullweight as pw
from pullweight.table import Rows

ROWS = pw.simulate.league(teams=4, games=30).rows.with_columns(
    starter=pl.col("kills") % 2 == 0,
    build=pl.when(pl.col("game_id") < 9).then(pl.lit("13.10")).otherwise(pl.lit("13.1")),
)


def lines(frame, *columns):
    return sorted(frame.select(pl.col(columns or ("game", "player")).cast(pl.String)).rows())


@pytest.fixture(params=["frame", "csv"])
def table(request, tmp_path):
    ROWS.write_csv(tmp_path / "games.csv")
    return pw.read(ROWS if request.param == "frame" else tmp_path / "games.csv")


@pytest.mark.parametrize(
    "test",
    [
        (pl.col("kills") >= 4) & pl.col("role").str.starts_with("m"),
        pl.col("date") > ROWS["date"][100],
        pl.col("starter"),
        pl.col("build") == "13.10",
        pl.col("game_id") < 5,
        pl.col("gold") > pl.col("gold").mean().over("role"),
    ],
    ids=str,
)
def test_an_expression_keeps_the_rows_that_it_keeps_of_the_input(table, test):
    assert 0 < len(table.filter(test)) < len(table)
    assert lines(table.filter(test).frame) == lines(ROWS.filter(test), "game_id", "player_id")


def test_keys_and_stats_go_by_the_profiles_names(table):
    chosen = table.filter((pl.col("player") == "3") & (pl.col("cs_per_minute") > 0) & (pl.col("outcome") == 1))
    assert lines(chosen.frame) == lines(ROWS.filter(pl.col("win") == 1, player_id=3), "game_id", "player_id")


def test_a_comparison_sees_all_partitions_and_only_the_rows_chosen_so_far():
    table = pw.read(ROWS)
    parts = [partial(Rows, frame) for frame in table.frame.iter_slices(70)]
    above = pl.col("gold_per_minute") > pl.col("gold_per_minute").mean()
    chosen = (
        replace(table, partitions=parts).filter({"role": "support"}).filter(above).filter(since=datetime(2000, 1, 1))
    )
    expected = table.frame.rename({"stat:gold_per_minute": "gold_per_minute"}).filter(role="support").filter(above)
    assert lines(chosen.frame) == lines(expected)


def test_chosen_rows_score_as_in_their_whole_games(table):
    model, test = pw.fit(table, "sheep"), pl.col("kills") >= 4
    chosen = model.score(table.filter(test), "row", show="gold")
    assert chosen.equals(model.score(table, "row", show="gold").filter(ROWS.select(test).to_series()))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (pl.col("kils") > 1, "no column 'kils'.*Did you mean 'kills'"),
        (pl.col("kills") + 1, "Cannot filter by|true or false"),
        (pl.col("role") > 3, "Cannot filter by"),
        (pl.all().is_null(), "one by one"),
        ("kills > 3", "or a Polars expression"),
        (pl.col("kills") > 999, "No row passes the filter"),
    ],
)
def test_a_bad_filter_is_named(test, message):
    with pytest.raises(pw.PullweightError, match=message):
        len(pw.read(ROWS).filter(test))


def test_players_and_teams_are_chosen_by_the_names_that_tables_show():
    rows = pl.DataFrame(
        {"player": [1, 2], "who": ["2", "Bo"], "team": [7, 8], "club": ["Reds", "Blues"], "win": [1, 0], "hits": 1}
    )
    columns = {"player": "player", "name": "who", "team": "team", "team_name": "club", "outcome": "win"}
    table = pw.read(rows, profile={"columns": columns, "stats": {"hits": "hits"}})
    for where in ({"team": "blues"}, {"team": 8}, {"player": "bo"}, {"player": 2}):
        assert lines(table.filter(where).frame, "player") == [("2",)]


def test_a_table_without_its_input_knows_its_cohorts_and_says_what_else():
    table = pw.rate(ROWS).table()
    champion = ROWS["champion"][0]
    assert len(table.filter({"champion": champion})) == ROWS.filter(champion=champion).height
    with pytest.raises(pw.UsageError, match=r"These rows have 'player', .*'champion'"):
        table.filter({"build": "13.1"})
