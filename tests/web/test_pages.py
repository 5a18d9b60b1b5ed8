"""What the pages say, the exported folder, and the card. The browser's side is in test_web_browser.py."""

import html
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy import stats

import pullweight as pw
from pullweight.model.cohort_summaries import CohortSummaries
from pullweight.model.scoreboards import scoreboard
from pullweight.web.export import export_site
from pullweight.web.rendering import Renderer
from pullweight.web.site import Site
from pullweight.web.site_data import SiteData
from tests.support import profile_for, random_rows, real, run
from tests.web.serving import CLIMBER, SCRIPT, box_scores, league_site, site_of


def text_of(site, path):
    page = Renderer(site, served=False).render(path).decode()
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def game_page(site, method, game):
    return text_of(site, f"{method}/game/{site.site_data.matches.games.of[game]}.html")


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_games_and_series_name_their_best_player(method):
    site = league_site()
    model = site.method_views[method].model
    best = model.score(box_scores().filter(game_id=5)).sort("score")["name"][-1]
    assert f"Best player of the game {best} " in game_page(site, method, "5")
    best = model.score(box_scores(), "series").filter("best", series="2")["name"].item()
    page = text_of(site, f"{method}/series/{site.site_data.matches.series.of['2']}.html")
    assert f"Best player of the series {best} " in page


def test_kitscore_never_names_a_best_player_or_a_strength():
    site = league_site()
    site.site_data.evaluation.result()
    pages = [path for path in Renderer(site, served=False).paths() if re.fullmatch(r"kitscore/(?!eval).*html", path)]
    for path in pages[::3]:
        text = text_of(site, path)
        assert "Not contribution" in text
        assert not re.search("★|Best player|Strongest|Strengths", text), path


def test_a_filter_leaves_scoreboards_whole():
    table = pw.read(box_scores())
    filtered = Site(SiteData(table.filter({"role": "support"}), table), [league_site().front.model])
    best = re.search("Best player of the game .*? WSS", game_page(league_site(), "wss", "5"))[0]
    assert best in game_page(filtered, "wss", "5")
    assert len(filtered.site_data.players.of) == 4


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
def test_a_scoreboards_parts_are_those_of_explain(method):
    model, table = league_site().method_views[method].model, pw.read(box_scores().filter(series_id=1))
    board, explanation = scoreboard(model.scorer, table.frame), model.explain(table, table.frame["player"][0])
    assert board.score[0] == pytest.approx(explanation.score)
    stats = explanation.stats.with_columns(effect=pl.Series(explanation.effects))
    for name, figures in board.by_stat.items():
        assert figures[:, 0] == pytest.approx(stats[name].to_numpy(), nan_ok=True)


def test_a_cohort_summary_matches_plain_fits():
    rows = random_rows(2_000)
    table = pw.read(rows, profile=profile_for("a", "b", "c"))
    drawn = {name: CohortSummaries(pw.fit(table, name), table.frame).of(0) for name in ("wss", "kitscore", "sheep")}
    a, counts, skewed = drawn["wss"].stats[0], drawn["wss"].stats[1], drawn["sheep"].stats[2]

    half, normal = (a.bins["end"] - a.bins["start"])[0] / 2, stats.norm(rows["a"].mean(), rows["a"].std(ddof=0))
    assert a.curve["share"] == pytest.approx(normal.cdf(a.curve["x"] + half) - normal.cdf(a.curve["x"] - half))
    assert counts.bins["share"][:3] == pytest.approx(np.bincount(rows["b"])[:3] / 2_000)
    middles = (skewed.bins["start"] + skewed.bins["end"]) / 2
    assert np.interp(middles, *skewed.curve.values()) == pytest.approx(skewed.bins["share"], abs=0.025)
    line = drawn["kitscore"].stats[0].polynomial
    assert line["win_rate"] == pytest.approx(
        np.polynomial.Polynomial.fit(rows["a"], rows["win"], 3)(line["x"]).clip(0, 1)
    )
    for summary in drawn.values():
        assert summary.correlations == pytest.approx(np.corrcoef(rows.select("a", "b", "c", "win").to_numpy().T))


def gappy_rows():
    rows = random_rows(120).with_columns(
        player=pl.format("p{}", pl.int_range(120) % 20), game=pl.int_range(120) // 4, kind=pl.lit("x"), flat=1
    )
    unscored = pl.DataFrame({"player": ["stranger"], "win": [None], "game": [0], "kind": ["y"]})
    return pl.concat([rows, unscored], how="diagonal")


SHAPES = {
    "bare rows": lambda: pw.read(random_rows(60), profile=profile_for("a", "b")),
    "games without teams": lambda: pw.read(
        gappy_rows(), profile=profile_for("a", "flat", cohort=["kind"], game="game")
    ),
    "tank totals": lambda: pw.read(pw.simulate.tank_totals(players=35, tanks=2, tanks_per_player=2).rows),
    "no dates or leagues": lambda: pw.read(box_scores().head(200).with_columns(date=None, league=None, series_id=None)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_data_exports_with_no_broken_link(shape, tmp_path):
    assert export_site(site_of(SHAPES[shape]()), tmp_path) > 20
    for page in tmp_path.rglob("*.html"):
        text = page.read_text()
        assert not re.search(r">\s*(None|nan)\b", text), page
        for link in set(re.findall(r'(?:href|src)="([^"#]+)', text)):
            assert (page.parent / link).is_file(), (page, link)


def test_expected_values_alone_give_pages_without_intervals():
    model = pw.load(real("blitz/blitzstars_tank_averages.json.gz"))
    table = pw.read(real("blitz/api/tanks_stats_80_tanks.json"))
    site = Site(SiteData(table, table), [model], saved_model=True)
    Renderer(site, served=False).warm_up()
    (slug,) = site.site_data.players.keys
    assert f"WN8 {model.score(table)['score'].item():,.0f} the mean" in text_of(site, f"wn8/player/{slug}.html")


@pytest.fixture
def games(tmp_path):
    box_scores().write_csv(tmp_path / "games.csv")
    league_site().front.model.save(tmp_path / "model.json")
    return tmp_path / "games.csv", "--model", tmp_path / "model.json"


def test_report_writes_only_inside_its_folder_and_removes_only_its_own_stale_pages(games, tmp_path):
    folder = tmp_path / "a" / "b" / "site"
    assert run("report", *games, "-o", folder).code == 0
    outside = {path.name for path in tmp_path.rglob("*") if folder not in path.parents}
    assert outside == {"games.csv", "model.json", "a", "b", "site"}
    assert len(list(folder.glob("wss/player/*.html"))) == 20

    (folder / "wss/player/mine.html").write_text("mine")
    with (folder / ".pullweight-site").open("a") as manifest:
        manifest.write(f"\n../../../games.csv\n{games[0]}")
    assert run("report", *games, "--where", f"player_id={CLIMBER}", "-o", folder).code == 0
    assert len(list(folder.glob("wss/player/*.html"))) == 2
    assert games[0].exists()


def test_report_does_not_replace_a_file_that_it_did_not_write(games, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    refused = run("report", *games, "-o", tmp_path)
    assert (refused.code, "'index.html'" in refused.err) == (2, True)
    assert (tmp_path / "index.html").read_text() == "mine"
    assert not (tmp_path / "assets").exists()


def test_explain_saves_a_card_in_which_a_name_stays_text(games, tmp_path):
    for name in ("card.svg", "card.PNG"):
        assert run("explain", *games, "--player", SCRIPT, "--plot", tmp_path / name).code == 0
    texts = list(ElementTree.parse(tmp_path / "card.svg").getroot().itertext())
    score = league_site().front.model.explain(box_scores(), SCRIPT).score
    assert {SCRIPT, "Gold per minute", f"{score:+.0f}".replace("-", "\N{MINUS SIGN}")} <= set(texts)
    assert (tmp_path / "card.PNG").read_bytes().startswith(b"\x89PNG")
    assert ".png or .svg" in run("explain", *games, "--player", SCRIPT, "--plot", tmp_path / "card.gif").err
