"""The Sheep score of whole games: simulated, and real ones from three sports."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from tests.methods.plain_sheep import METRICS, PlainSheep
from tests.support import WNBA_PROFILE, profile_for, random_rows, real, run

STANDINGS = pl.col("^.*_standing$")


@pytest.fixture(scope="module")
def rows():
    """A simulated league with Sennas, rare picks, scoreless lanes, a two-humped stat and gaps."""
    game, role = pl.col("game_id"), pl.col("role")
    champion = (
        pl.when((role == "bot") & (game % 4 == 0) & (pl.col("side") == "Blue"))
        .then(pl.lit("Senna"))
        .when((role == "top") & (game % 37 == 0))
        .then(pl.format("Rare {}", game % 3 == 0))
        .otherwise("champion")
    )
    return pw.simulate.league(games=400).rows.with_columns(
        pl.when(game % 9 > 0).then(pl.col("gold_diff", "xp_diff", "cs_diff")),
        pl.when((role == "mid") & (game % 7 == 0)).then(0).otherwise(pl.col("kills", "assists")).name.keep(),
        champion=champion,
        cs=pl.when((champion == "Senna") & (game % 8 == 0)).then(pl.col("cs") // 20).otherwise("cs"),
        vision=pl.col("vision") + 300 * ((role == "jungle") & (game % 2 == 0)),
        crowd_control=pl.when((role == "mid") & (game % 5 > 0)).then(0).otherwise("crowd_control"),
        pentakills=(game % 11 == 0).cast(int) * 2,
        solo_kills=game % 7,
    )


@pytest.fixture(scope="module")
def model(rows):
    return pw.fit(rows, "sheep", profile="lol")


@pytest.fixture(scope="module")
def oracle_model(oracle):
    return pw.fit(oracle, "sheep")


@pytest.fixture(scope="module")
def oracle_scores(oracle, oracle_model):
    return oracle_model.score(oracle, per="row", parts=True)


def test_simulated_games_match_a_plain_implementation(rows, model):
    plain = PlainSheep(rows.to_dicts(), model)
    chosen = rows.filter((pl.col("game_id") <= 28) | (pl.col("game_id") % 111 == 0))
    expected = [plain.score(row) for row in chosen.to_dicts()]
    assert model.score(chosen, per="row")["score"].to_list() == pytest.approx(expected, abs=1e-9)
    assert set(plain.seen) == {"fitted", "small", "count", "poor", "left out"}


def test_real_games_match_a_plain_implementation():
    file = next(real("lol/oracle").glob("2023*"))
    raw = pl.read_csv(file, infer_schema=False).filter(pl.col("league") == "LEC", pl.col("position") != "team")
    raw = raw.filter(pl.col("gameid").is_in(pw.read(raw).frame["game"].implode()))
    names = {"win": "result", "team_kills": "teamkills", "damage": "damagetochampions", "damage_share": "damageshare"}
    names |= {"gold": "totalgold", "cs": "total cs", "vision": "visionscore"}
    names |= {f"{stat}_diff": f"{stat}diffat15" for stat in ("gold", "xp", "cs")}
    rows = raw.select(
        "side",
        "champion",
        pl.col("kills", "deaths", "assists", "pentakills").cast(float),
        game_id="gameid",
        patch=pl.col("patch").str.pad_end(5, "0"),
        role=pl.col("position").replace({"jng": "jungle", "sup": "support"}),
        minutes=pl.col("gamelength").cast(float) / 60,
        crowd_control=None,
        solo_kills=None,
        **{name: pl.col(source).cast(float) for name, source in names.items()},
    ).to_dicts()
    model = pw.fit(raw, "sheep")
    plain = PlainSheep(rows, model)
    expected = [plain.score(row) for row in rows[-200:]]
    assert model.score(raw, per="row")["score"][-200:].to_list() == pytest.approx(expected, abs=1e-9)


def test_parts_add_up_and_a_series_is_the_mean_of_its_games(rows, model):
    games = model.score(rows, per="row", parts=True)
    assert games.select(pl.sum_horizontal("^.*_part$")).to_series().to_numpy() == pytest.approx(games["score"])
    first = games.head(30).group_by("player").agg(pl.col("score").mean()).sort("player")
    assert_frame_equal(model.score(rows.head(30), per="series").select("player", "score").sort("player"), first)


def test_row_order_batch_and_saving_change_no_score(rows, model, tmp_path):
    pw.fit(rows.sample(fraction=1, shuffle=True, seed=0), "sheep", profile="lol").save(tmp_path / "model.json")
    alone = pw.load(tmp_path / "model.json").score(rows.tail(10), per="row", parts=True)
    assert_frame_equal(alone, model.score(rows, per="row", parts=True).tail(10), abs_tol=1e-9, rel_tol=0)


def test_a_scorer_can_be_sent_to_another_process(rows, model):
    frame = pw.read(rows, profile="lol").frame
    expected = model.scorer.rows(frame)
    assert_frame_equal(pickle.loads(pickle.dumps(model.scorer)).rows(frame), expected)


def test_a_game_needs_seven_metrics(rows, model):
    seven = rows.filter(pl.col("game_id") == 9).with_columns(crowd_control=None)
    result = model.score(seven, per="row", parts=True)
    assert result.select(pl.sum_horizontal(STANDINGS.is_not_null())).to_series().to_list() == [7] * 10
    assert set(model.score(seven.with_columns(vision=None), per="row")["reason"]) == {"too few stats"}


def test_explain_shows_every_step_of_a_game(rows, model, tmp_path):
    senna = rows.filter(game_id=8, champion="Senna").row(0, named=True)
    explanation = model.explain(rows, senna["player_id"], game=8)
    details = explanation.stats
    assert details["stat"].to_list() == list(METRICS)
    assert set(details["cohort"]) == {"bot / Senna / not farming"}
    assert details["sample"].max() == 50
    assert details["drift"].abs().max() > 0
    *terms, divisor = explanation.terms.values()
    assert divisor == pytest.approx(1 + sum(terms))
    attenuated = 10 - (10 - details["standing"]) / (divisor + details["poor_fit"])
    assert explanation.score == pytest.approx((attenuated * details["weight"]).sum())

    rows.write_parquet(tmp_path / "games.parquet")
    arguments = "--method", "sheep", "--player", senna["player_id"], "--game", 8
    shown = run("explain", tmp_path / "games.parquet", *arguments, terminal=True).out
    for word in ("grade", "distribution", "drift", "win", "exotic_pick", "kda", "solo_kills", "pentakill", "poor_fit"):
        assert word in shown


def test_scoring_with_a_saved_model_does_not_load_numba(rows, model, tmp_path):
    model.save(tmp_path / "model.json")
    rows.head(10).write_parquet(tmp_path / "game.parquet")
    script = "import sys, pullweight as pw; pw.load('model.json').score('game.parquet'); print('numba' in sys.modules)"
    finished = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert finished.stdout.strip() == "False"


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("scale_of", lambda array: array + 10_000),
        ("grading", lambda array: array - 1),
        ("rank_bounds", np.zeros_like),
        ("drift_steps", lambda array: array[:, 1:]),
        ("parameters", lambda array: array[1:]),
        ("lower_is_better", lambda array: array.astype(float)),
    ],
)
def test_a_model_with_impossible_tables_is_refused(model, tmp_path, name, damage):
    arrays = model.baseline.arrays | {name: damage(model.baseline.arrays[name])}
    replace(model, baseline=replace(model.baseline, arrays=arrays)).save(tmp_path / "model.json")
    with pytest.raises(pw.ModelError, match=f"damaged.*{name}"):
        pw.load(tmp_path / "model.json")


def test_totals_are_refused():
    totals = pw.simulate.tank_totals(100)
    with pytest.raises(pw.UsageError, match="single games"):
        pw.fit(totals.rows, "sheep", profile=totals.profile)


def test_a_model_of_games_refuses_to_grade_totals():
    rows = pl.DataFrame({"player": range(40), "wins": [0, 1] * 20, "points": range(40), "games": 1})
    profile = {"columns": {"player": "player", "outcome": "wins"}, "stats": {"points": "points"}}
    totals = pw.read(rows, profile={**profile, "columns": {**profile["columns"], "games": "games"}})
    with pytest.raises(pw.ModelError, match="totals"):
        pw.fit(rows, "sheep", profile=profile).score(totals)


def test_each_simulated_patch_averages_5_though_the_stats_drift(rows):
    drifting = rows.with_columns(pl.col("damage", "vision") * (1 + pl.col("patch").rank("dense") / 20))
    scores = pw.fit(drifting, "sheep").score(drifting, per="row", parts=True)
    patches = scores.group_by(rows["patch"]).agg(
        pl.col("damage_per_minute_standing", "vision_per_minute_standing").mean()
    )
    assert patches.height > 2
    assert np.abs(patches.drop("patch").to_numpy() - 5).max() < 0.3


def test_both_ways_of_playing_a_simulated_senna_average_5_on_cs(rows, model):
    scores = model.score(rows, per="row", parts=True)
    means = dict(scores.group_by("cohort").agg(pl.col("cs_per_minute_standing").mean()).rows())
    assert [means["bot / Senna / farming"], means["bot / Senna / not farming"]] == pytest.approx([5, 5], abs=0.2)


def test_another_simulated_game_needs_only_a_profile():
    rows = random_rows(2000, mode=["hill", "search"] * 1000).with_columns(
        hill=pl.when(mode="hill").then("c").otherwise(0), mistakes=-pl.col("a")
    )
    sheep = {"weights": {"b": 3}, "skip_if_mostly_zero": ["hill"], "terms": {"streak": "0.1 * (b > 5)"}}
    model = pw.fit(rows, "sheep", profile=profile_for("b", "hill", "mistakes", cohort=["mode"], sheep=sheep))
    result = model.score(rows, per="row", parts=True)
    assert "'mistakes'" in model.baseline.notes[-1]
    assert result["score"].is_between(0, 10).all(ignore_nulls=False)
    assert result["b_standing"].mean() == pytest.approx(5, abs=0.1)
    assert result.drop_nulls("hill_standing")["cohort"].unique().to_list() == ["hill"]
    assert result.select(pl.corr("mistakes_standing", rows["mistakes"])).item() < -0.9


def test_each_real_half_year_averages_5_on_each_metric(oracle_scores):
    halves = oracle_scores.group_by(pl.col("date").dt.truncate("6mo")).agg(STANDINGS.mean())
    means = halves.drop("date", "cc_per_minute_standing").to_numpy()
    assert means.shape == (8, 10)
    assert np.abs(means - 5).max() < 0.2


def test_real_games_without_15_minute_data_are_scored_on_seven_metrics(oracle_scores):
    partial = oracle_scores.filter(pl.col("gold_diff_standing").is_null())
    metrics = partial.select(pl.sum_horizontal(STANDINGS.is_not_null())).to_series()
    assert (metrics == 7).sum() == partial["score"].count() > 0.99 * partial.height > 1000


def test_both_ways_of_playing_senna_average_5_on_cs(oracle_scores):
    means = dict(oracle_scores.group_by("cohort").agg(pl.col("cs_per_minute_standing").mean()).rows())
    for cohort in ("bot / Senna / farming", "bot / Senna / not farming", "support / Tahm Kench / farming"):
        assert means[cohort] == pytest.approx(5, abs=0.2)


def test_the_wnba_needs_only_a_profile():
    profile = WNBA_PROFILE | {"columns": WNBA_PROFILE["columns"] | {"period": "season"}}
    games = pw.read(real("wnba"), profile=profile)
    model = pw.fit(games, "sheep")
    assert "'turnovers'" in model.baseline.notes[-1]
    assert model.score(games.filter(since="2024-01-01", until="2024-12-31"))["name"][0] == "A'ja Wilson"


def test_call_of_duty_needs_only_a_profile():
    per_minute = {name: f'60 * "{name}" / "duration (s)"' for name in ("kills", "deaths", "assists", "hill time (s)")}
    columns = {"player": "player", "outcome": "win?", "game": "match id", "team": "team", "date": "end time"}
    profile = {
        "columns": columns | {"cohort": ["mode", "map"]},
        "stats": per_minute,
        "sheep": {
            "weights": {"kills": 3, "deaths": 2},
            "skip_if_mostly_zero": ["hill time (s)"],
            "terms": {"streak": '0.1 * ("8+-streak" > 0)'},
        },
    }
    games = pw.read(real("cod"), profile=profile)
    result = pw.fit(games, "sheep").score(games, per="row", parts=True)
    assert result["score"].is_between(0, 10).all(ignore_nulls=False)
    assert result["kills_standing"].mean() == pytest.approx(5, abs=0.1)
    hills = result.filter(pl.col("hill time (s)_standing").is_not_null())
    assert hills["cohort"].str.starts_with("Hardpoint").mean() == 1
    assert result.select(pl.corr("deaths_standing", games.frame["stat:deaths"])).item() < 0
