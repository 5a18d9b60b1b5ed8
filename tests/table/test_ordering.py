import polars as pl
import pytest

from pullweight.core.errors import UsageError
from pullweight.table.ordering import sorted_by, with_enough_games

BOARD = pl.DataFrame(
    {
        "rank": [1, 2, 3, 3, 1, 2],
        "name": ["b", "A", "c", "D", "e", "f"],
        "league": list("xxxxyy"),
        "games": [2, 30, 12, 10, 9, 11],
        "form": [1.0, None, 3.0, 2.0, 0.0, -1.0],
    }
)


def test_ranks_close_up_within_each_league_and_ties_stay():
    kept = with_enough_games(BOARD, 10, ["league"])
    assert kept.select("rank", "name").rows() == [(1, "A"), (2, "c"), (2, "D"), (1, "f")]


def test_a_mark_that_nobody_reaches_is_refused_with_the_most_games():
    with pytest.raises(UsageError, match="Nobody has 31 games: the most is 30 games"):
        with_enough_games(BOARD, 31)


@pytest.mark.parametrize(
    ("column", "names"),
    [("Form", "cDbefA"), ("form:asc", "febDcA"), ("name", "AbcDef"), ("name:DESC", "feDcbA"), ("rank", "beAfcD")],
)
def test_each_kind_of_column_sorts_the_way_that_people_read_it(column, names):
    assert "".join(sorted_by(BOARD, column)["name"]) == names


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean 'games'"):
        sorted_by(BOARD, "gmaes")
