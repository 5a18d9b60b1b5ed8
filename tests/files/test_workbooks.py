import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest
import xlsxwriter
import xlwt

import pullweight as pw
from pullweight.core.errors import InputError
from pullweight.files.inputs import NamedInput, Stacked
from pullweight.files.paths import open_inputs
from tests.files.reading import saved, values_of
from tests.files.test_other_inputs import FRAME, KINDS, VALUES


class Shown(NamedTuple):
    value: object
    number_format: str | int


def workbook(path, options=None, **sheets):
    with xlsxwriter.Workbook(path, options) as book:
        formats = {date: "yyyy-mm-dd", time: "mm:ss", timedelta: "[h]:mm:ss"}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for index, cell in enumerate(row):
                    value, shown = cell if isinstance(cell, Shown) else (cell, formats.get(type(cell), "General"))
                    sheet.write(number, index, value, book.add_format({"num_format": shown}))
    return path


def edited(path, pattern, replacement):
    """The workbook as another program would have written its sheets."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, re.sub(pattern, replacement, text) if "worksheets/" in name else text)
    return path


def test_a_workbook_is_read_past_its_cover_title_and_totals(tmp_path):
    rows = [[], [None, "Season"], *([None, *row] for row in [FRAME.columns, *FRAME.rows(), ["Total", None, 3]])]
    assert values_of(workbook(tmp_path / "a.xlsx", Cover=[["Read me"]], Games=rows), **KINDS) == VALUES


def test_sheets_with_the_same_columns_are_all_read(tmp_path):
    rows = [FRAME.columns, *FRAME.rows()]
    assert values_of(workbook(tmp_path / "a.xlsx", May=rows, June=rows), **KINDS) == VALUES * 2


@pytest.mark.parametrize(("may", "june"), [(1, 3), (3, 1)])
def test_a_stat_that_was_added_later_loses_no_sheet_and_a_summary_is_skipped(tmp_path, may, june):
    header, row = ["game", "player", "win", "kills", "deaths", "assists"], [1, "Ana", 1, 3, 2, 5]
    sheets = {"May": [header[:-1]] + [row[:-1]] * may, "June": [header] + [row] * june, "Season": [header[1:], row[1:]]}
    assert values_of(workbook(tmp_path / "a.xlsx", **sheets), assists="number") == [(None,)] * may + [(5,)] * june


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_workbooks_ids_dates_and_times_keep_their_meaning(tmp_path, from_1904):
    rows = [
        ["id", "day", "clock", "span"],
        [17, date(2024, 2, 1), time(0, 34, 30), timedelta(hours=25)],
        ["007", "2024-02-02", "DNP", timedelta(minutes=3)],
    ]
    assert values_of(
        workbook(tmp_path / "a.xlsx", {"date_1904": from_1904}, Games=rows),
        id="text",
        day="date",
        clock="number",
        span="number",
    ) == [
        ("17", datetime(2024, 2, 1), 34.5, 1500),
        ("007", datetime(2024, 2, 2), None, 3),
    ]


def test_a_bad_cell_in_a_workbook_names_its_sheet_and_row(tmp_path):
    rows = [[], ["Season"], FRAME.columns, ["Ana", 1, 3], [], ["Bo", 0, "many"]]
    with pytest.raises(InputError, match="sheet 'Games', row 6, column 'kills'"):
        values_of(workbook(tmp_path / "a.xlsx", Games=rows), **KINDS)


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_column_of_clock_times_is_minutes_in_both_date_systems(tmp_path, from_1904):
    rows = [["player", "minutes"], ["Ana", time(0, 20)], ["Bo", time(1, 2, 30)], ["Cy", time(0)]]
    path = workbook(tmp_path / "a.xlsx", {"date_1904": from_1904}, Games=rows)
    assert values_of(path, minutes="number") == [(20,), (62.5,), (0,)]


@pytest.mark.parametrize("shown", [9, 10, "0.0%", "0.0%;[Red]-0.0%", "#,##0.0 %"])
def test_a_percentage_is_the_number_that_its_cell_shows(tmp_path, shown):
    shares = [Shown(0.336, shown), Shown(-0.07, shown), Shown(0.12345, shown), "12%", Shown("DNP", shown), 45]
    rows = [[], [None, "Season"], [None, "player", "share", "plain"], *([None, "Ana", each, 0.5] for each in shares)]
    path = workbook(tmp_path / "a.xlsx", Cover=[["Read me"]], Games=rows)
    assert values_of(path, share="number", plain="number") == [(n, 0.5) for n in (33.6, -7, 12.345, 12, None, 45)]
    (held,) = Stacked(list(map(NamedInput, open_inputs(path)))).as_fractions.inputs
    assert held.input.cells["share"][0] == "0.336"


@pytest.mark.parametrize("shown", ['0.0"%"', "0.0\\%", "0.0_%"])
def test_a_sign_that_is_only_a_label_multiplies_nothing(tmp_path, shown):
    path = workbook(tmp_path / "a.xlsx", Games=[["player", "share"], ["Ana", Shown(33.6, shown)]])
    assert values_of(path, share="number") == [(33.6,)]


def test_percentages_are_found_in_cells_that_do_not_say_where_they_are(tmp_path):
    rows = [["player", "share"], ["Ana", Shown(0.336, "0%")], ["Bo", Shown(0.5, "0%")]]
    path = edited(workbook(tmp_path / "a.xlsx", Games=rows), r' r="\w+"', "")
    assert values_of(path, share="number") == [(33.6,), (50,)]


def test_percentages_in_an_old_excel_file(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("Games")
    for column, (name, shown) in enumerate({"plain": "General", "share": "0.0%"}.items(), 1):
        sheet.write(1, column, name)
        sheet.write(2, column, 0.336, xlwt.easyxf(num_format_str=shown))
    book.save(tmp_path / "a.xls")
    assert values_of(tmp_path / "a.xls", plain="number", share="number") == [(0.336, 33.6)]


def test_percentages_in_a_binary_workbook():
    """SheetJS wrote the file. After a cover and a title, `share` shows as 0%, 0.00% and 0.0%, and `label` as 0.0"%"."""
    path = Path(__file__).with_name("percentages.xlsb")
    assert values_of(path, plain="number", share="number", label="number") == [
        (0.5, share, 33.6) for share in (100, -7, 12.345, 45, None)
    ]


def test_percentages_in_an_open_document_file(tmp_path):
    def cell(kind, value, times=1):
        held = f'office:value-type="{kind}"' + (f' office:value="{value}"' if kind != "string" else "")
        repeated = f'table:number-columns-repeated="{times}"'
        return f"<table:table-cell {held} {repeated}><text:p>{value}</text:p></table:table-cell>"

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    header = "".join(cell("string", name) for name in "abc")
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Games">'
            f'<table:table-row>{header}</table:table-row><table:table-row table:number-rows-repeated="2">'
            f"{cell('float', 0.336, 2)}{cell('percentage', 0.336)}</table:table-row>"
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert values_of(tmp_path / "a.ods", b="number", c="number") == [(0.336, 33.6)] * 2


def test_one_model_scores_percentages_alike_from_every_format(tmp_path):
    rows = [(f"P{n % 20}", n % 2, (n * 37 % 400 + 100 * (n % 2)) / 10) for n in range(200)]
    names = ["player", "win", "aim"]
    text = saved(tmp_path, "player,win,aim\n" + "".join("{},{},{}%\n".format(*row) for row in rows))
    book = workbook(tmp_path / "a.xlsx", Games=[names, *([*row[:2], Shown(row[2] / 100, "0.0%")] for row in rows)])
    posted = [dict(zip(names, [*row[:2], f"{row[2]}%"], strict=True)) for row in rows]
    model = pw.fit(text, profile={"columns": {"player": "player", "outcome": "win"}, "stats": {"aim": "aim"}})
    expected = model.score(text, per="row")["score"]
    assert expected.std() > 0
    for source in (book, posted):
        assert model.score(source, per="row")["score"].equals(expected)


@pytest.mark.parametrize("placeholder", ["<v>0</v>", "<v></v>", ""])
def test_a_formula_that_was_never_worked_out_is_refused_if_it_is_needed(tmp_path, placeholder):
    rows = [["player", "win", "kills"], ["Ana", 1, 3], ["Bo", 0.5, "=2+2"], ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]]
    path = edited(workbook(tmp_path / "a.xlsx", Games=rows), "</f><v>0</v>", f"</f>{placeholder}")
    assert values_of(path, player="text", win="number") == [("Ana", 1), ("Bo", 0.5)]
    for kind in ("number", "text", "raw"):
        with pytest.raises(InputError, match="sheet 'Games', row 3, column 'kills' is a formula whose value was never"):
            values_of(path, kills=kind)


def test_formulas_with_saved_values_are_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Games=[["player", "kills"], ["Ana", "=2+2"], ["Bo", "=0"], ["Cy", '=""']])
    edited(path, r"2\+2</f><v>0", "2+2</f><v>4")
    edited(path, '><f>""</f><v>0', ' t="str"><f>""</f><v>')
    assert values_of(path, kills="number") == [(4,), (0,), (None,)]
