"""A model of percentages, given fractions."""

import polars as pl
import pytest

import pullweight as pw
from tests.support import profile_for, random_rows

ROWS = random_rows(game=range(400)).with_columns(share=(35 + 8 * pl.col("a")).round(1), rare=pl.col("c") ** 3 / 50)
FRACTIONS = ROWS.with_columns(pl.col("share") / 100)


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
@pytest.mark.parametrize("keys", [{}, {"game": "game"}], ids=["no game", "game"])
def test_fractions_are_refused_by_a_model_of_percentages(method, keys):
    model = pw.fit(ROWS.with_columns(pl.format("{}%", "share")), method, profile=profile_for("share", "b", **keys))
    assert model.score(ROWS, "row")["score"].count() == 400
    for rows in (FRACTIONS, FRACTIONS.head(5)):
        with pytest.raises(
            pw.InputError, match=r"'share', such as 0\.\d+, are fractions, but the model's are about 3\d"
        ):
            model.score(rows, "row")


def test_one_fraction_is_refused_only_in_a_stated_percentage():
    assert pw.fit(ROWS, profile=profile_for("share", "b")).score(FRACTIONS.head(1), "row").height == 1
    with pytest.raises(pw.InputError, match="fractions"):
        pw.fit(ROWS, profile=profile_for("share", "b", show={"percentages": ["share"]})).score(FRACTIONS.head(1), "row")


def test_small_values_of_a_stat_with_a_long_tail_are_real():
    model, small = pw.fit(ROWS, profile=profile_for("rare", "b")), ROWS.filter(pl.col("rare") < 1)
    assert model.limits["column:rare"][1] > 10
    assert model.score(small, "row")["score"].count() == small.height > 200
