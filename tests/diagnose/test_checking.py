"""`check`."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import pullweight as pw
from pullweight.diagnose.check import survey
from tests.support import WNBA_PROFILE, real, run

PROFILE = {
    "keep": "minutes > 0",
    "columns": {"player": "who", "outcome": "won", "game": "game", "cohort": ["role"], "duration": "minutes"},
    "stats": {stat: stat for stat in ("kills", "gold", "coins")},
}

TOML = """
keep = "minutes > 0"
columns = { player = "who", name = "name", outcome = "won", game = "game", team = "team", date = "date" }
stats = { kills = "kills", gold = "gold" }
"""


def games(count=60, seed=0):
    random = np.random.default_rng(seed)
    game, won, role = np.indices((count, 2, 3)).reshape(3, -1)
    minutes = random.uniform(20, 40, count)[game]
    return pl.DataFrame(
        {
            "game": game,
            "who": 3 * ((game + won) % 4) + role,
            "role": np.array(["top", "mid", "bot"])[role],
            "won": won,
            "minutes": minutes,
            "kills": random.poisson(3 + won + 4 * role).astype(float),
            "gold": minutes * random.normal(400, 40, len(game)),
            "coins": 10 * won + random.normal(size=len(game)),
        }
    )


def line(check, stat):
    return check.stats.row(by_predicate=pl.col("stat") == stat, named=True)


def test_correlations_match_scipy_on_the_rows_that_have_both_values():
    rows = games().with_columns(pl.when(pl.col("game") % 5 > 0).then("kills"))
    found, known = line(pw.check(rows, PROFILE), "kills"), rows.drop_nulls()
    for name, column in (("length", "minutes"), ("win", "won")):
        assert found[f"{name}_pearson"] == pytest.approx(stats.pearsonr(known["kills"], known[column])[0])
        assert found[f"{name}_spearman"] == pytest.approx(stats.spearmanr(known["kills"], known[column])[0])
    assert (found["missing"], found["zeros"]) == (72, (rows["kills"] == 0).sum())


def test_leaks_and_stats_that_follow_game_length_are_flagged():
    check = pw.check(games(), PROFILE)
    assert check.stats["flags"].to_list() == [None, "length", "leak"]
    assert check.warnings[0] == "coins gives the result away: it is nearly the result itself."


def test_rows_are_counted_by_reason_and_by_cohort():
    rows = games()
    rows = rows.with_columns(
        rows["minutes"].clone().scatter([0, 1], 0), rows["role"].clone().scatter([2, 3], ["sub", None])
    )
    check = pw.check(pl.concat([rows, rows.tail(3)]), PROFILE)
    assert (check.rows, check.players, check.games, sorted(check.left_out.values())) == (358, 12, 60, [2, 3])
    assert check.missing == {"role": 1}
    assert dict(check.cohorts.select("cohort", "rows").rows()) == {
        "bot": 119,
        "mid": 119,
        "top": 118,
        "sub": 1,
        "(missing)": 1,
    }
    assert check.warnings[-1].startswith("2 rows with no score")


def test_totals_are_judged_per_game_and_their_repeats_are_counted():
    totals = games().group_by("who", "role", pl.col("game") // 7).agg(pl.col("won", "kills").sum(), played=pl.len())
    totals = totals.unique(["who", "won", "kills", "played"])
    profile = {"columns": {"player": "who", "outcome": "won", "games": "played"}, "stats": {"kills": "kills"}}
    check = pw.check(totals, profile)
    expected = stats.pearsonr(totals["kills"] / totals["played"], totals["won"] / totals["played"])[0]
    assert line(check, "kills")["win_pearson"] == pytest.approx(expected)
    assert line(check, "kills")["mean"] == pytest.approx(totals["kills"].sum() / totals["played"].sum())
    assert (check.repeated, pw.check(pl.concat([totals, totals.head(4)]), profile).repeated) == (0, 4)


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
def test_drift_is_found_in_the_stat_that_moved_and_not_in_a_new_mix_of_cohorts(method):
    model = pw.fit(games(200), method, profile=PROFILE)
    later = games(200, seed=1).filter(pl.col("role") == "bot").with_columns(pl.col("gold") * 1.2)
    check = pw.check(later, model=model)
    assert check.stats["drifted"].to_list() == [False, True, False]
    assert 0.6 < line(check, "gold")["shift"] < 1.1


def test_rows_that_the_model_cannot_score_are_counted():
    model = pw.fit(games(), profile=PROFILE)
    check = pw.check(games().with_columns(pl.col("role").replace("top", "roam")), model=model)
    assert sum(check.drift.unscored.values()) == 120


def test_a_large_table_is_counted_whole_and_correlated_on_whole_games(monkeypatch):
    monkeypatch.setattr(survey, "MOST_SAMPLE_ROWS", 600)
    monkeypatch.setattr("pullweight.model.group_sample.FEWEST_GROUPS", 10)
    check = pw.check(games(400), PROFILE)
    assert (check.rows, check.cohorts["rows"].sum()) == (2400, 2400)
    assert 200 < check.sample <= 600
    assert check.sample % 6 == 0


def test_a_pipe_gets_the_stats_as_csv_and_a_terminal_gets_a_report(tmp_path):
    rows = games().rename({"who": "player"})
    rows.with_columns(pl.col("role").replace("top", "[red]\x1b[2Jtop")).write_csv(tmp_path / "games.csv")
    piped = run("check", tmp_path / "games.csv")
    assert "kills" in piped.table["stat"]
    assert "Read 360 rows and kept 360: 12 players in 60 games." in piped.err
    shown = run("check", tmp_path / "games.csv", terminal=True).out
    assert "Spearman" in shown
    assert "[red]\N{REPLACEMENT CHARACTER}[2Jtop 120" in shown


def test_the_command_shows_drift_from_a_saved_model(tmp_path):
    pw.fit(games(), profile=PROFILE).save(tmp_path / "model.json")
    games().with_columns(pl.col("gold") * 2).write_csv(tmp_path / "later.csv")
    shown = run("check", tmp_path / "later.csv", "--model", tmp_path / "model.json", terminal=True).out
    assert "gold has drifted" in shown


def test_real_leaks_are_flagged_under_other_names():
    leaks = {"a": "plus_minus * 1", "b": "team_score * 1"}
    check = pw.check(real("wnba/player_box_2024.csv.gz"), WNBA_PROFILE | {"stats": WNBA_PROFILE["stats"] | leaks})
    assert check.stats.filter(pl.col("flags") == "leak")["stat"].to_list() == ["a", "b"]


@pytest.mark.parametrize("with_model", [False, True])
def test_the_command_lists_what_reading_set_aside_or_changed(tmp_path, with_model):
    profile = PROFILE | {"columns": PROFILE["columns"] | {"team": "team", "date": "date", "name": "name"}}
    clean = (
        games()
        .with_columns(
            who=pl.format("p{}", "who"),
            team=pl.format("T{}", pl.col("who") // 3),
            date=pl.date(2024, 1, 1) + pl.duration(days="game"),
        )
        .with_columns(name=pl.col("who").replace("p2", "p1"))
    )
    pw.fit(clean, profile=profile).save(tmp_path / "model.json")
    rows = clean.with_columns(
        clean["kills"].clone().scatter(7, 2121),
        clean["who"].replace("p3", "p0").scatter(2, "P2"),
        pl.col("game").replace(50, 40),
        date=pl.when(pl.col("game") == 9).then(pl.date(2042, 1, 10)).otherwise("date"),
    )
    pl.concat([rows, rows.tail(2)]).write_csv(file := tmp_path / "games.csv")
    (tmp_path / "game.toml").write_text(TOML)
    options = ("--model", tmp_path / "model.json") if with_model else ("--profile", tmp_path / "game.toml")
    shown = " ".join(run("check", file, *options, terminal=True).out.split())
    for expected in (
        "row 9, column 'kills': 2121 is more",
        "(game 9), column 'date': 2042-01-10 is too far",
        "Left out 2: repeated player and game",
        "told apart by their teams (1): player 'p0': 'p0 (T0)', 'p0 (T1)'",
        "several players (1): name 'p1': 'p1', 'p2'",
        "several games (1): game '40': '40 (2024-02-10)', '40 (2024-02-20)'",
        "usual one (1): player 'P2': 'p2'",
        "! 2 cells that cannot be right",
    ):
        assert expected in shown


def test_playing_time_is_said_to_raise_the_score_only_where_it_does():
    rows = games().with_columns(minutes=np.random.default_rng(1).uniform(5, 40, 360))
    rows = rows.with_columns(
        kills=pl.col("minutes") + 9 * pl.col("won"),
        gold=9 * pl.col("won") - pl.col("minutes"),
        coins=-pl.col("won") * 9 + pl.col("minutes"),
    )
    assert pw.check(rows, PROFILE).warnings == [
        "These grow with time played (a correlation of 0.3 or more), so more playing time tends to mean a higher "
        "score: 'kills'.",
        "These grow with time played (a correlation of 0.3 or more), and less of them is better: 'coins'.",
        "These fall with time played (a correlation of -0.3 or less), so more playing time tends to mean a lower "
        "score: 'gold'.",
    ]
