import json

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from pullweight.methods.impact import sample
from tests.methods.known_values import WORTH, known_league, known_profile
from tests.support import profile_for, run, unrounded

ROWS = known_league()


@pytest.fixture(scope="module")
def model():
    return pw.fit(ROWS, profile=known_profile())


def worths(model, cohort=0):
    return model.method.worths(model.baseline, cohort)


def row_scores(model, rows):
    return model.score(rows, "row")["score"].to_numpy()


def test_the_parts_add_up_and_include_time_and_the_result(model):
    assert unrounded(model, ROWS) == pytest.approx(row_scores(model, ROWS))
    why = model.explain(ROWS, 3)
    assert why.stats["stat"].to_list() == [*WORTH, "playing_time", "team_result"]
    assert why.stats["points"].sum() == pytest.approx(why.score)


def test_wins_added_is_the_sum_of_a_players_games(model):
    total = model.score(ROWS, "row").group_by("player").agg(total=pl.col("score").sum())
    board = model.score(ROWS).join(total, on="player")
    assert board["wins_added"].to_numpy() == pytest.approx(board["total"].to_numpy() / 100)
    assert abs(board["wins_added"].sum()) < 0.02 * board["wins_added"].abs().sum()
    assert (board["low"] < board["high"]).all()


@pytest.mark.parametrize("stat", WORTH)
def test_one_more_of_a_stat_adds_its_stated_worth(model, stat):
    rows = ROWS.head(20)
    added = row_scores(model, rows.with_columns(pl.col(stat) + 1)) - row_scores(model, rows)
    assert added == pytest.approx(worths(model)[stat], abs=1e-9)
    assert model.explain(ROWS, 3).stats.filter(stat=stat)["worth"].item() == pytest.approx(worths(model)[stat])


def test_a_row_scores_the_same_alone_and_after_saving(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert row_scores(pw.load(tmp_path / "model.json"), ROWS[17:18]) == pytest.approx(row_scores(model, ROWS)[17])


def test_a_saved_model_names_no_player_or_team(tmp_path):
    named = ROWS.with_columns(pl.format("somebody{}", key).alias(key) for key in ("player", "team"))
    pw.fit(named, profile=known_profile()).save(tmp_path / "model.json")
    assert "somebody" not in (tmp_path / "model.json").read_text()


def test_a_model_with_a_table_missing_is_refused(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    stored = json.loads(path.read_text())
    del stored["arrays"]["drifts"]
    path.write_text(json.dumps(stored))
    with pytest.raises(pw.ModelError, match="damaged"):
        pw.load(path)


def test_order_units_and_files_change_nothing(model, tmp_path):
    other = ROWS.with_columns(pl.col("passes") * 1000, pl.col("minutes") * 60)
    for number, part in enumerate(other.sample(fraction=1, shuffle=True, seed=1).iter_slices(2500)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    assert row_scores(pw.fit(tmp_path, profile=known_profile()), other) == pytest.approx(row_scores(model, ROWS))


@pytest.mark.parametrize("without", [(), ("game", "team")])
def test_very_many_rows_are_sampled_alike_however_they_are_divided(without, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1505)
    profile = known_profile(without)
    whole = pw.fit(ROWS, profile=profile)
    assert 1505 < sum(whole.baseline.cohorts.rows) < 1700
    assert without or "a sample of 1,510 rows" in whole.baseline.notes[-1]

    method, frame = whole.method, pw.read(ROWS, profile=profile).frame.sample(fraction=1, shuffle=True, seed=1)
    workers = [method.partial_fit(), method.partial_fit()]
    for number, batch in enumerate(frame.iter_slices(250)):
        workers[number % 2].add(batch)
    merged = method.solve(method.merge([worker.result() for worker in workers]))
    assert merged.arrays["weights"] == pytest.approx(whole.baseline.arrays["weights"])


def test_merging_and_totals_are_refused(model):
    with pytest.raises(pw.ModelError, match="can be merged"):
        pw.merge(model, model)
    with pytest.raises(pw.UsageError, match="totals"):
        pw.fit(ROWS.with_columns(played=2), "impact", profile=profile_for("goals", games="played"))


def test_gaps_add_nothing_and_whoever_did_not_play_has_no_score(model):
    rows = ROWS.head(4).with_columns(
        goals=pl.Series([None, 1, 1, 0]), win=pl.Series([1, None, 1, 1]), minutes=pl.Series([30, 30, None, 0])
    )
    scored = model.score(rows, "row", parts=True)
    assert [scored[f"{term}_part"][row] for row, term in enumerate(["goals", "team_result", "playing_time"])] == [
        None
    ] * 3
    assert scored["reason"].to_list() == [None, None, None, "the player did not play"]


@pytest.mark.parametrize(
    ("rows", "without", "why"),
    [
        (ROWS.head(1500), (), "more than one team or season"),
        (ROWS.gather_every(2).filter(team=0).drop("team"), ("team",), "only one side"),
        (ROWS, ("game", "team"), "who played together"),
        (known_league(games=10), ("team", "directions"), "few games"),
        (ROWS.head(60), ("date",), "more than one team or season"),
    ],
)
def test_with_little_to_learn_from_it_leans_on_its_prior_and_says_so(rows, without, why):
    model = pw.fit(rows, profile=known_profile(without))
    assert "leans on its prior" in model.baseline.notes[0]
    assert why in model.baseline.notes[0]
    truth = sum(
        (pl.col(stat) - pl.col(stat).sum() / pl.col("minutes").sum() * pl.col("minutes")) * worth
        for stat, worth in WORTH.items()
    )
    by_player = ROWS.with_columns(truth=truth, score=row_scores(model, ROWS)).group_by("player").mean()
    assert by_player.select(pl.corr("truth", "score")).item() > 0.5


def test_finishing_places_among_many_teams_work():
    races = ROWS.with_columns(game=pl.col("game") // 2, team=pl.int_range(pl.len()) // 5 % 4)
    races = races.unique(["game", "player"], maintain_order=True)
    races = races.with_columns(
        place=pl.col("goals").mean().over("game", "team").rank("dense", descending=True).over("game")
    )
    profile = known_profile(("date",), place="place")
    del profile["columns"]["outcome"]
    found = pw.fit(races, profile=profile).explain(races, 3).stats
    assert found.sort("weight").filter(pl.col("stat").is_in(list(WORTH)))["stat"][-1] == "goals"


def test_a_team_that_always_won_is_scored_by_the_directions_or_refused_without_them():
    won = ROWS.head(600).filter(win=1)
    assert np.sign(list(worths(pw.fit(won, profile=known_profile())).values())[:4]).tolist() == [1, 1, 1, -1]
    with pytest.raises(pw.InputError, match="directions"):
        pw.fit(won, profile=known_profile(["directions"]))


def test_points_keep_their_size_where_results_are_all_alike_or_teams_are_blank(model):
    usual = row_scores(model, ROWS).std()
    for rows in (ROWS.with_columns(win=0.5), ROWS.with_columns(team=pl.lit(None, pl.String))):
        assert row_scores(pw.fit(rows, profile=known_profile()), rows).std() == pytest.approx(usual, rel=0.3)


def test_explain_shows_worths_over_several_cohorts(tmp_path):
    rows = pw.simulate.league(games=600).rows
    rows.write_csv(games := tmp_path / "games.csv")
    assert pw.fit(rows, "impact").explain(rows, 1).cohorts.height > 1
    assert "worth" in run("explain", games, "--method", "impact", "--player", 1, terminal=True).out


def test_no_weight_goes_against_a_stated_direction():
    rows = known_league(games=1500)
    assert worths(pw.fit(rows, profile=known_profile(directions={"errors": "higher"})))["errors"] == 0
    assert worths(pw.fit(rows, profile=known_profile(["directions"])))["errors"] < 0


def test_a_rate_is_not_expected_to_grow_with_time():
    rows = ROWS.with_columns(passes=pl.col("passes") / pl.col("minutes"))
    typical = (
        pw.fit(rows, profile=known_profile())
        .scorer.scores(
            pw.read(
                rows.head(1).vstack(rows.head(1).with_columns(pl.col("minutes") * 2, pl.col("game") + 1)),
                profile=known_profile(),
            ).frame,
            explain=True,
        )
        .by_stat["typical"]
    )
    assert typical[:3, 1] / typical[:3, 0] == pytest.approx([2, 2, 1])


def test_a_games_length_is_not_playing_time():
    rows = ROWS.with_columns(pl.col("minutes").first().over("game"))
    assert "playing_time" not in worths(pw.fit(rows, profile=known_profile()))


def test_playing_time_can_be_left_out():
    model = pw.fit(ROWS, profile=known_profile(impact={"playing_time": False}))
    assert "playing_time" not in model.method.stats
    assert unrounded(model, ROWS) == pytest.approx(row_scores(model, ROWS))


def test_a_role_that_is_always_on_does_not_fill_the_top():
    rows = ROWS.with_columns(
        pl.col("minutes") * (1 + 3 * (pl.col("player") % 10 == 0)), role=pl.col("player") % 10 == 0
    )
    standing = pw.fit(rows, profile=known_profile()).explain(rows, 0).stats.filter(stat="playing_time")["standing"]
    assert abs(standing.item()) < 0.05


def test_a_goaltenders_long_hours_and_zeros_change_nothing_for_the_others():
    in_goal = pl.col("player") % 10 == 0
    others = known_league(seasons=1).with_columns(role=in_goal.cast(pl.Int8))
    rows = others.with_columns(
        pl.when(in_goal).then(value).otherwise(name).alias(name)
        for name, value in {"minutes": 150, "goals": 0, "passes": 0}.items()
    )
    scored = [
        pw.fit(each, profile=known_profile()).score(rows.filter(~in_goal), "row", parts=True)
        for each in (rows, others.filter(~in_goal))
    ]
    for term in ("goals", "passes", "playing_time"):
        found, alone = (each[f"{term}_standing"].to_numpy() for each in scored)
        assert found == pytest.approx(alone, rel=0.03)


def test_scoring_is_not_discounted_for_following_the_result():
    rows = known_league(seasons=1, games=300, greed=0).rename({"loot": "goals", "goals": "loot"})
    plain, told = (worths(pw.fit(rows, profile=known_profile(impact={"scoring": each}))) for each in ([], ["goals"]))
    assert plain["goals"] < 0.5 * plain["loot"] < told["goals"]
    with pytest.raises(pw.ProfileError, match="Did you mean 'goals'"):
        pw.fit(rows, profile=known_profile(impact={"scoring": ["gaols"]}))


def test_init_names_what_games_are_won_by():
    rows = ROWS.rename({"steals": "assists", "passes": "expected_goals"})
    assert pw.guess_profile(rows).sections["impact"]["scoring"] == ["goals"]


def test_a_new_seasons_level_is_not_credited_to_the_players():
    rows = ROWS.with_columns(pl.col("goals") * (1 + (pl.col("date").dt.year() == 2023)), year=pl.col("date").dt.year())
    scored = pw.fit(rows, profile=known_profile(period="year")).score(rows, "row", parts=True)
    assert abs(scored.filter(rows["year"] == 2023)["goals_standing"].mean()) < 0.1


def test_the_command_line_uses_the_profiles_method_and_scores_series(tmp_path):
    pw.simulate.league(games=60).rows.write_csv(games := tmp_path / "games.csv")
    (profile := tmp_path / "mine.toml").write_text('extends = "lol"\nmethod = "impact"\n')
    assert "wins_added" in run("score", games, "--profile", profile).table
    series = run("score", games, "--profile", profile, "--per", "series", "--parts").table
    assert series.select(pl.sum_horizontal("^.*_part$")).to_series().to_numpy() == pytest.approx(series["score"])
