"""Cards."""

import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from pullweight.views.cards.canvas import UP
from tests.support import profile_for, random_rows, run
from tests.web.serving import SCRIPT, box_scores, snapshots

SHAPES = {"svg", "desc", "rect", "text"}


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


@pytest.fixture(scope="module")
def league():
    table = pw.read(box_scores())
    return pw.fit(table, "sheep"), table


def drawn(card):
    """The texts in the picture itself."""
    return [each.text for each in ElementTree.fromstring(card.svg).findall(".//{*}text")]


def line_of(card, start):
    (line,) = (line for line in card.text.splitlines() if line.startswith(f"{start},"))
    return line


def test_a_series_card_has_the_result_and_the_scores_of_the_whole_series(league):
    model, table = league
    scores = model.score(table, "series")
    name = scores.filter(games=3)["series"][0]
    scores, rows = scores.filter(series=name), box_scores().filter(pl.col("series_id").cast(str) == name)
    card = pw.cards.series(model, table.filter({"team": rows["team"][0], "role": "mid"}), name)
    wins = rows.group_by("team", maintain_order=True).agg(pl.sum("win") // 5)
    assert "{} {}\N{EN DASH}{} {}".format(*wins.row(0), *wins.row(1)[::-1]) in card.text
    assert f"Best player of the series: {scores.filter('best')['name'][0]}" in card.text
    assert rows["date"][0][:10] in card.text
    for player, who, score in scores["player", "name", "score"].rows():
        own = rows.filter(player_id=player)
        kda = "/".join(f"{own[stat].mean():.1f}" for stat in ("kills", "deaths", "assists"))
        assert all(each in line_of(card, who) for each in (kda, own["champion"][0], f"Sheep score {score:.2f}"))
        assert {kda, f"{score:.2f}"} <= set(drawn(card))


def test_the_latest_chosen_series_is_the_default_and_a_lost_game_is_owned_up_to(league):
    model, table = league
    series = box_scores().filter(pl.col("game_id").n_unique().over("series_id") == 3)
    rows = series.filter(series_id=series["series_id"][0])
    assert pw.cards.series(model, table.filter({"game": rows["game_id"][0]})) == pw.cards.series(model, rows)
    numbered = rows.with_columns(game_number=pl.col("game_id").rank("dense"))
    text = pw.cards.series(model, numbered.filter(pl.col("game_number") != 2)).text
    assert all(each in text for each in ("A series of 3 games", "1 game of this series is not in the data", "Game 3"))


def test_a_game_of_many_teams_is_in_order_of_place():
    rows = random_rows(120, game=np.arange(120) // 4).with_columns(player=pl.format("p{}", pl.int_range(120) % 4))
    rows = rows.with_columns(place=pl.col("a").rank("ordinal", descending=True).over("game"))
    profile = {"columns": {"player": "player", "game": "game", "place": "place"}, "stats": {"a": "a", "b": "b"}}
    text = pw.cards.series(pw.fit(rows, profile=profile), rows, game=7).text
    order = rows.filter(game=7).sort("place")["player"]
    assert text.startswith(f"Won by {order[0]}")
    assert re.findall(r"^(p\d), (\d)", text, re.MULTILINE) == list(zip(order, "1234", strict=True))


def test_a_leaderboard_card_is_the_top_of_the_leaderboard(league):
    model, table = league
    first = table.filter({"league": box_scores()["league"][0], "split": "Summer"})
    card, board = pw.cards.leaderboard(model, first, top=4), model.score(first)
    assert all(each in card.text for each in ("Summer", "Top 4 by Sheep score", f"{first.frame['date'].max():%F}"))
    for rank, name, score, adjusted in board["rank", "name", "score", "adjusted"].head(4).rows():
        assert re.search(f"# {rank},.*Sheep score {score:.2f}, Adjusted {adjusted:.2f}$", line_of(card, name))
    assert board["name"][4] not in card.text
    assert re.findall(r"# (\d)", pw.cards.leaderboard(model, table, top=4).text) == ["1", "2", "1", "2"]


def test_a_comparison_has_each_players_own_figures(league):
    model, table = league
    text = pw.cards.comparison(model, table, SCRIPT, 8).text
    left, right = (model.explain(table, who) for who in (SCRIPT, 8))
    assert f"Sheep score {left.score:.2f} v {right.score:.2f}" in text
    gold = (box_scores().filter(player_id=who)["gold"].mean() for who in (SCRIPT, "8"))
    assert "Gold {:,.0f} v {:,.0f}".format(*gold) in text


def test_a_session_card_is_the_same_from_careers_or_from_the_session():
    rows, model = snapshots(), pw.fit(snapshots(), "wn8")
    card = pw.cards.session(model, rows, "Tanker_3", "30d")
    assert card == pw.cards.session(model, pw.read(rows, session="30d", where={"nickname": "Tanker_3"}))
    score, career = (model.explain(pw.read(rows, session=each), "Tanker_3").score for each in ("30d", None))
    assert f"Tanker_3, WN8 {score:,.0f}\nSession of 30 days, 2024-04-01 to 2024-05-01" in card.text
    assert line_of(card, "Up to 2024-04-28").endswith(f"WN8 {career:,.0f}")
    for tank, (before, after) in rows.filter(nickname="Tanker_3").group_by("tank_name").agg("damage_dealt").rows():
        assert "Battles 6, " in line_of(card, tank)
        assert f"Damage {(after - before) / 6:,.0f}," in line_of(card, tank)
    idle = rows.filter((pl.col("nickname") != "Tanker_3") | (pl.col("seen_at") < "2024-05"))
    with pytest.raises(pw.InputError, match="no battles of this player in the period"):
        pw.cards.session(model, idle, "Tanker_3", "30d")


def test_no_bar_of_a_card_points_against_its_value():
    model = pw.fit(snapshots(), "wn8")
    for who in range(6):
        stats = model.explain(snapshots(), f"Tanker_{who}").stats
        svg = pw.cards.player(model, snapshots(), f"Tanker_{who}").svg
        bars = re.findall(r'width="(?!0\.0)[\d.]+" height="12.0" rx="2" fill="(#\w+)"', svg)
        assert bars.count(UP) <= (stats["value"] > stats["typical"]).sum()
        assert 0 < len(bars) <= bars.count(UP) + (stats["value"] < stats["typical"]).sum()


@pytest.mark.parametrize("name", ["W" * 500, "\ud398\uc774\ucee4" * 40, "\u0301" * 9_000, "]]></text>&\ufdfd" * 20])
def test_any_name_is_cut_to_fit_and_stays_text(league, name):
    rows = box_scores().with_columns(player_name=pl.lit(name), team=name + pl.col("team"))
    table, model = pw.read(rows), league[0]
    for card in (pw.cards.series(model, table), pw.cards.comparison(model, table, 3, 4, title=name)):
        assert {each.tag.rpartition("}")[2] for each in ElementTree.fromstring(card.svg).iter()} <= SHAPES
        assert any(text.startswith(name[:4]) and text.endswith("\N{HORIZONTAL ELLIPSIS}") for text in drawn(card))


def test_each_command_draws_what_python_does(league, tmp_path):
    model, table = league
    model.save(saved := tmp_path / "model.json")
    box_scores().write_parquet(file := tmp_path / "games.parquet")
    for kind, what in {
        "player": {"player": 3, "game": box_scores().filter(player_id="3")["game_id"][0]},
        "comparison": {"player": 3, "against": 4},
        "series": {},
        "leaderboard": {"top": 3, "title": "Ours"},
    }.items():
        options = [each for key, value in what.items() for each in (f"--{key}", value)]
        assert run("card", kind, file, "--model", saved, *options, "-o", tmp_path / "card.svg").code == 0
        assert (tmp_path / "card.svg").read_text() == getattr(pw.cards, kind)(model, table, **what).svg
    snapshots().write_parquet(file)
    assert run("card", "session", file, "--player", "Tanker_3", "--session", "30d", "-o", tmp_path / "s.svg").code == 0
    assert "Session of 30 days" in (tmp_path / "s.svg").read_text()


def test_a_card_keeps_the_grades_of_a_ledger(tmp_path):
    box_scores().write_parquet(file := tmp_path / "games.parquet")
    box_scores().filter(pl.col("game_id") <= 30).write_parquet(early := tmp_path / "early.parquet")
    options = ["--game", 5, "--where", f"team={box_scores().filter(game_id=5)['team'][0]}", "--ledger", tmp_path / "l"]
    for each in (early, file):
        assert run("card", "series", each, *options, "-o", each.with_suffix(".svg")).code == 0
    assert re.findall("WSS .\\d+", file.with_suffix(".svg").read_text()) == re.findall(
        "WSS .\\d+", early.with_suffix(".svg").read_text()
    )


@pytest.mark.parametrize(
    ("kind", "what", "message"),
    [
        ("series", {"series": "nothing"}, "no series 'nothing'"),
        ("series", {"game": 999}, "no game '999'"),
        ("series", {"series": 1, "game": 1}, "not both"),
        ("comparison", {"player": 3, "against": 3}, "two players"),
        ("leaderboard", {"top": 51}, "1 to 50"),
        ("leaderboard", {"min_games": 999}, "999 games"),
        ("session", {"player": 3}, "snapshots"),
    ],
)
def test_what_cannot_be_drawn_is_named(league, kind, what, message):
    with pytest.raises(pw.UsageError, match=message):
        getattr(pw.cards, kind)(*league, **what)


def test_one_clubs_sheet_has_its_result_for_a_heading():
    rows = random_rows(game=np.arange(400) // 4).with_columns(player=pl.int_range(400) % 4, win=pl.col("game") % 2)
    model = pw.fit(rows, profile=profile_for("a", "b", game="game"))
    assert [pw.cards.series(model, rows, game=game).text.splitlines()[0] for game in (1, 2)] == ["Won", "Lost"]


def test_a_methods_totals_are_on_a_players_card(league):
    model = pw.fit(league[1], "impact")
    wins = model.explain(league[1], 3).summary["wins_added"]
    assert f"Wins added {wins:+.1f}".replace("-", "\N{MINUS SIGN}") in pw.cards.player(model, league[1], 3).text
