"""The vectorisable functions, against the C library's."""

import math

import numpy as np
import pytest

from pullweight.kernels import elementary

RANDOM = np.random.default_rng(0)
POSITIVE = [1.0, 2.0, 0.5**0.5, *10 ** RANDOM.uniform(-300, 300, 200), *RANDOM.uniform(0.5, 2, 500)]


@pytest.mark.parametrize(
    ("name", "values"),
    [("log", POSITIVE), ("log1p", POSITIVE), ("exp", [0.0, *RANDOM.uniform(-700, 700, 500)])],
)
def test_is_right_to_the_last_few_bits(name, values):
    ours = list(map(getattr(elementary, name), values))
    assert ours == pytest.approx(list(map(getattr(math, name), values)), rel=1e-15, abs=0)


def test_a_negative_number_has_no_logarithm():
    with np.errstate(all="ignore"):
        assert math.isnan(elementary.log(-2.0))
