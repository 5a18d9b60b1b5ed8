"""Cases in which a default once gave a wrong number. Each now gives the right one, or none and the cause."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.methods import partial_sums
from pullweight.stats import moments
from pullweight.table import partitions
from tests.support import WNBA_PROFILE, profile_for, random_rows, real, run

FIRST_RELEASE = Path(__file__).parents[1] / "stored" / "0.1.0"
PLACED = ("adjusted", "low", "high", "percentile")


def placed_players(board):
    return set(board.select(PLACED).count().row(0))


def test_a_fit_that_scores_no_row_makes_up_no_spread(tmp_path):
    rows, odd = random_rows(), pl.int_range(400) % 2 == 1
    halves = rows.with_columns(a=pl.when(odd).then("a"), b=pl.when(~odd).then("b"))
    pw.fit(halves, profile=profile_for("a", "b", min_stats=2)).save(path := tmp_path / "model.json")
    board = pw.load(path).score(rows)
    assert (board["score"].count(), placed_players(board)) == (20, {0})

    made_up = {"players": 1, "mean": 0, "skill_variance": 1, "game_variance": 1, "quantiles": [0]}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1, "population": made_up}))
    assert_frame_equal(pw.load(path).score(rows), board)


def merged_by(table, key, method="wss"):
    pieces = table.frame.with_columns(key=key).partition_by("key", include_key=False)
    return pw.merge(pw.fit(pw.Table.of(table.profile, each), method) for each in pieces if each.height >= 60)


def widths(model, table):
    return model.score(table).sort("player").select(pl.col("high") - pl.col("low")).to_series()


@pytest.fixture(params=["simulated", "WNBA"], scope="module")
def season(request):
    if request.param == "WNBA":
        return pw.read(real("wnba/player_box_2024.csv.gz"), profile=WNBA_PROFILE)
    rows = pw.simulate.league(teams=12, games=900).rows
    # Six games a day, in which a player seldom plays twice.
    rows = rows.with_columns(date=pl.date(2024, 1, 1) + pl.duration(days=(pl.col("game_id") - 1) // 6))
    columns = {"player": "player_id", "outcome": "win", "game": "game_id", "team": "team", "date": "date"}
    return pw.read(rows, profile={"columns": columns, "stats": {name: name for name in ("gold", "kills", "deaths")}})


def test_models_of_single_days_merge_without_intervals(season):
    assert placed_players(merged_by(season, pl.col("date")).score(season)) == {0}


@pytest.mark.parametrize("method", ["wss", "kitscore"])
@pytest.mark.parametrize("key", [pl.col("date").dt.month(), pl.col("team")], ids=["months", "teams"])
def test_larger_models_merge_with_the_intervals_of_one_fit(season, key, method):
    ratios = widths(merged_by(season, key, method), season) / widths(pw.fit(season, method), season)
    assert ratios.median() == pytest.approx(1, abs=0.1)


def test_a_model_names_no_player(tmp_path):
    rows = random_rows().with_columns(pl.format("Someone {}", "player"))
    pw.fit(rows, profile=profile_for("a", "b")).save(tmp_path / "model.json")
    assert "Someone" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(
    ("players", "tanks", "message"), [(3, 80, "3 players is too small"), (50, 400, "tanks with under 30 rows")]
)
def test_wn8_refuses_a_baseline_that_is_not_the_tanks_own(players, tanks, message):
    with pytest.raises(pw.InputError, match=f"{message}.*BlitzStars"):
        pw.fit(pw.simulate.tank_totals(players, tanks, 60).rows, "wn8")


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
def test_nobody_is_ranked_against_only_themself(method):
    rows = random_rows(role=list("vwxyz") * 80).with_columns(player="role")
    fitted = pw.fit(rows, method, profile=profile_for("a", "b", cohort=["role"]))
    with pytest.raises(pw.ModelError, match="only one player"):
        fitted.score(rows)
    assert fitted.score(rows, "row")["score"].count() == 400
    later = fitted.score(rows.with_columns(pl.col("a") + 1))
    assert (later.height, placed_players(later)) == (5, {0})


def test_every_output_says_how_much_of_a_career_was_scored(tmp_path):
    pw.fit(pw.simulate.tank_totals(60, 3, 3).rows, "wn8").save(saved := tmp_path / "model.json")
    career = pw.simulate.tank_totals(1, 3, 3).rows.with_columns(battles=pl.Series([1000, 200, 30]), wins=10)
    career = career.with_columns(pl.col("^(damage|frag|spot|hit|shot|.*capture|battle_).*$") * 0 + 10)
    career.with_columns(pl.when(pl.col("battles") != 200).then("frags")).write_csv(file := tmp_path / "career.csv")
    given = file, "--model", saved
    (line,) = run("score", *given).table.to_dicts()
    assert (line["games"], line["unscored_games"]) == (1030, 200)
    assert "unscored_games" in run("score", *given, terminal=True).out
    card = tmp_path / "card.svg"
    shown = run("explain", *given, "--player", line["player"], "--plot", card, terminal=True).out
    assert "1,030 of 1,230 battles" in shown
    assert "1,030 of 1,230 battles" in card.read_text()
    assert run("report", *given, "-o", tmp_path / "site").code == 0
    page = next((tmp_path / "site" / "wn8" / "player").glob("*.html")).read_text()
    assert "1,230<small>1,030 of them scored" in page


def test_wn8_shows_a_stat_below_typical_as_below():
    def tanks(frags, players):
        others = dict.fromkeys(("damage_dealt", "spotted", "dropped_capture_points"), 100)
        columns = {"tank": ["light", "heavy"], "frags": frags, "battles": 100, **others}
        return pl.concat(pl.DataFrame({"player": each, "win": 49 + each % 3, **columns}) for each in range(players))

    sample = tanks([20, 200], 30)
    profile = profile_for(
        "damage_dealt", "frags", "spotted", "dropped_capture_points", cohort=["tank"], games="battles"
    )
    # The ratios are 2 and 0.7, so their mean is well above 1.
    why = pw.fit(sample, "wn8", profile=profile).explain(tanks([40, 140], 1), 0)
    frags = why.stats.row(1, named=True)
    assert (frags["value"], frags["typical"], frags["standing"]) == pytest.approx((0.9, 1.1, 0.9 / 1.1))
    assert why.effects[1] < 0


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_no_bar_points_against_its_value(league, method):
    table = pw.read(league.rows)
    fitted = pw.fit(table, method)
    for player in table.frame["player"].unique().sort()[:15]:
        why = fitted.explain(table, player)
        stats = why.stats.with_columns(effect=pl.Series(why.effects)).filter(pl.col("weight") > 0.02)
        assert ((stats["value"] - stats["typical"]) * stats["effect"]).min() >= 0


@pytest.fixture(params=["simulated", "Oracle's Elixir"])
def games_and_a_team(request):
    if request.param == "simulated":
        rows = request.getfixturevalue("league").rows
        return rows, "team", rows["team"][0]
    rows = pl.read_csv(next(real("lol/oracle").glob("2023*")), infer_schema=False).filter(league="LEC")
    return rows, "teamname", "G2 Esports"


def test_rows_without_their_opponents_get_a_reason_only_where_they_are_needed(games_and_a_team):
    rows, column, team = games_and_a_team
    table, cut = pw.read(rows), rows.filter(pl.col(column) == team)
    sheep, wss = pw.fit(table, "sheep"), pw.fit(table)
    assert sheep.score(cut, "row").select("score", "reason").unique().rows() == [
        (None, "its opponents or team-mates are not in the input")
    ]
    assert sheep.score(table.filter({column: team}), "row")["score"].null_count() == 0
    assert wss.score(cut, "row")["score"].null_count() == 0


def with_cell(rows, column, value):
    return rows.with_columns(pl.when(pl.int_range(pl.len()) == 3).then(value).otherwise(column).alias(column))


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
def test_under_a_saved_model_a_slip_counts_as_missing_even_in_one_game(league, method, tmp_path):
    fitted = pw.fit(league.rows, method)
    (fitted if method == "sheep" else pw.merge(fitted, fitted)).save(tmp_path / "model.json")
    saved, game = pw.load(tmp_path / "model.json"), league.rows.head(10)
    assert_frame_equal(*(saved.score(with_cell(game, "vision", value), "row") for value in (21212, None)))


@pytest.mark.parametrize(
    ("method", "rows", "column"), [("wss", "games", "vision"), ("sheep", "games", "vision"), ("wn8", "totals", "frags")]
)
def test_so_it_does_under_a_model_of_the_first_release(method, rows, column):
    saved, rows = pw.load(FIRST_RELEASE / f"{method}.json"), pl.read_parquet(FIRST_RELEASE / f"{rows}.parquet").head(10)
    slipped = with_cell(rows, column, 101 * rows[column].max())
    assert_frame_equal(saved.score(slipped, "row"), saved.score(with_cell(rows, column, None), "row"))


def test_a_series_says_how_many_games_it_lacks_whatever_the_filter():
    rows = random_rows(60, series=np.arange(60) // 6, game=np.arange(60) // 2, number=np.arange(60) // 2 % 3 + 1)
    rows = rows.with_columns(player=pl.int_range(60) % 2, length=pl.when(series=2).then(5)).filter(pl.col("game") != 4)
    keys = {"game": "game", "series": "series", "game_number": "number", "series_games": "length"}
    table = pw.read(rows, profile=profile_for("a", "b", **keys))
    for chosen in (table, table.filter({"number": 1})):
        lacking = pw.fit(table).score(chosen, "series").filter(pl.col("missing_games") != 0)
        assert dict(lacking["series", "missing_games"].rows()) == {"1": 1, "2": 2}


def test_a_recurring_game_id_is_explained_if_it_can_mean_only_one_game():
    rows = random_rows(80, game=np.arange(80) // 2 % 20, player=["Ann", "Bo"] * 20 + ["Ann", "Cy"] * 20)
    rows = rows.with_columns(date=pl.date(2023 + pl.int_range(80) // 40, 1, 1 + pl.col("game")))
    table = pw.read(rows, profile=profile_for("a", "b", game="game", date="date"))
    assert pw.fit(table).explain(table, "Cy", game=3).summary["games"] == 1
    with pytest.raises(pw.UsageError, match=r"several games.*3 \(2024-01-04\)"):
        pw.fit(table).explain(table, "Ann", game=3)


@pytest.mark.parametrize("method", ["wss", "kitscore"])
def test_sums_too_large_for_each_thread_are_shared_and_solved_in_slices(method, monkeypatch):
    simulated = pw.simulate.tank_totals(600, 40, 5)
    rows = simulated.rows.with_columns(pl.when(pl.int_range(3000) != 2900).then("spotted")).sort("tank_id")
    expected = pw.fit(rows, method, profile=simulated.profile).score(rows)
    monkeypatch.setattr(partitions, "BATCH_ROWS", 200)
    monkeypatch.setattr(partial_sums, "_THREADS_BYTES", 150_000)
    monkeypatch.setattr(partial_sums, "_SPAN_BYTES", 30_000)
    monkeypatch.setattr(moments, "_SLICE_BYTES", 20_000)
    assert_frame_equal(pw.fit(rows, method, profile=simulated.profile).score(rows), expected, abs_tol=1e-7)


@pytest.mark.parametrize("threads", [1, 4])
def test_the_limit_on_sums_counts_the_cohorts_of_all_threads(threads, monkeypatch):
    rows = random_rows(400, pick=np.arange(400) // 10)
    monkeypatch.setattr(partitions, "BATCH_ROWS", 100)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: threads)
    profile = profile_for("a", cohort=["pick"], min_rows=5)
    monkeypatch.setattr(partial_sums, "MAX_SUMS_BYTES", 40 * moments.Moments.bytes_a_group(2, 1, False))
    halves = [pw.fit(rows.with_columns(pl.col("pick") + shift), profile=profile) for shift in (0, 1)]
    with pytest.raises(pw.InputError, match="pass the limit"):
        pw.merge(halves)
    monkeypatch.setattr(partial_sums, "MAX_SUMS_BYTES", partial_sums.MAX_SUMS_BYTES - 1)
    with pytest.raises(pw.InputError, match="pass the limit"):
        pw.fit(rows, profile=profile)


def test_only_the_row_whose_total_is_impossible_for_its_games_is_named():
    simulated = pw.simulate.tank_totals(200, 5, 5)
    career = simulated.rows.sort("battles").tail(1)
    slip = career.with_columns(pl.col(list(simulated.profile.stats)) * 0, account_id=1, battles=1, wins=1)
    rows = pl.concat([simulated.rows, slip.with_columns(frags=career["frags"])], how="vertical_relaxed")
    assert pw.read(rows, profile=simulated.profile).set_aside["where"].to_list() == ["the table, row 1001"]


def test_the_scores_kept_from_a_fit_are_those_of_its_rows_alone(league):
    table = pw.read(league.rows)
    fitted = pw.fit(table, "sheep")
    assert fitted.scored_sample.scores_of(table.frame) is not None
    assert_frame_equal(fitted.score(table), pickle.loads(pickle.dumps(fitted)).score(table))
    assert_frame_equal(fitted.score(league.rows.reverse(), "row").reverse(), fitted.score(table, "row"))


def test_one_lucky_game_does_not_rank_first_where_intervals_are_left_out(season):
    daily, rows = merged_by(season, pl.col("date")), season.frame
    good = rows[int(np.nanargmin(np.abs(daily.scorer.scores(rows).score - 1.1 * daily.score(season)["score"].max())))]
    # Some others have few games too, which shows how far luck scatters them.
    visitors = rows.sample(30, seed=0).with_columns(player=-2 - pl.int_range(30))
    rows = pl.concat([rows, good.with_columns(player=-1), visitors], how="vertical_relaxed")
    board = daily.score(pw.Table.of(season.profile, rows))
    assert board["score"][0] < board.filter(player="-1")["score"].item()
    assert board["games"][0] > 10


@pytest.mark.parametrize("kind", ["games", "totals"])
def test_no_row_counts_twice_in_a_merge(league, kind, tmp_path):
    rows = league.rows if kind == "games" else pw.simulate.tank_totals(1080, 9, 5).rows
    early, late, middle = (pw.fit(rows[start : start + 2700]) for start in (0, 2700, 2000))
    rows.head(2700).reverse().write_csv(tmp_path / "early.csv")
    pw.fit(tmp_path / "early.csv").save(tmp_path / "again.json")
    merged = pw.merge(early, late, tmp_path / "again.json")
    assert merged.baseline.cohorts.rows == pw.fit(rows).baseline.cohorts.rows
    for others in ([early, late], [merged]):
        with pytest.raises(pw.ModelError, match="same rows"):
            pw.merge(*others, middle)
