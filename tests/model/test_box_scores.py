"""`score --show`, and the profile's [show]."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.table import assembly
from tests.support import profile_for, random_rows, run

ROWS = pw.simulate.league(teams=4, games=40).rows.with_columns(
    arena=pl.format("Hall {}", pl.col("game_id") // 30), crowd=pl.format("{},000", "game_id"), score=pl.col("gold") * 2
)


@pytest.fixture(scope="module")
def model():
    return pw.fit(ROWS)


@pytest.mark.parametrize(
    ("per", "keys"), [("player", ["player"]), ("series", ["series", "player"]), ("row", ["game", "player"])]
)
def test_columns_are_means_per_game_and_change_no_score(model, per, keys):
    names = ["kda", "win_rate", "cs_per_minute", "CROWD", "arena", "score"]
    shown, plain = model.score(ROWS, per, show=names), model.score(ROWS, per)
    assert_frame_equal(shown.select(plain.columns), plain)
    ids = {"player": "player_id", "series": "series_id", "game": "game_id"}
    expected = ROWS.group_by(pl.col(ids[key]).cast(str).alias(key) for key in keys).agg(
        pl.col("kills", "deaths", "assists").mean(),
        win_rate=pl.mean("win"),
        cs_per_minute=(pl.col("cs") / pl.col("minutes")).mean(),
        CROWD=1000 * pl.mean("game_id"),
        arena=pl.col("arena").mode().min(),
        score_shown=pl.mean("score"),
    )
    assert_frame_equal(shown.select(expected.columns), expected, check_row_order=False)


def test_the_command_equals_python_and_reads_once(model, tmp_path, monkeypatch):
    ROWS.write_csv(file := tmp_path / "games.csv")
    expected = model.score(pw.read(ROWS).filter({"role": "mid"}), show=["all", "arena"])
    reads, table = [], assembly.Assembly.table
    monkeypatch.setattr(assembly.Assembly, "table", lambda self: reads.append(1) or table(self))
    found = run("score", file, "--where", "role=mid", "--show", "all", "--show", "arena").table
    assert_frame_equal(found, expected, check_dtypes=False)
    assert (len(reads), found.columns[-9:-5]) == (1, ["win_rate", "kills", "deaths", "assists"])
    assert "%" in run("score", file, "--show", "win_rate", terminal=True).out
    assert "nothing to show as 'kils'. Did you mean 'kills'" in run("score", file, "--show", "kils").err


def test_a_ratio_is_one_sum_over_another_and_what_the_input_lacks_is_left_out():
    rows = random_rows(played=3)
    show = {"stats": {"rate": {"value": "a", "per": "b"}, "absent": "nothing + 1", "broken": "((", "c": "c"}}
    profile = profile_for("a", games="played", show=show)
    found = pw.fit(rows, profile=profile).score(rows, show="all").sort("player")
    sums = (
        rows.group_by("player")
        .agg(pl.col("c", "played", "b").sum(), pl.col("a").filter(pl.col("b") > 0).sum())
        .sort("player")
    )
    assert found.columns[-3:] == ["win_rate", "rate", "c"]
    assert found["rate"].to_list() == pytest.approx((sums["a"] / sums["b"]).to_list())
    assert found["c"].to_list() == pytest.approx((sums["c"] / sums["played"]).to_list())
    assert "Pages and cards leave out 'absent', 'broken' of [show]" in " ".join(pw.check(rows, profile).warnings)


def test_a_slip_is_not_shown_either(model):
    rows = ROWS.with_columns(ROWS["kills"].clone().scatter(0, 2121))
    assert model.score(rows, "row", show="kills")["kills"][:2].to_list() == [None, ROWS["kills"][1]]
