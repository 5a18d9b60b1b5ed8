"""What `evaluate` keeps apart, what it concludes, and what it does with little or awkward data."""

import doctest
import json
from importlib import import_module

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.evaluation import MEASURES, dataset, prediction, scoring, title
from pullweight.methods import METHODS
from pullweight.model import group_sample
from pullweight.table import partitions
from tests.seasons import seasons, seasons_profile
from tests.support import WNBA_PROFILE, profile_for, random_rows, real, run

TABLES = ("figures", "comparisons", "roles", "farming", "omitted")


@pytest.fixture(scope="module")
def tanks():
    return pw.simulate.tank_totals(600, 20, 6)


def reasons(evaluation, **where):
    return " ".join(evaluation.omitted.filter(**where)["reason"])


def season(evaluation):
    return evaluation.advice.filter(purpose="season")["text"].item()


def assert_same(first, second):
    for name in TABLES:
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)
    assert (first.notes, first.recommendation) == (second.notes, second.recommendation)


@pytest.mark.parametrize("totals", [False, True])
def test_no_fit_sees_a_game_that_it_is_tested_on(monkeypatch, tanks, totals):
    key, seen, tested, fitted, scored = "player" if totals else "game", {}, [], scoring.fitted, scoring.scored

    def fit(method, frame):
        scorer = fitted(method, frame)
        seen[id(scorer)] = set(frame[key])
        return scorer

    def score(scorer, frame):
        assert seen[id(scorer)].isdisjoint(frame[key])
        tested.append(frame.height)
        return scored(scorer, frame)

    monkeypatch.setattr(scoring, "fitted", fit)
    monkeypatch.setattr(scoring, "scored", score)
    rows, profile = (tanks.rows, tanks.profile) if totals else (seasons(), seasons_profile())
    pw.evaluate(rows, "wss", profile=profile)
    assert sum(tested) == rows.height


def test_a_forecast_does_not_move_with_the_games_that_it_foretells(monkeypatch):
    forecasts, trial = [], prediction._trial

    def record(made, *rows):
        forecasts.append({name: each.tolist() for name, each in made.items()})
        return trial(made, *rows)

    monkeypatch.setattr(prediction, "_trial", record)
    rows, late = seasons(8, 40), pl.col("round") >= 20
    changed = rows.with_columns(pl.when(late).then(1 - pl.col(c)).otherwise(c).alias(c) for c in ("a", "b", "win"))
    for each in (rows, changed):
        pw.evaluate(each, profile=seasons_profile())
    assert set(forecasts[0]) == {"wss", "kitscore", "sheep", "impact", "rating", "win_rate"}
    assert forecasts[0] == {name: pytest.approx(each, rel=1e-10) for name, each in forecasts[-1].items()}


def test_stats_that_are_noise_do_not_seem_to_follow_the_result():
    # A fit to the tested rows themselves would find a correlation of about 0.3 here.
    noise = {f"noise{seed}": random_rows(400, seed)["a"] for seed in range(1, 41)}
    evaluation = pw.evaluate(random_rows(400, **noise), "wss", profile=profile_for(*noise))
    assert evaluation.figures.filter(measure="result_dependence", method="wss")["value"].item() < 0.1


@pytest.mark.parametrize("without", [(), ("date",), ("game",), ("game", "date", "team")])
def test_the_order_of_the_rows_and_the_type_of_the_ids_change_nothing(without):
    rows, profile = seasons(12, 24, draft=True), seasons_profile(**dict.fromkeys(without))
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1).cast(dict.fromkeys(("player", "game", "team"), pl.String))
    methods = None if not without else "wss"
    assert_same(pw.evaluate(rows, methods, profile=profile), pw.evaluate(shuffled, methods, profile=profile))


def test_rows_without_a_game_or_date_are_halved_without_regard_to_what_they_hold():
    evaluation = pw.evaluate(seasons(100, 20, skill=0), "wss", profile=profile_for("a"))
    assert evaluation.figures.filter(measure="reliability")["low"].max() < 0


def test_a_series_is_not_split_between_halves():
    # Form lasts for a series, and no longer.
    form = pl.col("c").first().over("player", "series")
    rows = seasons(200, 32, skill=0).with_columns(series=pl.col("round") // 4).with_columns(a=pl.col("a") + form)
    split, kept = (
        pw.evaluate(rows, "wss", profile=seasons_profile("a", series=series)).figures.filter(
            measure="reliability", method="wss"
        )
        for series in (None, "series")
    )
    assert abs(kept["value"].item()) < 0.12 < 0.5 < split["value"].item()


def test_a_renamed_team_is_no_change_of_team():
    rows = seasons().with_columns(pl.col("team") + 100 * (pl.col("round") >= 20))
    evaluation = pw.evaluate(rows, "wss", profile=seasons_profile())
    assert "changed team" in reasons(evaluation, measure="later_wins_new_team")


def test_a_score_that_goes_with_the_player_is_recommended():
    evaluation = pw.evaluate(seasons(300, 40, draft=True), ["wss", "kitscore"], profile=seasons_profile())
    assert evaluation.recommended == ["wss"]
    assert season(evaluation).endswith("use WSS: of the scores tested, it foretells wins after a change of team best.")


def test_a_steady_score_that_has_nothing_to_do_with_winning_loses_to_win_rate():
    rows = seasons(300, 40, draft=True).with_columns(habit=pl.col("player") * 37 % 100 / 10 + pl.col("c"))
    evaluation = pw.evaluate(rows, "wss", profile=seasons_profile("habit"))
    assert evaluation.recommended == ["win_rate"]
    # A win rate cannot grade one game.
    assert "win_rate" not in evaluation.advice.filter(purpose="game")["methods"].item()


@pytest.mark.parametrize("rows", [seasons(2, 1), seasons(skill=0), seasons(60, 40)], ids=["tiny", "luck", "skill"])
def test_it_always_ends_with_advice_for_each_purpose(rows):
    lines = pw.evaluate(rows, profile=seasons_profile()).recommendation[-1].splitlines()
    assert [line.partition(",")[0] for line in lines] == ["To grade a game", "To rank a season", "To forecast"]


def test_chosen_rows_that_are_too_few_get_the_advice_for_the_whole_input():
    table = pw.read(seasons(100, 40, draft=True), profile=seasons_profile())
    whole, few = (pw.evaluate(table, "wss", among=among) for among in (None, table.filter({"player": [0, 1, 2]})))
    first, _, rest = few.recommendation[-1].partition("\n")
    assert first.startswith("The 120 chosen rows are too few to decide")
    assert (rest, few.recommended) == (whole.recommendation[-1], ["wss"])
    assert few.notes[0].startswith("Tested on 120 rows")


def test_nothing_is_recommended_where_nobody_has_skill():
    evaluation = pw.evaluate(seasons(skill=0), ["wss", "kitscore"], profile=seasons_profile())
    assert evaluation.recommended == []
    assert "cannot say which score to trust" in evaluation.recommendation[-1]


def test_a_teams_record_is_not_recommended_for_judging_its_players():
    rows = seasons(100, 40).with_columns(habit=pl.col("player") * 37 % 100 / 10 + pl.col("c"))
    evaluation = pw.evaluate(rows, ["wss", "kitscore"], profile=seasons_profile("habit"))
    assert evaluation.figures.filter(measure="later_wins", method="win_rate")["low"].item() > 0
    assert evaluation.recommended == []
    assert "the most reliable is WSS. Leave aside KitScore and plain win rate" in season(evaluation)


@pytest.mark.parametrize("together", [True, False], ids=["line-ups", "clans"])
def test_in_totals_a_win_rate_is_left_aside_only_where_team_mates_share_it(together):
    rows = seasons(100, 60).with_columns(habit=pl.col("player") * 37 % 100 / 10 + pl.col("c"))
    totals = rows.group_by("player", "team", pick=pl.col("round") % 4).agg(pl.col("win", "habit").sum(), pl.len())
    totals = totals if together else totals.with_columns(team=pl.col("player") % 100)
    evaluation = pw.evaluate(totals, "wss", profile=profile_for("habit", games="len", team="team", cohort=["pick"]))
    assert evaluation.figures.filter(measure="other_wins", method="win_rate")["low"].item() > 0
    assert evaluation.recommended == ([] if together else ["win_rate"])


def test_the_rating_is_tested_where_teams_are_only_sides():
    profile = seasons_profile()
    profile["columns"]["side"] = profile["columns"].pop("team")
    evaluation = pw.evaluate(seasons(12, 20), ["wss", "rating"], profile=profile)
    assert "rating" in evaluation.figures.filter(measure="later_wins")["method"]


def test_wn8_is_missed_in_another_game_only_if_it_was_asked_for():
    rows, profile = seasons(6, 10), seasons_profile()
    assert not reasons(pw.evaluate(rows, profile=profile), method="wn8")
    assert "World of Tanks" in reasons(pw.evaluate(rows, ["wss", "wn8"], profile=profile), method="wn8")


def test_methods_that_cannot_be_told_apart_are_all_named():
    evaluation = pw.evaluate(seasons(12, 40, skill=0.1, spirit=0.6), ["wss", "sheep"], profile=seasons_profile())
    assert sorted(evaluation.recommended) == ["sheep", "wss"]
    assert "cannot tell them apart" in evaluation.recommendation[-1]
    assert "may be the team's doing" in evaluation.recommendation[-1]


def test_totals_say_what_they_cannot_tell_and_put_wn8_beside_the_others(tanks):
    evaluation = pw.evaluate(tanks.rows, profile=tanks.profile)
    assert set(evaluation.figures["method"]) == {"wss", "kitscore", "wn8", "win_rate"}
    assert set(MEASURES) - set(evaluation.figures["measure"]) == {"later_wins", "later_wins_new_team", "carry_over"}
    assert "Totals do not say" in reasons(evaluation, measure="later_wins")
    assert "single games" in reasons(evaluation, method="sheep")
    assert evaluation.farming.filter(method="wn8", stat="shots", linked=False)["gain"].to_list() == [0, 0]
    text = " ".join(evaluation.recommendation)
    assert "WSS is harder to farm by raising one stat" in text
    assert "easier to farm when linked stats move too" in text.partition("Beside WN8, KitScore")[2]


def test_a_repeated_career_is_not_a_second_half(tanks):
    careers = tanks.rows.unique("account_id", maintain_order=True)
    profile = profile_for("damage_dealt", "frags", player="account_id", outcome="wins", games="battles")
    evaluation = pw.evaluate(pl.concat([careers, careers]), profile=profile)
    assert "cannot be halved" in reasons(evaluation, measure="reliability")
    assert evaluation.recommended == []


def test_totals_by_season_foretell_the_next_season():
    totals = (
        seasons(60, 40).group_by("player", "team", season=pl.col("round") // 20).agg(pl.col("win", "a").sum(), pl.len())
    )
    evaluation = pw.evaluate(totals, profile=profile_for("a", games="len", team="team", period="season"))
    assert evaluation.figures.filter(measure="later_wins")["low"].min() > 0


def test_huge_totals_are_cut_to_the_same_whole_players_in_any_order(monkeypatch, tanks):
    monkeypatch.setattr(group_sample, "WHOLE_ROWS", 100)
    monkeypatch.setattr(dataset, "MOST_PLAYERS", 250)
    monkeypatch.setattr(partitions, "BATCH_ROWS", 1000)
    first, second = (pw.evaluate(rows, "wss", profile=tanks.profile) for rows in (tanks.rows, tanks.rows.reverse()))
    assert first.notes[0].startswith("Tested on 1,500 rows of 250 players")
    assert "a sample of players" in first.notes[1]
    assert_same(first, second)


def test_a_sample_of_players_is_not_rated(monkeypatch):
    monkeypatch.setattr(dataset, "MOST_GAME_ROWS", 100)
    monkeypatch.setattr(group_sample, "WHOLE_ROWS", 100)
    monkeypatch.setattr(dataset, "MOST_PLAYERS", 30)
    assert "whole games" in reasons(pw.evaluate(seasons(), "rating", profile=seasons_profile()), method="rating")


@pytest.mark.parametrize("rounds", [1, 4, 10, 30])
def test_a_tiny_sheet_gets_a_figure_or_a_reason_for_every_measure(rounds):
    evaluation = pw.evaluate(seasons(2, rounds), profile=seasons_profile())
    assert {*evaluation.figures["measure"], *evaluation.omitted["measure"]} >= set(MEASURES) - {"other_wins"}
    assert evaluation.recommended == []


def test_one_team_is_compared_within_itself():
    rows = seasons(2, 60, roles=[1] * 8).filter(team=0)
    evaluation = pw.evaluate(rows, "wss", profile=seasons_profile(role=None, cohort=[]))
    assert evaluation.figures.filter(measure="reliability")["method"].to_list() == ["wss"]
    assert "win and lose together" in reasons(evaluation, measure="later_wins")
    assert any("own team-mates" in note for note in evaluation.notes)


def test_filters_choose_the_rows_to_test_and_the_rest_help_to_fit():
    table = pw.read(seasons(40, 8), profile=seasons_profile())
    chosen = table.filter({"player": [0, 1, 2, 3, 4, 5]})
    assert "kitscore" not in pw.evaluate(chosen, "kitscore").figures["method"]
    evaluation = pw.evaluate(table, "kitscore", among=chosen)
    assert evaluation.notes[0].startswith("Tested on 48 rows of 6 players")
    assert "kitscore" in evaluation.figures["method"]


@pytest.mark.parametrize(("name", "toy"), [("meanz", "MeanZ"), ("above", "AboveMedian")])
def test_a_method_that_is_added_is_evaluated_and_recommended_like_any_other(monkeypatch, name, toy):
    monkeypatch.setitem(METHODS, name, f"tests.methods.toy:{toy}")
    evaluation = pw.evaluate(seasons(100, 40, draft=True), [name, "kitscore"], profile=seasons_profile())
    assert set(evaluation.figures.filter(method=name)["measure"]) == set(MEASURES) - {"other_wins"}
    assert evaluation.recommended == [name]
    assert season(evaluation).startswith(f"To rank a season, use {title(name)}")


def test_a_method_that_needs_more_players_than_there_are_is_left_out():
    few = pw.simulate.tank_totals(20, 3, 3)
    assert "needs 30 players" in reasons(pw.evaluate(few.rows, profile=few.profile), method="wn8")


def test_the_examples_in_the_docstrings_run():
    failed, tried = doctest.testmod(import_module("pullweight.evaluation.evaluation"))
    assert tried > failed == 0


def test_an_unknown_method_is_refused():
    with pytest.raises(pw.UsageError, match="no method 'elo'"):
        pw.evaluate(seasons(), "elo", profile=seasons_profile())


@pytest.fixture(scope="module")
def arguments(tmp_path_factory, league):
    path = tmp_path_factory.mktemp("evaluate") / "league.csv"
    league.rows.write_csv(path)
    return "evaluate", path, "--method", "wss", "--method", "KitScore"


def test_a_pipe_gets_the_figures_as_csv_and_the_words_apart(arguments, league):
    finished, expected = run(*arguments), pw.evaluate(league.rows, ["wss", "kitscore"])
    assert_frame_equal(finished.table, expected.figures)
    assert finished.err.rstrip().endswith(expected.recommendation[-1])


def test_a_terminal_gets_a_table_that_ends_with_the_recommendation(arguments):
    out = run(*arguments, terminal=True).out
    assert out.index("KitScore") < out.index("Reliability") < out.index("Not computed") < out.index("Recommendation")
    assert run(*arguments, "--table", "farming", terminal=True).out.count("vision_per_minute") == 8


def test_any_table_can_be_written_to_a_file(arguments, tmp_path):
    assert run(*arguments, "--table", "roles", "--since", "2024-02-01", "-o", tmp_path / "roles.json").out == ""
    assert {row["role"] for row in json.loads((tmp_path / "roles.json").read_text())} >= {"mid", "support"}


def test_on_simulated_seasons_wss_is_steadier_than_win_rate():
    evaluation = pw.evaluate(seasons(60, 40, draft=True), "wss", profile=seasons_profile())
    assert evaluation.comparisons.filter(measure="reliability", method="wss")["verdict"].item() == "better"
    assert evaluation.omitted.is_empty()


def test_on_real_basketball_wss_is_steadier_than_win_rate():
    evaluation = pw.evaluate(real("wnba"), "wss", profile=WNBA_PROFILE)
    assert evaluation.comparisons.filter(measure="reliability", method="wss")["verdict"].item() == "better"
    assert evaluation.omitted.is_empty()
