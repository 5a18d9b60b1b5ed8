"""What a notebook shows."""

import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest

import pullweight as pw
from pullweight.methods import METHODS
from tests.support import profile_for, random_rows
from tests.web.serving import CLOSER, SCRIPT, box_scores, snapshots

TAGS = {"div", "span", "b", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"}


def shown(thing):
    """All the text, and the cells of each row. Nothing may be there but text in plain tags."""
    root = ElementTree.fromstring(thing._repr_html_())
    assert "mathjax_ignore" in root.attrib.pop("class")
    assert all(each.tag in TAGS and set(each.attrib) <= {"style"} for each in root.iter())
    return " ".join(root.itertext()), [["".join(cell.itertext()) for cell in row] for row in root.iter("tr")]


@pytest.fixture(scope="module")
def table():
    return pw.read(box_scores())


def test_a_table_shows_its_size_first_rows_and_stats(table):
    text, rows = shown(table.filter({"role": "top"}))
    assert "96 rows, 4 players, 48 games" in text
    assert CLOSER in rows[1]
    tops = box_scores().filter(role="top")
    assert ["gold_per_minute", "0%", f"{(tops['gold'] / tops['minutes']).mean():.0f}"] in [row[:3] for row in rows]
    assert "Career up to 2024-04-28" in shown(pw.read(snapshots()))[0]
    assert "Did you mean 'top'" in shown(table.filter({"role": "topp"}))[0]


def test_a_streamed_table_is_not_read_through(table):
    streamed = replace(table, partitions=[table.partitions[0], pytest.fail], tally=None)
    assert "2 partitions" in shown(streamed)[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_model_and_its_explanations_show_their_figures(table, method):
    table, who = (pw.read(snapshots()), "Tanker_3") if method == "wn8" else (table, SCRIPT)
    model = pw.fit(table, method)
    assert set(model.method.stats) <= {row[0] for row in shown(model)[1]}
    why = model.explain(table, who)
    text, rows = shown(why)
    assert text.startswith(f"{who}: {model.method.title}")
    points = {
        row[0]: float(row[-1].replace("\N{MINUS SIGN}", "-").replace(",", ""))
        for row in rows
        if len(row) == 7 and row[0] != "stat"
    }
    assert points == pytest.approx(dict(why.stats.drop_nulls("standing")["stat", "points"].rows()), abs=0.051)


def test_ratings_show_the_first_players_and_teams(table):
    ratings = pw.rate(table)
    rows, first = shown(ratings)[1], ratings.players().row(0, named=True)
    assert {"1", first["name"], f"{first['rating']:,.0f}"} <= set(rows[1])
    assert CLOSER in {row[1] for row in rows}


def test_an_evaluation_opens_with_its_advice(table):
    evaluation = pw.evaluate(table, "wss")
    text, rows = shown(evaluation)
    assert text.index(evaluation.recommendation[-1].splitlines()[-1]) < 1_000
    assert len([row for row in rows if row[0] != "method"]) == evaluation.figures.height


def test_a_check_shows_its_warnings_and_slips():
    rows = random_rows().with_columns(pl.col("b").alias(SCRIPT))
    rows = rows.with_columns(rows["c"].clone().scatter(0, 1e9))
    found = pw.check(rows, profile_for("c", SCRIPT))
    text, lines = shown(found)
    assert all(each in text for each in (*found.warnings, "Read 400 rows", found.set_aside["where"][0]))
    assert lines[2][0] == SCRIPT


def test_nothing_of_the_views_loads_until_something_is_shown():
    script = "import sys, pullweight as pw; pw.Model, pw.Ratings; sys.exit('pullweight.views' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
