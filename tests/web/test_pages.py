"""What the pages say, the exported folder, and the card. The browser's side is in test_browser.py."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

import pullweight as pw
from pullweight.methods.wn8 import WN8
from pullweight.model.careers import current_teams
from pullweight.model.cohort_summaries import CohortSummaries, Sample
from pullweight.model.grouping import grouped
from pullweight.model.scoreboards import scoreboard
from pullweight.views.wording import score_text
from pullweight.web.export import export_site
from pullweight.web.pages import KINDS, evaluation
from pullweight.web.rendering import Renderer
from pullweight.web.scopes import Scope
from pullweight.web.site import Site
from pullweight.web.site_data import SiteData
from tests.support import profile_for, random_rows, real, run
from tests.web.serving import CLOSER, box_scores, league_site, site_of, snapshots, text_of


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
    board = scoreboard(model.scorer, table.frame, grouped(table.frame, ["player"])[0])
    explanation = model.explain(table, table.frame["player"][0])
    assert board.score[0] - board.unadjusted[0] == pytest.approx(explanation.adjustment, abs=1e-9)
    assert board.score[0] == pytest.approx(explanation.score)
    stats = explanation.stats.with_columns(effect=pl.Series(explanation.effects))
    for name in ("value", "typical", "standing", "weight", "points", "effect"):
        assert board.by_stat[name][:, 0] == pytest.approx(stats[name].to_numpy(), nan_ok=True)


def test_a_cohort_summary_matches_plain_fits():
    rows = random_rows(2_000)
    table = pw.read(rows, profile=profile_for("a", "b", "c"))
    drawn = {
        name: CohortSummaries(pw.fit(table, name), Sample(table.frame, table.profile)).of(0)
        for name in ("wss", "kitscore", "sheep")
    }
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


def races():
    row = pl.int_range(120)
    return random_rows(120).with_columns(
        player=row % 12, game=row // 12, squad=row % 12 // 3, at=(row // 3 + row // 12) % 4 + 1
    )


def race_profile(**columns):
    return {"columns": {"player": "player", "game": "game", "place": "at", **columns}, "stats": {"a": "a", "b": "b"}}


SHAPES = {
    "bare rows": lambda: pw.read(random_rows(60), profile=profile_for("a", "b")),
    "games without teams": lambda: pw.read(
        gappy_rows(), profile=profile_for("a", "flat", cohort=["kind"], game="game")
    ),
    "squads with places": lambda: pw.read(races(), profile=race_profile(team="squad")),
    "everyone for themselves": lambda: pw.read(races(), profile=race_profile()),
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
    (slug,), battles = site.site_data.players.keys, model.score(table)["games"].item()
    assert f"WN8 {model.score(table)['score'].item():,.0f} {battles:,} battles, all scored" in text_of(
        site, f"wn8/player/{slug}.html"
    )


def test_a_scoreboard_shows_the_game():
    rows = box_scores().filter(game_id=5)
    first, last = rows.row(0, named=True), rows.row(-1, named=True)
    page = game_page(league_site(), "wss", "5")
    assert f"{first['kills']}/{first['deaths']}/{first['assists']} {first['cs']} {first['gold']:,}" in page
    assert f" {last['team_kills']}\N{EN DASH}{first['team_kills']} " in page, "the teams keep their order all series"
    assert f"Game 2 · {int(first['minutes'])}:{round(first['minutes'] % 1 * 60):02}" in page
    assert f"Damage share Of the team's damage to champions {first['damage_share']:.1%}" in page
    assert "Blue side" in page


def test_places_are_shown_as_places():
    site = site_of(SHAPES["squads with places"]())
    assert re.findall(r"(\d) (\d(?:st|nd|rd|th))", game_page(site, "wss", "1")) == [
        ("3", "1st"),
        ("0", "2nd"),
        ("1", "3rd"),
        ("2", "4th"),
    ]


def test_a_series_that_lacks_a_game_says_so_and_keeps_its_games_numbers():
    rows = box_scores().with_columns(game_number=(pl.col("game_id") - 1) % 3 + 1).filter(pl.col("game_id") != 2)
    site = Site(SiteData(table := pw.read(rows), table), [league_site().front.model])
    lacking = "1 game of this series is not in the data"
    assert lacking in text_of(site, f"wss/series/{site.site_data.matches.series.of['1']}.html")
    assert text_of(site, "wss/matches/all.html").count(lacking) == 1
    assert "Game 2 not in the data Game 3" in game_page(site, "wss", "3")
    assert lacking not in game_page(site, "wss", "4")


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_each_panel_of_each_players_page_has_the_figures_of_explain(method):
    site, table = league_site(), pw.read(box_scores())
    view, slugs = site.method_views[method], list(site.site_data.players.keys)
    for page in list(KINDS["player"].contexts(view, slugs))[::3]:
        for scope in page["scopes"]:
            where = {"league": scope["league"], "split": scope["split"][5:]}
            rows = table.filter({key: value for key, value in where.items() if value})
            expected, panel = view.model.explain(rows, page["person"]["player"]), page["panels"][scope["panel"]]
            assert panel["figures"][0][:2] == (view.method.title, score_text(expected.score, view.method))
            assert panel["figures"][1][:2] == ("Adjusted", score_text(expected.summary["adjusted"], view.method))
            assert panel["parts"].score == panel["figures"][0][1]


def test_splits_are_in_order_of_time():
    split = pl.when(pl.col("game_id") <= 12).then(pl.lit("Winter")).when(pl.col("game_id") <= 30).then(pl.lit("Spring"))
    table = pw.read(box_scores().with_columns(split=split.otherwise(pl.lit("Finals"))))
    site = Site(SiteData(table, table), [league_site().front.model])
    assert "Split All 2024 Winter 2024 Spring 2024 Finals" in text_of(site, "index.html")


def test_a_player_is_headed_with_their_latest_team_and_not_with_an_all_star_team():
    rows = pw.simulate.league(teams=4, games=90).rows
    own = pl.col("player_id") == 1
    *_, moved, _, _, _, starred = rows.filter(own)["game_id"]
    other = pl.col("team") == rows.filter(own)["team"][0]
    rows = rows.with_columns(
        team=pl.when(other & (pl.col("game_id") >= moved)).then(pl.lit("New club")).otherwise("team")
    )
    assert current_teams(pw.read(rows).frame).filter(player=1)["team"].item() == "New club"
    rows = rows.with_columns(team=pl.when(own & (pl.col("game_id") == starred)).then(pl.lit("Stars")).otherwise("team"))
    later = rows.filter(~own).tail(1).with_columns(pl.col("game_id") + 1000, pl.col("date").dt.offset_by("30d"))
    site = Site(SiteData(table := pw.read(pl.concat([rows, later])), table), [pw.fit(table)])
    assert "AmberFox New club top" in text_of(site, f"wss/player/{site.site_data.players.of['1']}.html")


def test_less_of_a_good_thing_is_no_strength():
    rows = random_rows(600).with_columns(b=-pl.col("a") + pl.col("c"))

    def verdicts(**settings):
        site = Site(SiteData(table := pw.read(rows, profile=profile_for("a", "b", **settings)), table), [pw.fit(table)])
        pages = KINDS["player"].contexts(site.front, list(site.site_data.players.keys))
        return {each for page in pages for each in page["panels"][0]["strengths"] + page["panels"][0]["weaknesses"]}

    assert verdicts() == {"A", "B (low)", "B (high)"}
    assert verdicts(directions={"b": "higher"}) == {"A"}


def test_a_cohort_page_says_what_its_sample_holds():
    site, rows = league_site(), box_scores().filter(role="top")
    page = text_of(site, f"wss/cohort/{site.front.cohorts.of[f'top / {CLOSER}']}.html")
    assert f"96 rows from 4 players. {rows['date'].min()[:10]} to {rows['date'].max()[:10]}. Patches 1.01" in page
    assert all(f"{league} {count}" in page for league, count in rows["league"].value_counts().rows())
    assert f"Typical: {rows['damage_share'].mean():.1%}" in page


def test_every_page_states_its_period_and_has_og_tags():
    site = league_site()
    site.site_data.evaluation.result()
    for name, kind in KINDS.items():
        if "html" in kind.suffixes:
            path = f"sheep/{name}/{next(iter(kind.slugs(site.method_views['sheep'])))}.html"
            page = Renderer(site, served=False).render(path).decode()
            assert re.search(r"2024-\d\d-\d\d", page.partition('class="hero"')[2].partition("wrap stack")[0]), path
            assert len(re.findall(r'<meta property="og:(?:title|description)" content="[^"<]{5,}">', page)) == 2, path


def test_an_interval_without_a_bound_is_drawn_to_an_arrow():
    known = {"method": "wss", "value": 10.0, "low": 5.0, "high": 40.0, "best": True, "detail": None}
    drawn = evaluation._figures(pl.DataFrame([known, known | {"high": None}, known | {"value": None, "high": None}]), 0)
    assert [(each["high"], each["open"], each["known"], each["about"]) for each in drawn] == [
        (40, False, True, "5 to 40"),
        (50, True, True, "5 to ∞"),
        (50, True, False, "5 to ∞"),
    ]


def test_blitz_pages_and_cards_use_its_words_and_say_whether_they_are_of_a_session(tmp_path):
    snapshots().write_csv(file := tmp_path / "snapshots.csv")
    given = file, "--method", "wn8", "--where", "nickname=Tanker_1"
    for period, options in {
        "Career up to 2024-04-28": (),
        "Session of 30 days, 2024-04-01 to 2024-05-01": ("--session", "30d"),
    }.items():
        assert run("report", *given, *options, "-o", tmp_path / "site").code == 0
        assert run("explain", *given, *options, "--player", "Tanker_1", "--plot", tmp_path / "card.svg").code == 0
        (page,), card = (tmp_path / "site/wn8/player").glob("*.html"), (tmp_path / "card.svg").read_text()
        for text in (page.read_text(), card):
            assert all(each in text.lower() for each in (period.lower(), "battles, all scored", "accuracy", "survival"))
            assert any(colour in text for _, colour in WN8.bands)
        assert period in (front := (tmp_path / "site/index.html").read_text())
        assert "Player or clan" in front


@pytest.mark.parametrize(("every", "end"), [("week", ""), ("month", "-month"), (None, "-whole")])
def test_the_awards_pages_name_the_librarys_winners(every, end):
    site, league = league_site(), box_scores()["league"][0]
    won = pw.awards(box_scores(), every, model=site.front.model).sort("start", descending=True, maintain_order=True)
    for scope, rows in ((Scope(), won), (Scope(league), won.filter(league=league))):
        page = text_of(site, f"wss/awards/{site.site_data.scopes.slugs.of[scope]}{end}.html")
        lines = [
            f"{award.capitalize()} {name} {team} {games} game"
            for award, name, team, games in rows["award", "name", "team", "games"].rows()
        ]
        assert all(page.count(line) == lines.count(line) for line in lines)
        assert page.count("★") == rows.height // 6


def test_a_method_that_prices_stats_says_what_each_is_worth_and_what_a_season_adds():
    site = league_site()
    view, name = site.method_views["impact"], f"top / {CLOSER}"
    worths = view.method.worths(view.model.baseline, view.cohort_numbers[name])
    page = text_of(site, f"impact/cohort/{view.cohorts.of[name]}.html")
    assert f"Kills {worths['kills']:+.2f} each" in page
    assert f"Worth {worths['kills']:+.2f} each" in game_page(site, "impact", "5")
    best = view.model.score(box_scores()).row(0, named=True)
    page = text_of(site, f"impact/player/{site.site_data.players.of[best['player']]}.html")
    assert f"Wins added {best['wins_added']:+.1f}" in page
    (board,) = KINDS["leaderboard"].contexts(view, ["all"])
    assert board["columns"][board["keys"].index("wins_added")].cells[0] == f"{best['wins_added']:+.1f}"


@pytest.mark.parametrize(
    ("stat", "worth", "text"),
    [
        ("kills", 2.4, "+2.40 each"),
        ("gold", 0.004, "+0.40 per 100"),
        ("damage_share", 25, "+0.25 per 1%"),
        ("x", 0, "0.00 each"),
    ],
)
def test_a_worth_is_of_a_round_amount_in_the_stats_own_units(stat, worth, text):
    assert league_site().site_data.wording.worth_texts(stat, np.array([worth])) == [text]


def test_leagues_that_never_meet_are_not_ranked_together():
    site = league_site()
    assert "their skill ratings cannot be compared" in text_of(site, "index.html")
    assert "each group of them is ranked apart" in text_of(site, "wss/teams/all.html")
    assert "overall" not in text_of(site, f"wss/{site.site_data.team_address(CLOSER)}")
    assert site.site_data.rated_together(box_scores().filter(league="League 1")["player_id"])


def test_the_games_of_one_club_have_their_result_and_no_opponents():
    rows = random_rows(120).with_columns(player=pl.int_range(120) % 4, game=pl.int_range(120) // 4)
    table = pw.read(rows.with_columns(win=pl.col("game") % 3 / 2), profile=profile_for("a", "b", game="game"))
    site = Site(SiteData(table, table), [pw.fit(table)])
    assert all(
        f"Players {word} " in game_page(site, "wss", game)
        for game, word in zip("012", ("Lost", "Drew", "Won"), strict=True)
    )
    assert re.findall(r"Players ([WLD]) ", text_of(site, "wss/matches/all.html")) == list("WDL" * 10)


def test_playing_time_and_the_result_are_no_strengths():
    view = league_site().method_views["impact"]
    panels = [page["panels"][0] for page in KINDS["player"].contexts(view, list(view.site_data.players.keys))]
    named = {each for panel in panels for each in panel["strengths"] + panel["weaknesses"]}
    assert named
    assert not named & {"Playing time", "Team result"}
