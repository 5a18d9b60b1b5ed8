import pickle

import polars as pl
import pytest

from pullweight.files import inputs
from pullweight.files.formats import csv_input, json_input, parquet_input
from pullweight.table import partitions
from tests.files.reading import partitions_of, saved, values_of
from tests.files.test_workbooks import workbook

KINDS = {"kills": "number", "at": "origin"}
FRAME = pl.DataFrame({"player": "Ana", "kills": range(300)})


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    rows = [["Season"], [], ["player", "kills"], ["Ana", 4], [], ["player", "kills"], ["B\no", 7], ["Total", 11]]
    text = saved(tmp_path, 'Season\n\nplayer,kills\nAna,4\n\nplayer,kills\n"B\no",7\nTotal,11\n')
    assert values_of(text, **KINDS) == [(row, f"{text}, row {row}") for row in (4, 7)]
    assert values_of(text, at="origin") == [(f"{text}, row {row}",) for row in (4, 7)]
    book = workbook(tmp_path / "a.xlsx", May=[*rows[:5], [], *rows[6:]])
    assert values_of(book, **KINDS) == [(row, f"{book}, sheet 'May', row {row}") for row in (4, 7)]


@pytest.mark.parametrize(("suffix", "first"), [("csv", 2), ("ndjson", 1), ("parquet", 1)])
def test_rows_are_numbered_through_all_partitions(tmp_path, monkeypatch, suffix, first):
    monkeypatch.setattr(csv_input, "PARTITION_BYTES", 500)
    monkeypatch.setattr(json_input, "PARTITION_BYTES", 500)
    monkeypatch.setattr(parquet_input, "PARTITION_ROWS", 40)
    getattr(FRAME, f"write_{suffix}")(path := tmp_path / f"a.{suffix}")
    sent = pickle.loads(pickle.dumps(partitions_of(path, **KINDS)))
    assert len(sent) > 3
    assert [row for each in sent for row in each().frame.rows()] == [
        (n, f"{path}, row {first + n}") for n in range(300)
    ]


@pytest.mark.parametrize(("suffix", "first"), [("csv", 2), ("json", 1), ("parquet", 1)])
def test_small_files_that_share_a_partition_keep_their_names(tmp_path, suffix, first):
    for name in "ab":
        getattr(FRAME[:2], f"write_{suffix}")(tmp_path / f"{name}.{suffix}")
    expected = [(n, f"{tmp_path / name}.{suffix}, row {first + n}") for name in "ab" for n in range(2)]
    assert values_of(tmp_path, **KINDS) == expected


@pytest.mark.parametrize("source", [FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.cast(pl.String)])
def test_a_table_in_memory_numbers_its_rows_from_one(monkeypatch, source):
    for module in (inputs, partitions):
        monkeypatch.setattr(module, "BATCH_ROWS", 100)
    assert values_of(source, **KINDS) == [(n, f"the table, row {n + 1}") for n in range(300)]
