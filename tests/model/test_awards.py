"""The players of the week, and the best in each role."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest

import pullweight as pw
from tests.support import profile_for, random_rows, run

ROWS = pw.simulate.league(teams=4, games=72, leagues=2).rows


@pytest.mark.parametrize("method", ["wss", "sheep"])
@pytest.mark.parametrize("every", [None, "day", "week", "month"])
def test_each_award_goes_to_the_first_on_the_leaderboard_of_its_period(method, every):
    table = pw.read(ROWS)
    model, covered = pw.fit(table, method), 0
    found = pw.awards(table, every, model=model)
    assert found["start"].is_sorted()
    for (league, start, end), won in found.group_by("league", "start", "end"):
        board = model.score(table.filter({"league": league}, since=start, until=end))
        best = [board.row(0, named=True), *board.unique("role", keep="first").sort("role").to_dicts()]
        assert won["player", "games"].rows() == [(each["player"], each["games"]) for each in best]
        assert won["adjusted"].to_list() == pytest.approx([each["adjusted"] for each in best])
        assert won["among"][0] == won["among"][1:].sum() == board.height
        covered += board["games"].sum()
    assert covered == ROWS.height


@pytest.mark.parametrize(
    ("days", "first"),
    [((5, 6), date(2024, 1, 1)), ((5, 6, 7), date(2024, 1, 2)), (range(7), date(2024, 1, 1))],
    ids=["weekends", "Saturday to Monday", "daily"],
)
def test_a_week_starts_on_monday_unless_that_would_cut_the_rounds(days, first):
    dates = [datetime(2024, 1, 1, 18) + timedelta(7 * week + day) for week in range(6) for day in days]
    rows = ROWS.with_columns(league=pl.lit("A"), date=pl.lit(pl.Series(dates)).gather(pl.col("game_id") % len(dates)))
    weeks = pw.awards(rows, "week").select("start", "end").unique(maintain_order=True).rows()
    assert weeks == [(first + timedelta(7 * week), first + timedelta(7 * week + 6)) for week in range(6)]


def test_one_great_game_does_not_beat_many_good_ones_and_a_tie_is_shared():
    profile = profile_for("a")
    model = pw.fit(random_rows(2_000), profile=profile)
    rows = pl.DataFrame({"player": ["once", *["x", "y"] * 20], "win": 1, "a": [3.0, *[2.0] * 40]})
    won = pw.awards(rows, model=model)
    assert won["award", "player", "among"].rows() == [("best player", "x", 3), ("best player", "y", 3)]
    with pytest.raises(pw.UsageError, match="need games with dates"):
        pw.awards(rows, "week", model=model)


def test_a_filter_leaves_the_sample_whole_and_the_command_gives_the_same(tmp_path):
    ROWS.write_csv(file := tmp_path / "games.csv")
    table = pw.read(file)
    expected = pw.awards(table.filter(until="2024-01-20"), "week")
    assert expected.equals(pw.awards(table.filter(until="2024-01-20"), "week", model=pw.fit(table)))
    printed = pl.read_csv(run("awards", file, "--every", "week", "--until", "2024-01-20").out.encode())
    assert printed["award", "name"].equals(expected["award", "name"])
    refused = run("awards", file, "--method", "kitscore")
    assert (refused.code, "gives no awards" in refused.err) == (2, True)
