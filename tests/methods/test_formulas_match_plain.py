"""WSS and KitScore against the plain implementations, to 1e-6 points."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import pullweight as pw
from tests.methods import plain_methods as plain
from tests.support import WNBA_PROFILE, profile_for, random_rows, real, unrounded

every_mode = pytest.mark.parametrize(
    ("method", "literal"), [("wss", False), ("wss", True), ("kitscore", False), ("kitscore", True)]
)


def assert_matches(table, method, literal, **options):
    table = pw.Table.of(replace(table.profile.for_method(method), directions={}), table.frame)
    expected = getattr(plain, method)(plain.Sample.of(table), literal, **options)
    assert np.isfinite(expected).mean() > 0.5
    actual = unrounded(pw.fit(table, method, literal=literal, **options), table)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6)


@pytest.fixture(scope="module")
def league_rows():
    return pl.read_csv(real("lol/oracle-copies/2023_LCK_132col.csv.gz"), infer_schema_length=None).filter(
        pl.col("position") != "team"
    )


@every_mode
def test_real_game_rows_some_without_lane_differences(oracle, method, literal):
    assert_matches(
        pw.Table.of(oracle.profile, oracle.filter({"league": ["LPL", "WLDs", "MSI"]}).frame), method, literal
    )


@every_mode
def test_simulated_game_rows_some_without_lane_differences(method, literal):
    rows, game = pw.simulate.league(games=150).rows, pl.col("game_id")
    rare = pl.when(game % 37 == 0).then(pl.lit("Rare")).otherwise("champion")
    rows = rows.with_columns(pl.when(game % 4 > 0).then(pl.col("gold_diff", "xp_diff", "cs_diff")), champion=rare)
    assert_matches(pw.read(rows), method, literal)


@every_mode
def test_simulated_counts_with_a_bad_stat(method, literal):
    rows = random_rows(620, role=["guard"] * 400 + ["forward"] * 220)
    rows = rows.with_columns(points=(6 * pl.col("c")).round(), misses=(3 - pl.col("a") / 2).round().clip(0))
    assert_matches(pw.read(rows, profile=profile_for("points", "b", "misses", cohort=["role"])), method, literal)


@every_mode
@pytest.mark.parametrize("kind", [pl.Int64, pl.Int32, pl.UInt32, pl.Float32])
def test_simulated_totals_of_any_width(method, literal, kind):
    stats = ["kills", "deaths", "assists", "damage", "gold", "vision"]
    games = pw.simulate.league(teams=20, games=150).rows
    totals = games.group_by("role", "champion", player="player_id", maintain_order=True).agg(
        pl.col(*stats, "win").sum().cast(kind), played=pl.len().cast(kind)
    )
    assert_matches(
        pw.read(totals, profile=profile_for(*stats, cohort=["role", "champion"], games="played")), method, literal
    )


@every_mode
def test_real_basketball_rows(method, literal):
    assert_matches(pw.read(real("wnba/player_box_2023.csv.gz"), profile=WNBA_PROFILE), method, literal)


@every_mode
def test_real_totals(league_rows, method, literal):
    stats = ["kills", "deaths", "assists", "damagetochampions", "totalgold", "visionscore"]
    totals = league_rows.group_by("position", "champion", player="playername", maintain_order=True).agg(
        pl.col(stats).sum(), win=pl.col("result").sum(), played=pl.len()
    )
    table = pw.read(totals, profile=profile_for(*stats, cohort=["position", "champion"], games="played"))
    assert_matches(table, method, literal)


@every_mode
def test_missing_values_in_stats_and_outcomes(method, literal):
    simulated = pw.simulate.tank_totals(150, 4, 3)
    random = np.random.default_rng(1)
    holed = simulated.rows.with_columns(
        pl.when(pl.Series(random.random(450) > 0.2)).then(name) for name in [*simulated.profile.stats, "wins"]
    )
    assert_matches(pw.read(holed, profile=simulated.profile), method, literal)


@every_mode
def test_an_integer_stat_offset_by_a_billion(method, literal):
    rows = random_rows(3000, role=["x", "y"] * 1500, pick=list("pqr") * 1000)
    profile = profile_for("a", "b", "c", cohort=["role", "pick"])
    shifted = pw.read(rows.with_columns(pl.col("b") + 10**9), profile=profile)
    assert_matches(shifted, method, literal)
    table = pw.read(rows, profile=profile)
    ours = [unrounded(pw.fit(each, method, literal=literal), each) for each in (shifted, table)]
    np.testing.assert_allclose(*ours, rtol=0, atol=1e-6)


@pytest.mark.parametrize("degree", range(1, 7))
def test_every_degree_also_with_too_few_distinct_values(degree):
    rows = random_rows(600).with_columns(flag=(pl.col("a") > 0).cast(int), three=pl.col("b").clip(1, 3) * 1000)
    assert_matches(pw.read(rows, profile=profile_for("a", "b", "c", "flag", "three")), "kitscore", False, degree=degree)


@every_mode
def test_values_that_drift_far_from_where_they_began(method, literal):
    rows = random_rows(4000).with_columns(pl.col("c") + pl.int_range(4000) ** 2 / 100).sort("c")
    assert_matches(pw.read(rows, profile=profile_for("a", "b", "c")), method, literal)


@pytest.mark.parametrize("literal", [False, True])
def test_contradictory_correlations_are_repaired(literal):
    rows = random_rows(900)
    a, third = pl.col("a"), pl.int_range(900) // 300
    rows = rows.with_columns(
        a=pl.when(third != 1).then(a),
        b=pl.when(third != 2).then(a + pl.col("b") / 100),
        c=pl.when(third == 1).then(a).when(third == 2).then(-a / 2),
    )
    assert_matches(pw.read(rows, profile=profile_for("a", "b", "c")), "wss", literal)
