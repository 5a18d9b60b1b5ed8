"""A saved state, given new, late and corrected games, equals one run over the latest version of each."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from benchmarks.careers import PROFILE, STATS, careers
from tests.files.test_workbooks import Shown, workbook
from tests.support import WNBA_PROFILE, real

# Three games on each of 30 days, with the ids 0, 1, 2, 6, 7, 8, 12 and so on.
ROWS = careers(teams=6, rounds=30, size=3)[0].with_columns(
    pl.format("P{}", "player"), pl.format("Team {}", "team"), pl.col("game").cast(pl.String)
)
TUNE_UNTIL = date(2024, 2, 15)
EARLY, TUNING_GAME, LATER_GAME = pl.col("date") < date(2024, 4, 1), "13", "103"
SHARES = PROFILE | {"stats": PROFILE["stats"] | {"share": "points / TEAM_SUM(points)"}}
RELEASED = Path(__file__).parents[1] / "stored" / "0.1.0"


def rate(rows, profile=PROFILE, tune_until=TUNE_UNTIL):
    return pw.rate(rows, profile=profile, tune_until=tune_until)


@pytest.fixture
def reopened(tmp_path):
    def reopen(ratings):
        ratings.save(tmp_path / "state.json")
        return pw.Ratings.load(tmp_path / "state.json")

    return reopen


def assert_same(continued, whole, listed=None):
    """`listed` are the games that the continued ratings must report."""
    assert_frame_equal(continued.players(), whole.players(), check_exact=True)
    assert_frame_equal(continued.weights(), whole.weights(), check_exact=True)
    if listed is not None:
        chosen = pl.col("game").is_in(list(listed))
        assert_frame_equal(continued.games(), whole.games().filter(chosen), check_exact=True)
        assert_frame_equal(continued.history(), whole.history().filter(chosen), check_exact=True)


def in_game(game):
    return pl.col("game") == game


def nth_row(game, *places):
    return in_game(game) & pl.int_range(pl.len()).over("game").is_in(places)


def changed(rows, where, **columns):
    return rows.with_columns(pl.when(where).then(value).otherwise(name).alias(name) for name, value in columns.items())


def next_season(rows, seed=1):
    """The same ids and players a year on, with other results."""
    other = careers(teams=6, rounds=30, size=3, seed=seed)[0].head(rows.height)
    return rows.with_columns(*other.select("win", *STATS), date=pl.col("date").dt.offset_by("1y"))


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("split", [6 * 60, 6 * 61], ids=["between days", "within a day"])
def test_new_games_continue_to_the_result_of_one_run(reopened, split, overlap):
    continued = reopened(rate(ROWS.head(split))).update(ROWS if overlap else ROWS[split:])
    assert_same(continued, rate(ROWS), ROWS["game"][split:])


def test_without_a_tuning_date_the_settings_of_the_first_run_are_kept(reopened):
    first = reopened(rate(ROWS.filter(EARLY), tune_until=None))
    assert_same(first.update(ROWS), rate(ROWS, tune_until=first.tuned_until))
    assert_frame_equal(first.update(ROWS).weights(), first.weights())


def test_the_settings_can_be_learned_again_from_the_games_in_the_state(reopened):
    later = reopened(rate(ROWS.filter(EARLY))).update(ROWS.filter(~EARLY), tune_until="2030-01-01")
    assert_same(later, rate(ROWS, tune_until=None))


def test_continuing_with_nothing_new_changes_nothing(reopened):
    assert_same(reopened(rate(ROWS)).update(ROWS).update(ROWS.reverse()), rate(ROWS), [])


def test_a_state_knows_each_players_whole_history(reopened):
    assert_frame_equal(reopened(rate(ROWS)).history("P1"), rate(ROWS).history("P1"), check_exact=True)


# Each makes the rows that were rated by mistake from the right ones.
MISTAKES = {
    "a stat": lambda game: changed(ROWS, nth_row(game, 1), points=pl.col("points") + 5),
    "the result": lambda game: changed(ROWS, in_game(game), win=1 - pl.col("win")),
    "a player": lambda game: changed(ROWS, nth_row(game, 1), player=pl.lit("Somebody")),
    "a team's name": lambda game: changed(ROWS, nth_row(game, 0, 1, 2), team=pl.lit("Taem")),
    "the league": lambda game: changed(ROWS, in_game(game), league=7),
    "the id": lambda game: changed(ROWS, in_game(game), game=pl.lit("9999")),
    "the day": lambda game: changed(ROWS, in_game(game), date=pl.col("date") + timedelta(days=1)),
    "the year": lambda game: changed(ROWS, in_game(game), date=pl.col("date").dt.offset_by("-1y")),
    "the century": lambda game: changed(ROWS, in_game(game), date=pl.col("date").dt.offset_by("100y")),
    "the day and a stat": lambda game: changed(MISTAKES["a stat"](game), in_game(game), date=datetime(2024, 1, 3)),
    "no date": lambda game: changed(ROWS, in_game(game), date=None),
    "no result": lambda game: changed(ROWS, in_game(game), win=None),
    "a row too few": lambda game: ROWS.filter(~nth_row(game, 4)),
    "a team too few": lambda game: ROWS.filter(~nth_row(game, 3, 4, 5)),
    "a row too many": lambda game: ROWS.vstack(ROWS.filter(nth_row(game, 0)).with_columns(player=pl.lit("Somebody"))),
    "a game too few": lambda game: ROWS.filter(~in_game(game)),
}


@pytest.mark.parametrize(
    ("game", "files", "profile"),
    [(TUNING_GAME, "all", PROFILE), (TUNING_GAME, "that game", SHARES), (LATER_GAME, "new games too", PROFILE)],
    ids=["all files", "one game", "with new games"],
)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_corrected_game_is_rated_again(reopened, mistake, game, files, profile):
    wrong = MISTAKES[mistake](game).filter(pl.col("game").is_in(ROWS.filter(~EARLY)["game"].implode()).not_())
    right = ROWS.filter(EARLY) if files == "that game" else ROWS
    given = right if files == "all" else right.filter(in_game(game) | ~EARLY)
    continued = reopened(rate(wrong, profile)).update(given)
    assert_same(continued, rate(right, profile), {game, *right.filter(~EARLY)["game"]} if files != "all" else None)


@pytest.mark.parametrize(
    ("mistake", "places"), [("a stat", [1]), ("a row too few", [4]), ("a team too few", [3, 4, 5]), ("a stat", [1, 4])]
)
def test_a_file_with_only_some_rows_of_a_game_is_merged_into_it(reopened, mistake, places):
    continued = reopened(rate(MISTAKES[mistake](TUNING_GAME))).update(ROWS.filter(nth_row(TUNING_GAME, *places)))
    assert_same(continued, rate(ROWS), [TUNING_GAME])


def test_some_rows_of_a_game_are_refused_where_stats_look_at_the_others():
    with pytest.raises(pw.InputError, match="only some rows of the game '13'"):
        rate(ROWS, SHARES).update(ROWS.filter(nth_row(TUNING_GAME, 1)))


def test_rows_that_may_or_may_not_have_been_removed_are_refused():
    most = MISTAKES["the result"](TUNING_GAME).filter(nth_row(TUNING_GAME, 0, 1, 2, 3, 4))
    with pytest.raises(pw.InputError, match="'13' and lacks the others"):
        rate(ROWS).update(most)


def test_a_game_taken_out_of_the_files_is_taken_out_of_the_state(reopened, caplog):
    with caplog.at_level("INFO", "pullweight"):
        continued = reopened(rate(ROWS)).update(ROWS.filter(~in_game(TUNING_GAME)))
    assert_same(continued, rate(ROWS.filter(~in_game(TUNING_GAME))), [])
    assert "Took out 1 game that the files no longer have: '13'" in caplog.text


@pytest.mark.parametrize(
    "chosen",
    [
        pl.col("date") != datetime(2024, 2, 2),
        ~pl.col("game").is_in(["13", "49", "103"]),
        pl.col("game").cast(pl.Int64) % 5 == 0,
        (pl.col("team") == "Team 1").any().over("game"),
        pl.col("player") == "P1",
        pl.int_range(pl.len()) >= 100,
        pl.int_range(pl.len()) < 99,
    ],
    ids=[
        "a day's file left out",
        "a cup's file left out",
        "a few games",
        "a team's games",
        "a player's rows",
        "the end",
        "the start",
    ],
)
def test_games_and_rows_in_other_files_are_kept(chosen):
    assert_same(rate(ROWS).update(ROWS.filter(chosen)), rate(ROWS), [])


def test_an_old_list_of_fixtures_does_not_undo_their_results():
    fixtures = ROWS.filter(~EARLY).with_columns(pl.lit(None).alias(name) for name in ("win", *STATS))
    assert_same(rate(ROWS).update(fixtures), rate(ROWS), [])


@pytest.mark.parametrize("given", ["one season", "both", "a day at a time"])
def test_ids_that_start_again_are_other_games(reopened, given):
    second = next_season(ROWS.head(6 * 12))
    both, state = pl.concat([ROWS, second]), reopened(rate(ROWS))
    for rows in {"one season": [second], "both": [both], "a day at a time": second.partition_by("date")}[given]:
        continued = state.update(rows)
        state = reopened(continued)
    whole = rate(both)
    assert_same(
        continued,
        whole,
        whole.games().filter(pl.col("date") >= rows["date"].filter(rows["date"].dt.year() > 2024).min())["game"],
    )
    assert continued.players()["games"].sum() == both.height
    assert_same(state.update(ROWS), whole, [])


def test_a_correction_finds_its_own_season_and_filters_find_their_games():
    second = next_season(ROWS)
    wrong = changed(second, in_game(TUNING_GAME), date=pl.col("date") + timedelta(days=2))
    table = pw.read(second, profile=PROFILE)
    continued = rate(pl.concat([ROWS, wrong])).update(table)
    assert_same(continued, rate(pl.concat([ROWS, second])), ["13 (2025-01-09)"])
    assert continued.games(table.filter({"game": TUNING_GAME})).height == 2


def test_seasons_with_few_small_stats_are_not_taken_for_corrections():
    profile = PROFILE | {"stats": {"errors": "errors"}}
    second = next_season(ROWS)
    assert rate(ROWS, profile).update(second).players()["games"].sum() == 2 * ROWS.height


def test_a_duel_under_a_corrected_date_is_not_doubled():
    duels, profile = careers(teams=4, rounds=20, size=1)[0], PROFILE | {"stats": {"errors": "errors"}}
    game = duels.filter(pl.col("errors").min().over("game") > 0)["game"][0]
    wrong = changed(duels, pl.col("game") == game, date=datetime(2024, 3, 2))
    assert_same(rate(wrong, profile).update(duels.filter(game=game)), rate(duels, profile))


def test_names_typed_in_another_case_are_the_same_people_and_teams():
    rows = changed(ROWS, ~EARLY, player=pl.col("player").str.to_lowercase(), team=pl.col("team").str.to_uppercase())
    continued = rate(rows.filter(EARLY)).update(rows.filter(~EARLY))
    assert_same(continued, rate(rows))
    assert continued.players().height == 18


@pytest.mark.parametrize("met", ["before", "after"])
def test_namesakes_stay_apart_whenever_they_meet(met):
    rows = ROWS.with_columns(pl.col("player").replace("P3", "P0"))
    meeting = (pl.col("player") == "P0").sum().over("game") == 2
    rows = rows.filter(~meeting | (EARLY if met == "before" else ~EARLY))
    assert rows.filter(meeting).height
    assert_same(rate(rows.filter(EARLY)).update(rows.filter(~EARLY)), rate(rows))


def test_one_game_dated_2042_does_not_set_the_clock(reopened, caplog):
    last = ROWS["game"][-1]
    wrong = changed(ROWS, in_game(last), date=pl.col("date").dt.offset_by("18y"))
    without = rate(ROWS.filter(~in_game(last)))
    assert_same(rate(wrong), without)
    with caplog.at_level("INFO", "pullweight"):
        continued = reopened(without.update(wrong.filter(in_game(last))))
    assert f"The game '{last}' is dated 2042-04-26" in caplog.text
    assert continued.as_of == without.as_of
    assert_same(continued, without)
    assert_same(continued.update(ROWS.filter(in_game(last))), rate(ROWS))


def test_a_league_that_resumes_after_years_is_believed_once_it_goes_on(reopened):
    rows = changed(ROWS, ~EARLY, date=pl.col("date").dt.offset_by("9y"))
    first, *others = rows.filter(~EARLY).partition_by("game")
    state = reopened(rate(rows.filter(EARLY)).update(first))
    assert state.as_of.year == 2024
    assert_same(state.update(pl.concat(others)), rate(rows))


def test_an_impossible_value_in_a_small_update_counts_as_missing(reopened):
    last, slip = ROWS["game"][-1], nth_row(ROWS["game"][-1], 0)
    state = reopened(rate(ROWS.filter(~in_game(last))))
    continued = state.update(changed(ROWS, slip, points=2121).filter(in_game(last)))
    assert_same(continued, rate(changed(ROWS, slip, points=None)))


def test_what_is_possible_grows_with_the_records_of_a_state_that_began_small():
    rows = ROWS.with_columns(pl.col("points") * 1.25 ** pl.col("date").rank("dense").cast(pl.Float64))
    first, *others = rows.partition_by("date")
    state = rate(first, tune_until=None)
    for day in others:
        state = state.update(day)
    assert_same(state, rate(rows, tune_until=state.tuned_until))


@pytest.mark.parametrize("seed", range(3))
def test_games_in_any_order_and_any_batches_give_one_result(reopened, seed):
    random, games = np.random.default_rng(seed), ROWS.partition_by("game")
    state = rate(pl.concat(games[:6]))
    for batch in np.array_split(random.permutation(np.append(np.arange(len(games)), random.choice(len(games), 20))), 3):
        state = reopened(state.update(pl.concat(games[each] for each in batch)))
    assert_same(state, rate(ROWS))


def test_real_seasons_out_of_order_give_the_result_of_one_run(reopened):
    first, second, third = sorted(real("wnba").glob("*.csv.gz"))[:3]
    state = reopened(rate(first, WNBA_PROFILE, tune_until=None))
    assert_same(state.update(third).update(second), rate([first, second, third], WNBA_PROFILE, state.tuned_until))


def test_a_state_refuses_other_stats_and_earlier_dates():
    with pytest.raises(pw.ModelError, match="their own cohorts and stats"):
        rate(ROWS).update(pw.read(ROWS, profile=PROFILE | {"stats": {"points": "points"}}))
    with pytest.raises(pw.UsageError, match="cannot go back"):
        rate(ROWS).update(ROWS, until="2024-02-01")


@pytest.fixture(scope="module")
def released():
    """A state of version 1, which has rated the first 27 of these 36 games."""
    return pw.Ratings.load(RELEASED / "ratings.json"), pl.read_parquet(RELEASED / "games.parquet")


def test_a_released_state_continues_alike_from_any_files_and_when_saved_again(released, reopened):
    state, games = released
    expected = pl.read_parquet(RELEASED / "expected" / "ratings-continued.parquet")
    assert_frame_equal(reopened(state).players(), state.players(), check_exact=True)
    for given in (games, games[200:], games[270:]):
        continued = reopened(state).update(given)
        assert continued.games().height == 2 * 9
        assert_frame_equal(
            reopened(continued).players().select(expected.columns), expected, check_dtypes=False, rel_tol=1e-9
        )


def test_a_released_state_takes_corrections_from_all_the_files_and_from_any_after_that(released):
    state, games = released
    first, second = games["game_id"].unique().sort()[3:5]
    once = changed(games, pl.col("game_id") == first, win=1 - pl.col("win"))
    twice = changed(once, pl.col("game_id") == second, win=1 - pl.col("win"))
    assert_same(state.update(once), pw.rate(once, tune_until=state.tuned_until))
    assert_same(state.update(once).update(twice.filter(game_id=second)), pw.rate(twice, tune_until=state.tuned_until))


def test_a_released_state_needs_all_the_files_for_a_late_game(released):
    state, games = released
    late = games.head(10).with_columns(pl.col("game_id") + 1000, pl.col("date") + timedelta(hours=1))
    with pytest.raises(pw.InputError, match=r"is new, but dates from .* Give all the files once.* lack 26 games"):
        state.update(late)
    with pytest.raises(pw.InputError, match=r"learned again.* Give all the files once"):
        state.update(games[270:], tune_until="2030-01-01")
    assert_same(state.update(games.vstack(late)), pw.rate(games.vstack(late), tune_until=state.tuned_until))


def test_a_released_state_rates_a_season_with_the_same_ids(released):
    state, games = released
    second = pw.simulate.league(teams=4, games=36, seed=1).rows.with_columns(pl.col("date").dt.offset_by("1y"))
    assert set(second["game_id"]) == set(games["game_id"])
    assert state.update(second).players()["games"].sum() == 270 + 360
    assert state.update(pl.concat([games, second])).players()["games"].sum() == 720


def test_a_released_state_neither_doubles_a_game_with_a_new_date_nor_goes_to_2042(released):
    state, games = released
    first = pl.col("game_id") == games["game_id"][0]
    moved = changed(games, first, date=games["date"].max() + timedelta(days=1))
    assert_same(state.update(moved), pw.rate(moved, tune_until=state.tuned_until))
    with pytest.raises(pw.InputError, match="rated under an earlier date"):
        state.update(moved.filter(first | (pl.int_range(pl.len()) >= 270)))
    assert_same(state.update(games.tail(10).with_columns(pl.col("date").dt.offset_by("18y"))), state)


def test_a_released_state_keeps_reading_a_workbooks_percentages_as_fractions(released, reopened, tmp_path):
    state, games = released
    place = games.columns.index("damage_share")
    rows = [[*row[:place], Shown(row[place], "0.0%"), *row[place + 1 :]] for row in games[300:].rows()]
    book = workbook(tmp_path / "new.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}, Games=[games.columns, *rows])
    whole = reopened(state.update(games[:300]))
    assert_frame_equal(whole.update(book).players(), state.update(games).players())


def test_a_released_state_knows_an_impossible_value_in_one_game(released):
    state, games = released
    game, slip = games[270:280], pl.int_range(pl.len()) == 0
    assert_same(*(state.update(changed(game, slip, gold_diff=value)) for value in (99_999_999, None)))


DAMAGE = {
    "both": [
        lambda state: state["settings"]["margin_weights"].append(1),
        lambda state: state["settings"]["dynamics"].update(caution=-1),
        lambda state: state["settings"]["standards"]["means"][0].pop(),
    ],
    "released": [
        lambda state: state["player_ids"].pop(),
        lambda state: state["players"].pop("home"),
        lambda state: state.pop("game_ids"),
        lambda state: state.pop("latest"),
        lambda state: state["latest"]["team"].__setitem__(0, "a third team"),
        lambda state: state["latest"].pop("date"),
    ],
    "current": [
        lambda state: state.pop("rows"),
        lambda state: state["rows"].update(data=state["rows"]["data"][400:]),
        lambda state: state["profile"]["stats"].update(fouls=state["profile"]["stats"].pop("noise")),
    ],
}


@pytest.mark.parametrize("kind", ["released", "current"])
def test_a_damaged_state_is_refused(tmp_path, kind):
    path = tmp_path / "state.json"
    rate(ROWS).save(path)
    sound = (RELEASED / "ratings.json" if kind == "released" else path).read_text()
    for damage in [*DAMAGE["both"], *DAMAGE[kind]]:
        damage(state := json.loads(sound))
        path.write_text(json.dumps(state))
        with pytest.raises(pw.ModelError, match="damaged"):
            pw.Ratings.load(path)
    path.write_text(json.dumps(json.loads(sound) | {"version": 99}))
    with pytest.raises(pw.ModelError, match="newer version"):
        pw.Ratings.load(path)
