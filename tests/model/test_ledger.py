import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.core.errors import ModelError, UsageError
from pullweight.methods import METHODS, method_class

COLUMNS = {"player": "who", "game": "game", "team": "team", "date": "day", "outcome": "won", "series": "series"}
PROFILE = {"min_rows": 10, "columns": COLUMNS, "stats": {"kills": "kills", "gold": "gold"}}


def season(games=40, year=2024, seed=0):
    random, rows = np.random.default_rng(seed), []
    for game in range(games):
        for seat in range(6):
            won = (seat // 3 + game) % 2
            day = f"{year}-{1 + game // 28:02}-{1 + game % 28:02}"
            figures = int(random.poisson(4 + 2 * won + game / 10)), float(random.normal(300 + 30 * won, 40))
            rows.append((f"P{seat}", game + 1, f"T{seat // 3}", day, won, game // 2, *figures))
    return pl.DataFrame(rows, ["who", "game", "team", "day", "won", "series", "kills", "gold"], orient="row")


def graded(rows, path, per="row", profile=PROFILE, **options):
    table = pw.read(rows, profile=profile)
    return pw.fit(table).with_ledger(table, path, **options).score(table, per, parts=True)


def fresh(rows):
    return pw.fit(rows, profile=PROFILE).score(rows, "row", parts=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "grades.json"


@pytest.mark.parametrize("method", METHODS)
def test_a_refit_moves_no_grade_nor_any_part_of_one(method, path):
    rows = pw.simulate.league(games=120).rows
    early, whole = pw.read(rows.head(700)), pw.read(rows)
    if method_class(method).unsuited(whole.profile.for_method(method)):
        pytest.skip("It does not score these games.")
    plain = pw.fit(early, method)
    first, refit = plain.with_ledger(early, path), pw.fit(whole, method)
    later = refit.with_ledger(whole, path)
    published = plain.score(early, "row", parts=True)
    assert_frame_equal(first.score(early, "row", parts=True), published, check_exact=True)
    assert_frame_equal(later.score(whole, "row", parts=True).head(700), published, check_exact=True)
    assert_frame_equal(later.score(whole, "row").tail(500), refit.score(whole, "row").tail(500))
    assert not refit.score(early, "row")["score"].equals(published["score"])
    player, game = rows["player_id"][0], rows["game_id"][0]
    then, now = plain.explain(early, player, game), later.explain(whole, player, game)
    assert_frame_equal(now.stats, then.stats)
    assert (now.terms, now.score) == (then.terms, pytest.approx(then.score, abs=1e-12))


def test_series_grades_and_best_players_stay(path):
    first = graded(season().head(120), path, "series")
    assert_frame_equal(graded(season(), path, "series").head(first.height), first)


def test_score_takes_the_ledger_too(path):
    rows = season()
    first = pw.fit(rows.head(120), profile=PROFILE).score(rows.head(120), "row", ledger=path)
    assert_frame_equal(pw.fit(rows, profile=PROFILE).score(rows, "row", ledger=path).head(120), first)


def in_game_3(column, value):
    return pl.when(game=3).then(value).otherwise(column).alias(column)


@pytest.mark.parametrize(
    "change",
    [
        in_game_3("kills", pl.col("kills") + 3),
        in_game_3("day", pl.lit("2024-01-04")),
        pl.col("who").replace("P1", "Renamed"),
        pl.col("who").str.to_lowercase(),
        pl.col("game").cast(pl.String),
    ],
    ids=["stat", "date", "name", "case", "id as text"],
)
def test_a_grade_outlasts_a_change_to_its_row(change, path):
    first = graded(season().head(120), path)
    assert graded(season().with_columns(change), path)["score"].head(120).equals(first["score"])


def test_ids_that_start_again_are_other_games(path):
    old, new = season(), season(year=2025, seed=1)
    # One line of next season's game 1 is by chance that of this season's.
    new = pl.concat([old.head(1).with_columns(day=pl.lit("2025-01-01")), new.tail(-1)])
    first, second = graded(old, path), graded(new, path)
    assert second["score"].equals(fresh(new)["score"])
    assert graded(pl.concat([old, new]), path)["score"].equals(pl.concat([first, second])["score"])


def test_a_game_is_corrected_only_on_purpose(path, caplog):
    first = graded(season(), path)
    corrected = season().with_columns(in_game_3("kills", pl.col("kills") + 3))
    with caplog.at_level("INFO", "pullweight"):
        assert graded(corrected, path)["score"].equals(first["score"])
    assert "The figures of 1 game differ from those that were graded, and the grades stand: '3'" in caplog.text
    expected = fresh(corrected)["score"].zip_with(corrected["game"] == 3, first["score"])
    assert graded(corrected, path, regrade=3)["score"].equals(expected)
    assert graded(corrected, path)["score"].equals(expected)


def test_a_correction_reaches_every_method(path):
    rows, corrected = season(), season().with_columns(in_game_3("kills", pl.col("kills") + 3))
    other = pw.fit(rows, "kitscore", profile=PROFILE)
    other.with_ledger(rows, path)
    graded(corrected, path, regrade=[3])
    assert_frame_equal(other.score(corrected, "row", ledger=path), other.score(corrected, "row"))


def test_other_figures_under_a_published_id_get_their_own_score(path):
    rows = season()
    model = pw.fit(rows, profile=PROFILE)
    what_if = rows.head(6).with_columns(pl.col("kills") + 5)
    assert_frame_equal(model.with_ledger(rows, path).score(what_if, "row"), model.score(what_if, "row"))


def test_a_stat_that_is_added_later_adds_nothing_to_old_grades(path):
    first = graded(season().head(120), path)
    later = graded(season(), path, profile=PROFILE | {"stats": PROFILE["stats"] | {"wealth": "gold / (kills + 1)"}})
    assert_frame_equal(later.head(120).select(first.columns), first)
    assert later["wealth_part"].is_null().to_list() == [True] * 120 + [False] * 120


def test_nothing_new_leaves_the_file_alone(path):
    graded(season(), path)
    before = path.stat().st_ino, path.read_bytes()
    graded(season().head(120), path)
    assert (path.stat().st_ino, path.read_bytes()) == before


def test_writers_at_the_same_time_lose_no_grade(path):
    seasons = [season(year=2020 + number, seed=number) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        published = list(pool.map(lambda rows: graded(rows, path)["score"], seasons))
    assert graded(pl.concat(seasons), path)["score"].equals(pl.concat(published))


def test_what_cannot_be_kept_is_refused_and_the_file_stays(path):
    graded(season(), path)
    before, rows = path.read_bytes(), season()
    with pytest.raises(ModelError, match="count 'gold', which this profile lacks"):
        graded(rows, path, profile=PROFILE | {"stats": {"kills": "kills"}})
    with pytest.raises(ModelError, match="another --literal"):
        pw.fit(rows, literal=True, profile=PROFILE).with_ledger(rows, path)
    with pytest.raises(UsageError, match="Cannot regrade '77'"):
        graded(rows, path, regrade=[3, 77])
    columns = {key: name for key, name in COLUMNS.items() if key not in ("game", "series")}
    with pytest.raises(UsageError, match="needs `game`"):
        graded(rows, path, profile=PROFILE | {"columns": columns})
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"data":"UEFS', '"data":"UEFT'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer version"),
        (lambda text: "who,kills\nP1,3\n", "not a pullweight ledger"),
    ],
)
def test_a_file_that_is_no_sound_ledger_is_never_replaced(spoil, message, path):
    graded(season(), path)
    path.write_text(spoilt := spoil(path.read_text()))
    with pytest.raises(ModelError, match=message):
        graded(season(), path)
    assert path.read_text() == spoilt
