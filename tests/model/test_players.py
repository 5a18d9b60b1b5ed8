"""Leaderboards, intervals, series and explanations."""

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from tests.support import WNBA_PROFILE, profile_for, random_rows, real

both_methods = pytest.mark.parametrize("method", ["wss", "kitscore"])
GAMES = (1, 5, 50, 500)


def coverage(board, truth):
    joined = board.join(truth.select("player", truth="score"), on="player")
    return dict(joined.group_by("games").agg(pl.col("truth").is_between("low", "high").mean()).rows())


@both_methods
def test_intervals_cover_the_truth_on_game_rows(method):
    # The truth is the mean of some 4,500 later games.
    rows = pw.simulate.league(teams=80, games=200_000, seed=1).rows
    rows = rows.with_columns(nth=pl.int_range(pl.len()).over("player_id"))
    model = pw.fit(rows.filter(pl.col("nth") < pl.lit(pl.Series(GAMES)).gather(pl.col("player_id") % 4)), method)
    boards = pl.concat(model.score(rows.filter(pl.col("nth") < games)) for games in GAMES)
    covered = coverage(boards, model.score(rows.filter(pl.col("nth") >= max(GAMES))))
    assert sorted(covered) == list(GAMES)
    assert all(0.9 <= share <= 0.98 for share in covered.values()), covered


@both_methods
@pytest.mark.parametrize("tanks", [1, 5])
def test_intervals_cover_the_truth_on_totals(method, tanks):
    def careers(battles, batch):
        return pw.simulate.tank_totals(1500, 8, tanks, battles=battles, batch=batch)

    rows = pl.concat(careers(max(games // tanks, 1), batch).rows for batch, games in enumerate(GAMES))
    endless = pl.concat(careers(10**8, batch).rows for batch in range(4))
    model = pw.fit(rows, method, profile=careers(1, 0).profile)
    covered = coverage(model.score(rows), model.score(endless))
    assert all(0.9 <= share <= 0.98 for share in covered.values()), covered


def test_a_few_lucky_games_do_not_top_the_leaderboard(league):
    model = pw.fit(league.rows)
    scores = model.score(league.rows, per="row")["score"]
    lucky = (
        league.rows.filter(scores.is_between(130, 135)).head(3).with_columns(player_id=999, game_id=pl.int_range(-3, 0))
    )
    board = model.score(pl.concat([league.rows, lucky], how="vertical_relaxed"))
    assert board.sort("score")["player"][-1] == "999"
    assert board["player"][0] != "999"
    assert board["adjusted"].is_sorted(descending=True)
    assert board["percentile"].is_sorted(descending=True)
    assert board["percentile"].is_between(0, 100).all()


def test_scores_follow_true_skill(league):
    board = pw.fit(league.rows).score(league.rows).join(league.skills, on="player")
    assert np.corrcoef(board["adjusted"], board["skill"])[0, 1] > 0.85


def test_players_with_one_game_each_are_in_order_without_made_up_intervals():
    rows = random_rows(60).with_columns(player=pl.int_range(60))
    board = pw.fit(rows, profile=profile_for("a", "b", "c")).score(rows)
    assert board["score"].is_sorted(descending=True)
    assert board.select("adjusted", "low", "high", "percentile").count().row(0) == (0, 0, 0, 0)


def test_ranks_are_within_each_league():
    rows = pw.simulate.league(leagues=2).rows
    board = pw.fit(rows).score(rows)
    assert board["rank"].to_list() == [*range(1, 26)] * 2
    assert board["league"].to_list() == ["League 1"] * 25 + ["League 2"] * 25


def test_the_usual_team_is_the_most_played():
    rows = random_rows(player=["solo"] * 400, team=["old"] * 100 + ["new"] * 140 + [None] * 160)
    assert pw.fit(random_rows(team=["any"] * 400), profile=profile_for("a", team="team")).score(rows)[
        "team"
    ].to_list() == ["new"]


@both_methods
@pytest.mark.parametrize("per", ["series", "player"])
def test_parts_add_up_also_with_missing_stats(league, method, per):
    rows = league.rows.with_columns(pl.when(pl.col("game_id") % 3 > 0).then("gold_diff"))
    scores = pw.fit(rows, method).score(rows, per=per, parts=True)
    np.testing.assert_allclose(
        scores.select(pl.selectors.ends_with("_part")).sum_horizontal(), scores["score"], atol=1e-9
    )
    assert ("expected" in scores) == (method == "kitscore")


def test_a_series_score_is_the_mean_of_its_games_and_one_player_is_best(league):
    model = pw.fit(league.rows)
    series = model.score(league.rows, per="series")
    first = series.filter(series="1").sort("player")
    np.testing.assert_allclose(first["score"], model.score(league.rows.head(30)).sort("player")["score"])
    assert first["games"].to_list() == [3] * 10
    assert (
        series.filter("best")["score"].to_list()
        == series.group_by("series", maintain_order=True).max()["score"].to_list()
    )


def test_kitscore_never_picks_a_best_player(league):
    assert "best" not in pw.fit(league.rows, "kitscore").score(league.rows, per="series")


def test_a_series_id_that_recurs_is_told_apart_by_teams_and_dates(league):
    first = league.rows.head(30)
    later = first.with_columns(pl.col("game_id") + 1000, pl.col("date") + pl.duration(days=40))
    others = first.with_columns(pl.col("game_id") + 2000, pl.col("player_id") + 100, pl.col("team") + " B")
    series = pw.fit(league.rows).score(pl.concat([first, later, others]), per="series")
    assert series["series"].n_unique() == 3
    assert series["games"].to_list() == [3] * 30


@both_methods
def test_an_explanation_adds_up_to_the_leaderboard_score(league, method):
    model = pw.fit(league.rows, method)
    top = model.score(league.rows).row(0, named=True)
    explanation = model.explain(league.rows, player=top["name"].upper())
    assert explanation.stats.columns == ["stat", "value", "typical", "standing", "weight", "points"]
    assert explanation.stats["points"].sum() == pytest.approx(top["score"]) == explanation.score
    assert explanation.summary["adjusted"] == pytest.approx(top["adjusted"])
    assert top["name"] in repr(explanation)


def test_an_explanation_of_one_game_shows_its_values_and_the_cohorts_means(league):
    row = league.rows.row(0, named=True)
    stats = pw.fit(league.rows).explain(league.rows, row["player_id"], game=row["game_id"]).stats
    gold = stats.row(by_predicate=pl.col("stat") == "gold_diff", named=True)
    peers = league.rows.filter(champion=row["champion"])["gold_diff"]
    assert (gold["value"], gold["typical"]) == pytest.approx((row["gold_diff"], peers.mean()))
    assert gold["standing"] == pytest.approx((row["gold_diff"] - peers.mean()) / peers.std(ddof=0))
    assert gold["points"] == pytest.approx(100 * gold["weight"] * gold["standing"])


def test_an_ambiguous_name_lists_the_candidates_and_a_misspelt_one_gets_suggestions(league):
    model = pw.fit(league.rows)
    namesakes = league.rows.with_columns(pl.col("player_name").replace("AzureHeron", "AmberFox"))
    with pytest.raises(pw.UsageError, match=r"any of 2 players(.|\n)*  1  AmberFox, Harbour, top"):
        model.explain(namesakes, "AmberFox")
    with pytest.raises(pw.UsageError, match="Did you mean 'AmberFox'"):
        model.explain(league.rows, "AmbrFox")
    with pytest.raises(pw.UsageError, match="no row in game"):
        model.explain(league.rows, "AmberFox", game="nowhere")


def test_the_champions_lead_the_real_2023_lec(oracle):
    board = pw.fit(oracle).score(oracle.filter({"league": "LEC"}, since="2023-01-01"))
    assert (board.head(5)["team"] == "G2 Esports").sum() >= 3


def test_most_valuable_players_lead_the_real_wnba():
    table = pw.read(real("wnba"), profile=WNBA_PROFILE)
    assert {"A'ja Wilson", "Breanna Stewart"} <= set(pw.fit(table).score(table).head(5)["name"])
