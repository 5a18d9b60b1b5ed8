"""Several files as one input: each counts once, and their order never changes how a cell is read."""

import gzip
import pickle
from datetime import datetime
from itertools import permutations

import polars as pl
import pytest

from pullweight.core.errors import InputError, UsageError
from pullweight.files import inputs
from pullweight.files.formats import content, csv_input, row_groups
from pullweight.files.inputs import NamedInput, all_partitions
from pullweight.files.paths import open_inputs
from pullweight.table import ColumnRequest
from pullweight.table.partitions import load_all
from tests.files.reading import full_disk, partitions_of, saved, values_of
from tests.files.test_values import MIXED_UNITS


@pytest.fixture(params=[0, 10**6], ids=["read apart", "read together"])
def files(request, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "GROUP_BYTES", request.param)

    def written(*columns, separator=","):
        """A file for each list of cells, and one with another header to stand between them."""
        texts = ("".join(f"{n}{separator}{cell}\n" for cell in cells) for n, cells in enumerate(columns))
        paths = [saved(tmp_path, f"file{separator}x\n{text}", f"{n}.csv") for n, text in enumerate(texts)]
        return [*paths, saved(tmp_path, "file,y\n", "other.csv")]

    return written


def in_every_order(paths, kind):
    """The first cell of each file."""
    (only,) = {
        tuple(sorted(dict(reversed(values_of(order, file="number", x=kind))).items())) for order in permutations(paths)
    }
    return [value for _, value in only]


def test_a_file_counts_once_by_whatever_route(tmp_path, monkeypatch):
    first, second = (saved(tmp_path, f"player,x\n{name},1\n", f"data/{name}.csv") for name in "ab")
    (tmp_path / "link.csv").symlink_to(first)
    (tmp_path / "hard.csv").hardlink_to(first)
    (tmp_path / "linked").symlink_to(first.parent)
    monkeypatch.chdir(tmp_path)
    routes = (second, "data", "data/*.csv", "./data/../data/a.csv", first, "link.csv", "hard.csv", "linked", ".")
    assert values_of(routes, player="text") == [("b",), ("a",)]
    frame = pl.read_csv(first)
    assert len(open_inputs(frame, frame, frame.clone())) == 2


def test_files_that_agree_settle_the_dates_of_one_that_cannot(files):
    paths = files(["01/02/2024"], ["13/02/2024"])
    assert in_every_order(paths, "date") == [datetime(2024, 2, 1), datetime(2024, 2, 13)]
    named = all_partitions(list(map(NamedInput, open_inputs(*paths))), {"x": ColumnRequest("x", "date")})
    assert load_all(named).frame["x"][0] == datetime(2024, 2, 1)


def test_files_that_disagree_settle_nothing_for_a_third(files):
    paths = files(["01/02/2024"], ["13/02/2024"], ["02/14/2024"])
    for order in permutations(paths):
        with pytest.raises(InputError, match=r"0\.csv, row 2, column 'x': '01/02/2024' could be"):
            values_of(order, x="date")


@pytest.mark.parametrize(
    ("columns", "separator", "kind", "expected"),
    [
        ((["1.234"], ["2,5"]), ";", "number", [1234, 2.5]),
        ((["1.234", "2.5"], ["1.234", "2,5"]), ";", "number", [1.234, 1234]),
        ((["1.234"], ['"2,5"']), ",", "number", [1.234, 2.5]),
        ((['"1,234"'], ["2.5"]), ",", "number", [1234, 2.5]),
        ((["2h"], ["45m"]), ",", "number", [120, 45]),
        ((["900k"], ["1.2m"]), ",", "number", [9e5, 1.2e6]),
        ((["33.6%"], ["41.5"]), ",", "number", [33.6, 41.5]),
        ((["D", "W"], ["D", "V"]), ",", "outcome", [0.5, 0]),
        ((["D"], ["V"]), ",", "outcome", [0, 1]),
        ((["NA"], ["17"]), ",", "text", [None, "17"]),
        ((["NA", "17"], ["EU"]), ",", "text", ["NA", "EU"]),
    ],
)
def test_the_order_of_files_changes_no_cell(files, columns, separator, kind, expected):
    assert in_every_order(files(*columns, separator=separator), kind) == expected


@pytest.mark.parametrize("cells", MIXED_UNITS)
def test_files_in_different_units_are_refused_and_both_are_named(files, cells):
    paths = files(cells[:1], cells[1:])
    for order in (paths, paths[::-1]):
        with pytest.raises(InputError, match="same unit") as error:
            values_of(tuple(order), x="number")
        assert all(f"{cell!r} ({path}, row 2)" in str(error.value) for cell, path in zip(cells, paths, strict=False))


def test_percentages_in_a_file_and_fractions_in_a_table_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"'0\.336' \(the data, row 1\)"):
        values_of((saved(tmp_path, "player,x\nAna,33.6%\n"), [{"x": 0.336}]), x="number")


def test_the_far_end_of_a_long_file_settles_units_and_missing_names_on_a_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_input, "PARTITION_BYTES", 500)
    path = saved(tmp_path, "player,time,kills\n" + "NA,2h,1\nBo,3h,2\n" * 100 + "Cy,45m,NA\n")
    first = pickle.loads(pickle.dumps(partitions_of(path, player="id", time="number")[0]))
    assert first().frame.row(0) == (None, 120)


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_MOST_UNPACKED_IN_MEMORY", 0)
    monkeypatch.setattr(row_groups, "LARGEST_GROUP_BYTES", 1)
    monkeypatch.setattr(row_groups, "LARGE_FILE_BYTES", 0)
    frame = pl.select(player=pl.int_range(9000), x=pl.int_range(9000).sqrt())
    frame.write_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", saved(tmp_path, gzip.compress(frame.write_csv().encode()), "a.csv.gz")):
        with pytest.raises(UsageError, match=f"a copy of {path} to the temporary folder.*TMPDIR"), full_disk():
            values_of(path, x="number")
