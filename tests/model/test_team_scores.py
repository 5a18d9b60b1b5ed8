import polars as pl
import pytest

import pullweight as pw
from pullweight.core.errors import UsageError


@pytest.fixture(scope="module")
def table():
    return pw.read(pw.simulate.league(games=120).rows)


def test_a_team_scores_the_mean_of_its_rows_over_its_games(table):
    model = pw.fit(table, "sheep")
    rows, teams = model.score(table, "row"), model.score(table, "team", parts=True, show="win_rate")
    for team in teams.rows(named=True):
        own = rows.filter(team=team["team"])
        assert team["score"] == pytest.approx(own["score"].mean())
        assert team["score"] == pytest.approx(sum(value for name, value in team.items() if name.endswith("_part")))
        assert team["games"] == own["game"].n_unique()
        assert team["low"] < team["adjusted"] < team["high"]
    assert teams["games"].sum() == 240
    assert teams.select(pl.corr("score", "win_rate")).item() > 0.7
    assert teams.select(pl.col("adjusted").rank("min", descending=True).over("league") == pl.col("rank"))[:, 0].all()


def test_a_pick_scores_the_mean_of_the_player_s_games_on_it(table):
    model = pw.fit(table, "sheep")
    rows = model.score(table, "row").with_columns(pick=table.frame["cohort:1"].cast(pl.String))
    expected = rows.group_by("player", "pick").agg(count=pl.len(), mean=pl.mean("score"))
    found = model.score(table, "pick", show="win_rate").join(expected, on=["player", "pick"], how="full")
    assert found["games"].to_list() == found["count"].to_list()
    assert found["score"].to_list() == pytest.approx(found["mean"].to_list())


def test_min_games_and_sort_apply_to_any_board(table):
    picks = pw.fit(table).score(table, "pick", min_games=3, sort="games")
    assert picks["games"].min() == 3
    assert picks["games"].is_sorted(descending=True)
    assert picks["rank"].max() <= picks.height


@pytest.mark.parametrize("per", ["team", "pick"])
def test_a_profile_without_the_column_is_told_so(per):
    rows = pl.DataFrame({"who": ["a", "b"] * 20, "won": [0, 1] * 20, "kills": range(40)})
    model = pw.fit(rows, profile={"columns": {"player": "who", "outcome": "won"}, "stats": {"kills": "kills"}})
    with pytest.raises(UsageError, match=f"`{per}` in the profile"):
        model.score(rows, per)
