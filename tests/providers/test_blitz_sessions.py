import csv
import logging
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import pullweight as pw
from tests.providers.blitz_rows import DAY, EPOCH, PER_BATTLE, add_snapshot, battles, reply, tank, without_stats
from tests.support import real, run

NO_START = "with no earlier snapshot to subtract"


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.INFO, "pullweight")
    return caplog


def test_a_session_is_the_last_snapshot_less_the_one_before_the_period(notes):
    rows = [tank(1, 10, 0), tank(1, 20, 9.9), tank(1, 26, 20), tank(1, 50, 40, damage_dealt=80_000)]
    frame = pw.read(rows, session="30d").frame
    assert frame.select("games", "outcome", "stat:damage_dealt").rows() == [(30, 15, 60_000)]
    assert len(notes.records) == 1


@pytest.mark.parametrize("session", ["today", " Today", "18h", "18 hours", timedelta(hours=18), "2023-11-17"])
def test_periods_can_be_spelled_in_several_ways(session):
    assert battles(pw.read([tank(1, 10, 1), tank(1, 14, 1.9), tank(1, 20, 2.7)], session=session)) == {"1": 6}


@pytest.mark.parametrize("session", ["", "30", "0d", "-3d", "3m", "soon", "999999999w", 30])
def test_a_bad_period_is_refused(session):
    with pytest.raises(pw.UsageError, match="such as `30d`"):
        pw.read([tank(1, 10)], session=session)


def test_until_ends_the_period():
    table = pw.read([tank(1, 10, 0), tank(1, 14, 1.5), tank(1, 20, 5)], session="today", until="2023-11-16")
    assert battles(table) == {"1": 4}


def test_a_tank_last_played_before_the_period_is_not_in_it_though_it_was_seen_later():
    table = pw.read([tank(1, 10, 20), tank(17, 5, 20), tank(1, 20, 60, played=25), tank(17, 8, 60)], session="30d")
    assert battles(table) == {"17": 3}
    assert table.left_out["not played in the period"] == 1


def test_a_snapshot_just_after_midnight_starts_the_day():
    rows = [tank(1, 10, 0.001), tank(1, 20, 1.001, played=0.9), tank(1, 23, 1.8)]
    assert battles(pw.read(rows, session="today")) == {"1": 3}


def test_a_last_battle_that_cannot_be_right_is_not_believed():
    assert battles(pw.read([tank(1, 10, 0, played=-90), tank(1, 20, 1, played=-90)], session="1d")) == {"1": 10}


def test_a_tank_is_new_if_a_complete_snapshot_lacks_it():
    first, second = [tank(1, 10), tank(17, 4)], [tank(1, 10, 30, played=-1), tank(17, 6, 30), tank(33, 3, 30)]
    assert battles(pw.read(first + second, session="30d")) == {"17": 2, "33": 3}
    assert battles(pw.read(reply(first[0]), reply(second[0], second[2]), session="30d")) == {"33": 3}


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([tank(1, 10), tank(1, 12, 30)], id="one tank"),
        pytest.param([tank(1, 10), tank(17, 4), tank(1, 12, 30)], id="only changes"),
        pytest.param(
            [tank(1, 10), tank(17, 4), tank(1, 12, 30), tank(17, 4, 30), tank(49, 9, 30, played=-5)],
            id="it lacks a tank that had been played",
        ),
        pytest.param(
            [{**row, "complete": False} for row in (tank(1, 10), tank(17, 4), tank(1, 12, 30), tank(17, 4, 30))],
            id="it says so",
        ),
    ],
)
def test_a_career_is_never_a_session_after_a_partial_snapshot(rows):
    table = pw.read([*rows, tank(33, 400, 30)], session="30d")
    assert battles(table) == {"1": 2}
    assert table.left_out[NO_START] == 1


def test_counters_that_go_backwards_and_starts_without_stats_leave_the_tank_out():
    start = [tank(1, 10), tank(17, 10), tank(33, 10), without_stats(49, 10), tank(65, 0), tank(81, 10)]
    end = [tank(1, 12, 1), tank(17, 8, 1), tank(33, 12, 1, frags=3), tank(49, 12, 1), tank(65, 4, 1)]
    table = pw.read([*start, *end, tank(81, 11, 1, battle_life_time=0)], session="1d")
    assert battles(table) == {"1": 2, "65": 4, "81": 1}
    assert table.left_out == {
        "in older snapshots": 6,
        "with counters that went backwards": 2,
        "with battles but no stats": 1,
    }
    assert table.frame["stat:battle_life_time"].null_count() == 1


def test_without_a_snapshot_that_old_the_session_starts_at_the_first_and_says_so(notes):
    assert battles(pw.read([tank(1, 500, 0), tank(1, 507, 3)], session="30d")) == {"1": 7}
    assert "No snapshot is as old as that for 1 player" in notes.text


def test_a_start_from_some_days_before_the_period_is_reported(notes):
    pw.read([tank(1, 500, 0), tank(1, 507, 40)], session="30d")
    assert "as far back as 2023-11-15" in notes.text


def two_years(days):
    """Whole snapshots of three tanks, which are played at different hours. The first is two years before the others."""
    return [
        tank(each, 100 + 5_000 * (day > 0) + 2 * step, day, played=day - hours / 24)
        for step, day in enumerate(days)
        for each, hours in ((1, 1), (17, 3), (33, 5))
    ]


FORMS = {
    "dated": lambda rows: rows,
    "undated": lambda rows: pl.DataFrame(rows).drop("seen_at"),
    "a time for each row": lambda rows: pl.DataFrame(rows).with_columns(pl.col("seen_at") + pl.col("tank_id")),
    "replies": lambda rows: [reply(*rows[start : start + 3]) for start in range(0, len(rows), 3)],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_today_never_holds_the_battles_of_years(form):
    with pytest.raises(pw.InputError, match="3 with only a snapshot from long before"):
        pw.read(form(two_years([0, 730.5])), session="today")
    for days in ([0, 730.5, 730.9], [0, 729.9, 730.9]):
        assert battles(pw.read(form(two_years(days)), session="today")) == {"1": 2, "17": 2, "33": 2}


def test_a_tank_last_played_yesterday_does_not_date_an_undated_snapshot():
    rows = [tank(1, 10), tank(17, 10), tank(1, 5_000, 730.5), tank(17, 900, 730.5, played=729.9)]
    with pytest.raises(pw.InputError, match="long before"):
        pw.read(pl.DataFrame(rows).drop("seen_at"), session="today")


def test_a_log_of_changes_that_ran_yesterday_places_a_long_idle_tanks_battles():
    assert battles(pw.read([tank(1, 10), tank(17, 5, 729.8), tank(1, 13, 730.5)], session="today")) == {"1": 3}


def test_the_real_log_gives_no_months_as_a_day():
    with pytest.raises(pw.InputError, match="long before"):
        pw.read(real("blitz/snapshots.csv"), session="today", until="2018-01-03")


def test_one_snapshot_is_no_session():
    with pytest.raises(pw.InputError, match=f"1 {NO_START}"):
        pw.read(reply(tank(1, 500)), session="30d")


def test_sessions_need_dated_snapshots(league):
    with pytest.raises(pw.InputError, match="needs snapshots with dates"):
        pw.read(pw.simulate.tank_totals(5).rows, session="30d")
    with pytest.raises(pw.UsageError, match="snapshots of players' totals"):
        pw.read(league.rows, session="30d")


def test_a_stores_period_ends_now(tmp_path):
    add_snapshot(tmp_path, 60, [(1, 10), (17, 5)])
    add_snapshot(tmp_path, 45, [(1, 20)])
    with pytest.raises(pw.InputError, match="No battles are known"):
        pw.read(tmp_path, session="30d")
    add_snapshot(tmp_path, 30.5, [])
    add_snapshot(tmp_path, 1, [(1, 25), (33, 2)])
    assert battles(pw.read(tmp_path, session="30d", where={"nickname": "ace"})) == {"1": 5, "33": 2}


def test_an_account_that_was_hidden_has_no_new_tanks(tmp_path):
    add_snapshot(tmp_path, 40, [], complete=False)
    add_snapshot(tmp_path, 1, [(1, 900)])
    with pytest.raises(pw.InputError, match=NO_START):
        pw.read(tmp_path, session="30d")


@pytest.fixture(scope="module")
def month():
    before = pw.simulate.tank_totals(100, 4, 3).rows.with_columns(seen_at=EPOCH)
    added = pw.simulate.tank_totals(100, 4, 3, battles=5).rows
    after = before.with_columns(*(pl.col(name) + added[name] for name in added.columns[2:]), seen_at=EPOCH + 30 * DAY)
    return pl.concat([before, after]), after, added


def test_without_a_model_a_session_is_scored_against_the_careers(month, tmp_path):
    snapshots, careers, added = month
    snapshots.write_csv(tmp_path / "rows.csv")
    scored = run("score", tmp_path / "rows.csv", "--session", "30d", "--per", "row").table
    assert scored["score"].to_list() == pw.fit(careers).score(added, "row")["score"].to_list()


def test_a_streamed_session_equals_a_held_one(month, monkeypatch):
    held = pw.read(month[0], session="30d")
    monkeypatch.setattr("pullweight.table.partitions.BATCH_ROWS", 40)
    streamed = pw.read(month[0], session="30d")
    assert_frame_equal(streamed.frame, held.frame)
    assert streamed.left_out == held.left_out


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=2, max_size=6), st.integers(1, 5))
def test_a_session_holds_exactly_the_battles_of_its_days(days, length):
    rows, totals, last = [], [5, 5, 0], [-9] * 3
    for day, played in enumerate([(0, 0, 0), *days, (1, 0, 0)]):
        for index, count in enumerate(played):
            totals[index] += count
            last[index] = day - 0.5 if count else last[index]
            rows += [tank(index, totals[index], day, played=last[index])] if totals[index] else []
    expected = {str(index): sum(day[index] for day in [*days, (1, 0, 0)][-length:]) for index in range(3)}
    assert battles(pw.read(rows, session=f"{length}d")) == {name: count for name, count in expected.items() if count}


@pytest.mark.parametrize("until", ["2017-02-28", "2017-05-31", "2017-08-31"])
def test_a_real_period_equals_a_plain_subtraction(until):
    end = datetime.fromisoformat(until).replace(tzinfo=UTC).timestamp() + DAY
    with real("blitz/snapshots.csv").open() as file:
        rows = [{k: int(v) for k, v in row.items() if k != "region"} for row in csv.DictReader(file)]
    rows.sort(key=lambda row: row["seen_at"])
    rows = [row for row in rows if row["account_id"] == 499322369 and row["last_battle_time"] < end]
    last, first = {row["tank_id"]: row for row in rows}, {row["tank_id"]: row for row in reversed(rows)}
    first |= {row["tank_id"]: row for row in rows if row["last_battle_time"] < end - 30 * DAY}
    names = ["battles", "wins", *list(PER_BATTLE)[1:]]
    expected = {
        (f"#{each}", *(last[each][name] - first[each][name] for name in names))
        for each in last
        if last[each]["battles"] > first[each]["battles"]
    }
    frame = pw.read(real("blitz/snapshots.csv"), session="30d", until=until).frame
    assert len(expected) > 3
    assert set(frame.select("pick", "games", "outcome", *(f"stat:{name}" for name in names[2:])).rows()) == expected


@pytest.mark.parametrize("session", ["30d", "12h"])
@pytest.mark.parametrize("hidden_between", [False, True])
def test_a_stores_session_never_starts_from_a_far_older_snapshot(session, hidden_between, tmp_path, notes):
    add_snapshot(tmp_path, 200, [(1, 10), (17, 5)])
    if hidden_between:
        add_snapshot(tmp_path, 31, [], complete=False)
    add_snapshot(tmp_path, 0.2, [(1, 900), (33, 400)])
    with pytest.raises(pw.InputError, match="2 with only a snapshot from long before"):
        pw.read(tmp_path, session=session)
    add_snapshot(tmp_path, 0, [(1, 903), (17, 7), (49, 1)])
    assert battles(pw.read(tmp_path, session=session)) == {"1": 3, "17": 2, "49": 1}
    assert "only far older ones" in notes.text
    assert battles(pw.read(tmp_path, session="180d")) == {"1": 893, "17": 2, "33": 400, "49": 1}


def test_a_daily_snapshot_starts_a_short_session(tmp_path):
    add_snapshot(tmp_path, 1.2, [(1, 10)])
    add_snapshot(tmp_path, 0, [(1, 14)])
    assert battles(pw.read(tmp_path, session="6h")) == {"1": 4}


def test_each_row_says_when_its_session_really_starts():
    rows = [tank(1, 5, 0), tank(1, 9, 40), tank(1, 5, 25, account=8), tank(1, 9, 40, account=8)]
    starts = pw.read(rows, session="30d", carry=["session_start"]).frame["input:session_start"]
    assert starts.str.head(10).to_list() == ["2023-11-15", "2023-12-10"]
