import numpy as np
import polars as pl
import pytest

from pullweight.model import group_sample
from pullweight.model.group_sample import GroupSample
from pullweight.table.keys import id_numbers


def fnv(text):
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def plain_hash(player):
    number = int(player) if player.isdecimal() else fnv(player)
    return (number * 0x9E3779B97F4A7C15 + 2**63) % 2**64


def test_ids_get_numbers_that_no_library_can_change():
    ids = ["Faker", "17", "", "페이커", "x" * 200, "1st"]
    expected = [fnv("Faker"), 17, *map(fnv, ids[2:])]
    assert id_numbers(pl.Series(ids)).to_numpy().view(np.uint64).tolist() == expected


@pytest.mark.parametrize("shared", [False, True], ids=["workers", "threads"])
@pytest.mark.parametrize("pieces", [1, 3, 40])
@pytest.mark.parametrize(("most_groups", "most_rows", "expected"), [(250, 9000, 250), (900, 1203, 300), (900, 10, 200)])
def test_the_sample_is_the_lowest_hashes_however_the_rows_come(
    shared, pieces, most_groups, most_rows, expected, monkeypatch
):
    monkeypatch.setattr(group_sample, "WHOLE_ROWS", 500)
    players = [f"p{each}" if each % 3 else str(each) for each in range(1000)]
    rows = pl.DataFrame({"player": players * 4}).sample(fraction=1, shuffle=True, seed=pieces)
    first = GroupSample("player", most_groups, most_rows)
    samples = [first, first.for_thread() if shared else GroupSample("player", most_groups, most_rows)]
    for number, piece in enumerate(rows.iter_slices(4000 // pieces)):
        samples[number % 2].add(piece)
    samples[0].absorb(samples[1])
    assert sorted(samples[0].rows()["player"]) == sorted(sorted(players, key=plain_hash)[:expected] * 4)


def test_categories_get_the_numbers_of_their_text():
    ids = pl.Series(["b", "17", "a"])
    for kind in (pl.Categorical, pl.Enum(["17", "a", "b"])):
        assert id_numbers(ids.cast(kind)).to_list() == id_numbers(ids).to_list()
