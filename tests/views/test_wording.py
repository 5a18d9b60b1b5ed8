"""How figures are written."""

import numpy as np
import polars as pl

from pullweight.core.names import counted
from pullweight.methods.wn8 import WN8
from pullweight.profile import load_profile
from pullweight.profile.show import PlainStat
from pullweight.views.wording import PLAIN, Wording, figures, ordinal, percents, tones

MINUS, DASH = "\N{MINUS SIGN}", "\N{EN DASH}"


def test_figures_have_about_three_digits_and_a_true_minus():
    assert figures([1234.5678, -12.34, 0.12345, 7, np.nan]) == ["1,235", f"{MINUS}12.3", "0.123", "7", DASH]
    assert figures([0.04, -0.04, 0.5, np.nan], 1, signed=True) == ["0.0", "0.0", "+0.5", DASH]
    assert percents([0.614, np.nan]) == ["61%", DASH]


def test_words():
    assert [counted(2, noun) for noun in ("match", "hero", "rally", "day")] == [
        "2 matches",
        "2 heroes",
        "2 rallies",
        "2 days",
    ]
    assert [ordinal(place) for place in (1, 2, 3, 11, 22)] == ["1st", "2nd", "3rd", "11th", "22nd"]


def test_a_score_has_the_colour_of_the_figure_that_is_shown():
    assert tones([299, 1599.7, 2900, np.nan], WN8, 0) == ["#930d0d", "#4099bf", "#401070", ""]


def test_a_rare_deed_is_not_rounded_away():
    profile = load_profile({"columns": {"player": "player", "outcome": "win"}, "stats": {"goals": "goals"}})
    means = pl.DataFrame({PLAIN + "goals": [0.04, 0.26, 2.44]})
    assert Wording(profile).plain(PlainStat("goals", ("goals",)), means) == ["0.04", "0.26", "2.4"]
