import csv
import io
import json
import zipfile
from datetime import datetime
from xml.etree.ElementTree import fromstring

import polars as pl
import pytest
from rich.console import Console

from pullweight.core.errors import InputError, UsageError
from pullweight.files.export import export
from pullweight.files.formats import workbook_output as workbook
from pullweight.views.terminal import grid
from tests.files.reading import full_disk

NAMES = ["=SUM(A1)", "+cmd", "-x-", "@home", "\t=1", "{=A1}", "https://example.com", "<r>x</r>", "-5", "Bo"]
SCORES = pl.DataFrame({"name": NAMES, "score": -1.5, "games": -2, "date": datetime(2024, 2, 1, 18, 30)})
READERS = {
    "csv": pl.read_csv,
    "json": pl.read_json,
    "jsonl": pl.read_ndjson,
    "parquet": pl.read_parquet,
    "xlsx": pl.read_excel,
}


@pytest.mark.parametrize("suffix", READERS)
def test_batches_make_one_table(tmp_path, suffix):
    frame = pl.DataFrame({"name": ["Ana", 'B,"o\n', None, "Dee"], "score": [1.5, None, -2.25, 3.0]})
    export(iter([frame[:0], frame[:1], frame[:0], frame[1:3], frame[3:]]), tmp_path / f"out.{suffix}")
    assert READERS[suffix](
        tmp_path / f"out.{suffix}", **({"drop_empty_rows": False} if suffix == "xlsx" else {})
    ).equals(frame)


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
@pytest.mark.parametrize("suffix", READERS)
def test_an_export_that_fails_part_way_leaves_the_old_file(tmp_path, suffix, error):
    def batches():
        yield from [SCORES] * 3
        raise error

    (path := tmp_path / f"out.{suffix}").write_text("old")
    with pytest.raises(error):
        export(batches(), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_csv_disarms_formulas_and_leaves_numbers(tmp_path):
    export([SCORES.rename({"score": "=score"})], tmp_path / "out.csv")
    header, *rows = csv.reader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert header == ["name", "'=score", "games", "date"]
    assert [row[0] for row in rows] == [f"'{name}" for name in NAMES[:5]] + NAMES[5:]
    assert rows[0][1:] == ["-1.5", "-2", "2024-02-01 18:30:00"]


def test_json_keeps_names_as_they_are(tmp_path):
    export([SCORES], tmp_path / "out.json")
    assert [row["name"] for row in json.loads((tmp_path / "out.json").read_text())] == NAMES


def test_a_workbook_holds_names_as_text_and_long_ids_exactly(tmp_path):
    export([SCORES.with_columns(id=2**62 + 1)], tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert "hyperlink" not in sheet
    back = pl.read_excel(tmp_path / "out.xlsx").with_columns(pl.col("name").str.strip_prefix("\u200b"))
    assert back.rows() == [(*row, str(2**62 + 1)) for row in SCORES.rows()]


def test_a_workbook_holds_what_a_sheet_cannot_as_text(tmp_path):
    frame = pl.DataFrame({"name": "A\uffff\x01", "born": datetime(1850, 1, 2), "none": None, "score": float("inf")})
    export([frame], tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        texts = [each.text for each in fromstring(archive.read("xl/sharedStrings.xml")).iterfind(".//{*}t")]
    assert texts == [*frame.columns, "A\ufffd_x0001_", "1850-01-02 00:00:00.000000"]


@pytest.mark.parametrize("batches", [1, 3])
@pytest.mark.parametrize("suffix", READERS)
def test_a_full_disk_is_an_error_that_leaves_the_old_file(tmp_path, suffix, batches):
    (path := tmp_path / f"out.{suffix}").write_text("old")
    with pytest.raises(UsageError, match=rf"Cannot write .*out\.{suffix}: File too large"), full_disk():
        export([pl.select(score=pl.int_range(9000).sqrt())] * batches, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_large_workbook_names_a_full_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_CELLS_IN_MEMORY", 0)
    export([SCORES[:3]], tmp_path / "out.xlsx")
    with pytest.raises(UsageError, match=r"temporary folder .*: File too large"), full_disk(100_000):
        export([pl.select(score=pl.int_range(9000))], tmp_path / "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").equals(SCORES[:3])


def test_parquet_in_batches_keeps_its_types(tmp_path):
    frame = SCORES.with_columns(
        rank=pl.lit(1, pl.UInt32),
        day=pl.col("date").dt.date(),
        kind=pl.lit("a", pl.Enum(["a"])),
        reason=pl.lit(None, pl.String),
    )
    export([frame[:4], frame[4:]], tmp_path / "out.parquet")
    back = pl.read_parquet(tmp_path / "out.parquet")
    assert (back.schema, back.rows()) == (frame.schema, frame.rows())


def test_a_workbook_refuses_more_rows_than_a_sheet_holds(tmp_path):
    with pytest.raises(UsageError, match="at most 1,048,575 rows"):
        export([pl.select(score=pl.zeros(workbook.MAX_ROWS + 1))], tmp_path / "out.xlsx")


def test_markup_and_escape_codes_in_a_name_do_nothing_in_a_terminal():
    names = ["[bold red]Ana[/]", "[/oops]", ":smile:", "\x1b[2JBo", "\x1b]0;title\x07", "\x9b31m", "a\rb", "\u202eCy"]
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=100)
    console.print(grid(pl.DataFrame({"[blink]\x1b[1m": names}), title="[link=x]\x1b[5m"))
    shown = console.file.getvalue()
    assert all(text in shown for text in [*names[:3], "[blink]", "[link=x]"])
    assert not set(shown) & set("\x1b\x07\x9b\r\u202e")
