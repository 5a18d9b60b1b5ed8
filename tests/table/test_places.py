"""`place`: any number of teams, or none."""

import numpy as np
import polars as pl
import pytest

import pullweight as pw

COLUMNS = {"player": "player", "game": "game", "place": "place"}


def read(rows, **columns):
    return pw.read(pl.DataFrame(rows), profile={"columns": COLUMNS | columns}).frame


def race(places, **more):
    return {"player": list("abcdefgh")[: len(places)], "game": 1, "place": places, **more}


@pytest.mark.parametrize(
    ("places", "shares"),
    [
        ([2, 1, 3], [0.5, 1, 0]),
        ([1, 2, 2, 4, 5], [1, 0.625, 0.625, 0.25, 0]),
        ([1, 2, 2, 3, 4], [1, 0.625, 0.625, 0.25, 0]),
        (["1st", "T2", "=2", "#4", " 5/5 "], [1, 0.625, 0.625, 0.25, 0]),
        (["1", "2.0", "3rd-4th", "3-4", "DNF"], [1, 0.75, 0.375, 0.375, 0]),
        (["1", "dq", "DNF", "DNS", None], [1, 0.25, 0.25, None, None]),
        ([1, 3, 11], [1, 0.8, 0]),
        ([4], [None]),
    ],
)
def test_the_outcome_is_the_share_of_rivals_beaten(places, shares):
    assert read(race(places))["outcome"].to_list() == pytest.approx(shares)


def test_teams_count_once_whatever_their_size():
    rows = race([1, 1, None, 2, 3, 4], team=["x", "x", "x", "y", "z", "z"])
    assert read(rows, team="team").select("place", "outcome").rows() == [(1, 1)] * 3 + [(2, 0.5)] + [(3, 0)] * 2


def test_a_log_of_one_squad_needs_the_size_of_the_field():
    rows = {"player": "me", "game": range(10), "place": range(1, 11)}
    with pytest.raises(pw.InputError, match="set `entrants`"):
        read(rows)
    for game in ("game", None):
        assert read(rows, entrants="21", game=game)["outcome"].to_list() == pytest.approx(1 - np.arange(10) / 20)
    with pytest.raises(pw.InputError, match="place 10, which is more than `entrants`"):
        read(rows, entrants="9")


@pytest.mark.parametrize("cell", ["0", "-1", "won"])
def test_what_is_no_place_is_named(cell):
    with pytest.raises(pw.InputError, match=f"holds '{cell}'. Write 1 for the winner"):
        read(race(["1", cell]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"outcome": "place"}, "not both"), ({"place": None}, "needs the key `outcome`"), ({"game": None}, "how many")],
)
def test_a_profile_has_one_kind_of_result(columns, message):
    with pytest.raises(pw.ProfileError, match=message):
        read(race([1, 2]), **columns)


@pytest.mark.parametrize("team", [None, "team"])
@pytest.mark.parametrize("method", ["wss", "sheep", "kitscore"])
def test_every_score_takes_places(method, team):
    random, player = np.random.default_rng(0), np.tile(np.arange(12), 60)
    form = player // 2 + random.normal(0, 2, len(player))
    rows = pl.DataFrame({"player": player, "team": player // 2, "game": np.arange(60).repeat(12), "form": form})
    rows = rows.with_columns(
        place=pl.col("form").mean().over("game", team or "player").rank("dense", descending=True).over("game"),
        kills=pl.col("form") + random.normal(size=len(player)),
    )
    table = pw.read(rows, profile={"columns": COLUMNS | {"team": team}, "stats": {"kills": "kills"}})
    players = pw.fit(table, method).score(table)
    assert players["score"].count() == 12
    if method != "kitscore":
        assert players["player"][0] in ("10", "11")


def test_results_alone_are_read_but_not_scored():
    rows = pl.DataFrame(race([1, 2, 3, 4]))
    rows = pl.concat(rows.with_columns(date=pl.date(2024, 1, day)) for day in (1, 2))
    table = pw.read(rows, profile={"columns": COLUMNS | {"date": "date"}})
    assert table.frame["game"].n_unique() == 2
    with pytest.raises(pw.ProfileError, match="use `pullweight rate`"):
        pw.fit(table)
