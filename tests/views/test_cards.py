"""A player's card."""

from xml.etree import ElementTree

import polars as pl
import pytest

import pullweight as pw
from tests.support import run
from tests.web.serving import SCRIPT, box_scores


def card_texts(tmp_path, rows, *options):
    rows.write_parquet(file := tmp_path / "games.parquet")
    for name in ("card.PNG", "card.svg"):
        assert run("explain", file, *options, "--plot", tmp_path / name).code == 0
    assert (tmp_path / "card.PNG").read_bytes().startswith(b"\x89PNG")
    return list(ElementTree.parse(tmp_path / "card.svg").getroot().itertext())


def test_a_name_stays_text_and_the_score_is_that_of_explain(tmp_path):
    texts = card_texts(tmp_path, box_scores(), "--player", SCRIPT)
    score = pw.fit(box_scores()).explain(box_scores(), SCRIPT).score
    assert {SCRIPT, "Gold per minute", f"{score:+.0f}".replace("-", "\N{MINUS SIGN}")} <= set(texts)
    assert ".png or .svg" in run("explain", "games.csv", "--player", SCRIPT, "--plot", tmp_path / "card.gif").err


def test_a_games_card_has_its_number_and_box_score(tmp_path):
    own, other = (box_scores().filter(game_id=5).row(index, named=True) for index in (3, -1))
    texts = card_texts(tmp_path, box_scores(), "--player", own["player_id"], "--game", 5)
    assert f"{own['kills']}/{own['deaths']}/{own['assists']}" in texts
    assert any(text.startswith(own["date"][:10]) and f"Game 2 v {other['team'][:5]}" in text for text in texts)


@pytest.mark.parametrize(
    "odd",
    ["\uffff\ufffe\x00\x0b\x1f\x85\ufdd0\U0010ffff", "x" + "\U0001f600" * 60, "\U0001f600" * 60],
    ids=["xml", "odd", "even"],
)
def test_no_character_in_a_name_stops_the_picture(tmp_path, odd):
    named = pl.when(pl.col("player_id") == "3").then(pl.lit(f"A{odd}z")).otherwise("player_name").alias("player_name")
    rows = box_scores().with_columns(named, pl.col("team") + odd + "z")
    assert any(text.startswith("A") and len(text) > 5 for text in card_texts(tmp_path, rows, "--player", "3"))
