"""Figures, which are written in bulk."""

import numpy as np
import pytest

from pullweight.views.wording import figure, figures


@pytest.mark.parametrize("decimals", [None, 0, 1, 2])
def test_many_figures_read_as_each_would_alone(decimals):
    random = np.random.default_rng(0)
    ties = random.integers(-400, 400, 500) / random.choice([2, 8, 20, 200], 500)
    values = np.concatenate([ties, random.normal(size=500) * 10.0 ** random.integers(-4, 16, 500), [np.nan, -0.0] * 2])
    assert figures(values, decimals, signed=True) == [figure(each, decimals, signed=True) for each in values]
