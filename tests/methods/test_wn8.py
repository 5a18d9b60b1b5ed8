import gzip
import json

import polars as pl
import pytest

import pullweight as pw
from tests.providers.blitz_rows import tank, tank_list
from tests.support import real, run

FIELDS = ("damage_dealt", "frags", "spotted", "dropped_capture_points", "wins")
EXPECTED = dict(zip(FIELDS, (1000, 1, 1, 1, 0.5), strict=True))


def plain_wn8(d, f, s, c, w):
    damage, wins = max(0, (d - 0.22) / 0.78), max(0, (w - 0.71) / 0.29)
    frags = max(0, min(damage + 0.2, (f - 0.12) / 0.88))
    spots = max(0, min(damage + 0.1, (s - 0.38) / 0.62))
    defence = max(0, min(damage + 0.1, (c - 0.10) / 0.90))
    return 980 * damage + 210 * damage * frags + 155 * frags * spots + 75 * defence * frags + 145 * min(1.8, wins)


def at_ratios(ratios, tank_id=1, battles=100, **changes):
    totals = {field: EXPECTED[field] * ratio * battles for field, ratio in zip(FIELDS, ratios, strict=True)}
    return tank(tank_id, battles, **totals | changes)


@pytest.fixture
def averages(tmp_path):
    totals = {"battles": 200, **{field: 200 * value for field, value in EXPECTED.items()}}
    tanks = [
        {"tank_id": 1, "number_of_players": 500, "all": totals},
        {"tank_id": 17, "all": totals | {"dropped_capture_points": 0}},
        {"tank_id": 33, "all": totals | {"battles": 0}},
    ]
    (tmp_path / "averages.json").write_text(json.dumps(tanks))
    return tmp_path / "averages.json"


@pytest.mark.parametrize(
    ("ratios", "score"),
    [
        ((1, 1, 1, 1, 1), 1565),
        ((0.2, 0.1, 0.3, 0.1, 0.7), 0),
        ((1, 1, 1, 1, 2), 1420 + 145 * 1.8),
        ((0.22, 9, 9, 9, 0), 155 * 0.2 * 0.1 + 75 * 0.1 * 0.2),
        ((1.78, 1.88, 1.62, 1.9, 1.145), 980 * 2 + 440 * 4 + 145 * 1.5),
    ],
)
def test_worked_values(averages, ratios, score):
    assert pw.load(averages).score([at_ratios(ratios)])["score"].item() == pytest.approx(score)


def test_a_player_gets_the_mean_of_their_tanks_by_battles_and_nothing_that_needs_a_population(averages):
    rows = [at_ratios([1] * 5, 1, 300), at_ratios([0.1] * 5, 17, 100), at_ratios([1] * 5, 1, 1, account=8)]
    board = pw.load(averages).score(rows)
    assert board.select("rank", "player").rows() == [(1, "8"), (2, "7")]
    assert board["score"][1] == pytest.approx(0.75 * 1565)
    assert board.select("adjusted", "low", "high", "percentile").null_count().row(0) == (2, 2, 2, 2)


def test_a_stat_that_nobody_has_is_as_expected_and_other_gaps_give_reasons(averages):
    rows = [at_ratios([1, 1, 1, 0, 1], 17), at_ratios([1] * 5, 33), at_ratios([1] * 5, 1, frags=None)]
    scored = pw.load(averages).score(rows, "row")
    assert scored["score"].to_list() == [pytest.approx(1565), None, None]
    assert "cohort is unknown" in scored["reason"][1]
    assert scored["reason"][2] == "too few stats"


def test_fitted_scores_match_a_plain_implementation_and_their_parts_add_up():
    rows = pw.simulate.tank_totals(150, 3, 2).rows
    ratios = rows.select(
        pl.col(field) / pl.col("battles") / (pl.col(field).sum() / pl.col("battles").sum()).over("tank_id")
        for field in FIELDS
    )
    model = pw.fit(rows, "wn8")
    scored = model.score(rows, "row", parts=True)
    assert scored["score"].to_list() == pytest.approx([plain_wn8(*row) for row in ratios.rows()])
    assert scored.select("^.*_part$").sum_horizontal().to_list() == pytest.approx(scored["score"].to_list())
    assert scored["win_rate_standing"].to_list() == pytest.approx(ratios["wins"].to_list())
    assert model.score(rows)["adjusted"].null_count() == 0


def test_merged_models_score_like_one_fit():
    rows = pw.simulate.tank_totals(150, 3, 2).rows
    merged = pw.merge(pw.fit(rows[:150], "wn8"), pw.fit(rows[150:], "wn8"))
    whole = pw.fit(rows, "wn8").score(rows, "row")["score"].to_list()
    assert merged.score(rows, "row")["score"].to_list() == pytest.approx(whole)


def test_explain_shows_each_ratio_and_the_tanks_name(averages, tmp_path):
    pl.DataFrame([at_ratios([2, 1, 1, 1, 1])]).write_csv(tmp_path / "me.csv")
    explanation = pw.load(averages).explain(pw.read(tmp_path / "me.csv", tank_list([1])), 7)
    assert explanation.stats.select("value", "typical", "standing").row(0) == (2000, 1000, 2)
    assert explanation.stats["points"].sum() == pytest.approx(explanation.score)
    assert explanation.cohorts.select("cohort", "sample").rows() == [("Tank 1", 500)]
    shown = run("explain", tmp_path / "me.csv", "--player", 7, "--model", averages, terminal=True)
    assert "win_rate" in shown.out
    assert "percentile" not in shown.out


def test_averages_can_be_saved_as_a_model(averages, tmp_path):
    pw.load(averages).save(tmp_path / "model.json")
    assert pw.load(tmp_path / "model.json").score([at_ratios([1] * 5)])["score"].item() == pytest.approx(1565)


@pytest.mark.parametrize(
    "content", [b"[]", b"[1]", b'[{"tank_id": 1}]', b"[{", gzip.compress(b"[]" * 99, mtime=0)[:-9]]
)
def test_a_bad_averages_file_is_refused(content, tmp_path):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(pw.ModelError, match="averages"):
        pw.load(tmp_path / "bad.json")


def test_other_games_and_lone_players_are_told_what_is_missing(league):
    with pytest.raises(pw.UsageError, match="damage_dealt"):
        pw.fit(league.rows, "wn8")
    with pytest.raises(pw.InputError, match="BlitzStars"):
        pw.fit([tank(1, 10)], "wn8")


@pytest.mark.parametrize("source", ["blitz/api/tanks_stats_80_tanks.json", "blitz/snapshots.csv"])
def test_real_players_score_against_the_real_averages(source):
    path = real("blitz/blitzstars_tank_averages.json.gz")
    means = {each["tank_id"]: each["all"] for each in json.loads(gzip.decompress(path.read_bytes()))}
    tanks = json.loads(real("blitz/api/tanks_stats_80_tanks.json").read_text())["data"]["995078015"]
    pairs = [(each["all"], means[each["tank_id"]]) for each in tanks if each["tank_id"] in means]
    total = sum(
        own["battles"] * plain_wn8(*(own[f] / own["battles"] / (mean[f] / mean["battles"]) for f in FIELDS))
        for own, mean in pairs
    )
    board = run("score", real(source), "--method", "wn8", "--model", path).table.filter(player="995078015")
    assert board["score"].item() == pytest.approx(total / sum(own["battles"] for own, _ in pairs))
