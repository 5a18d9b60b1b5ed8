import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pullweight.stats.groups import GroupCoder, group_codes, group_means, group_sums

keys = st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1])


@given(st.lists(st.tuples(keys, keys, keys), max_size=40))
def test_codes_follow_the_keys_or_their_first_appearance(rows):
    columns = np.array(rows, np.int64).reshape(-1, 3).T
    for in_key_order, distinct in ((True, sorted(set(rows))), (False, list(dict.fromkeys(rows)))):
        codes, first_rows = group_codes(*columns, in_key_order=in_key_order)
        assert codes.tolist() == [distinct.index(row) for row in rows]
        assert first_rows.tolist() == [rows.index(key) for key in distinct]


def test_a_stream_keeps_its_codes_as_it_grows():
    ids = np.random.default_rng(0).integers(60_000, size=200_000) << 20
    coder = GroupCoder()
    codes = np.concatenate([coder.codes(batch)[0] for batch in np.array_split(ids, 7)])
    places = {key: code for code, key in enumerate(dict.fromkeys(ids.tolist()))}
    assert codes.tolist() == [places[key] for key in ids.tolist()]


@given(st.integers(0, 2**32), st.sampled_from([0, 0.5]))
def test_means_equal_plain_ones_over_the_known_values(seed, missing):
    random = np.random.default_rng(seed)
    codes, weights = random.integers(5, size=20), random.integers(1, 9, 20).astype(float)
    values = np.where(random.random((2, 20)) < missing, np.nan, random.normal(size=(2, 20)))
    means = group_means(codes, values, weights, groups=6)
    assert means.shape == (2, 6)
    for line, group in np.ndindex(2, 6):
        rows = (codes == group) & ~np.isnan(values[line])
        expected = np.average(values[line, rows], weights=weights[rows]) if rows.any() else np.nan
        assert means[line, group] == pytest.approx(expected, nan_ok=True)


def test_no_rows():
    nothing = np.empty(0, np.intp)
    assert group_sums(nothing, np.empty((2, 0)), 3).tolist() == [[0, 0, 0]] * 2
    assert group_means(nothing, np.empty(0)).shape == (0,)


@pytest.mark.parametrize("rows", [0, 7, 5000])
def test_the_sums_of_a_table_are_those_of_its_lines(rows):
    random = np.random.default_rng(0)
    codes, table = random.integers(0, 5, rows), random.normal(size=(2, rows, 3)).swapaxes(1, 2)
    plain = [[np.bincount(codes, line, 6) for line in lines] for lines in table]
    assert group_sums(codes, table, 6) == pytest.approx(np.array(plain))
    with pytest.raises(ValueError, match="from 0"):
        group_sums(np.array([-1]), np.ones((2, 1)))
