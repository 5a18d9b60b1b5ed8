"""What a workbook says of its cells besides their values, which is all that fastexcel gives."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial, reduce
from io import BytesIO, StringIO
from typing import IO
from xml.etree.ElementTree import ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile, is_zipfile

from pullweight.files.formats.binary_workbook import number_cells, number_formats, sheet_links
from pullweight.files.formats.content import Content

Places = dict[int, list[int]]
"""Rows by column, both counted from 0."""

_BUILT_IN_PERCENTAGES = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_FORMULA_END = re.compile(rb"[/:]f>|<f [^>]*/>")
_OPEN_DOCUMENT = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"


@dataclass
class Marks:
    """The cells of a sheet whose value is not what a reader sees."""

    percentages: Places = field(default_factory=partial(defaultdict, list))
    """Shown as 33.6%, and held as 0.336."""
    unsaved: Places = field(default_factory=partial(defaultdict, list))
    """Formulas that no spreadsheet program has worked out yet."""


_SheetReader = Callable[[str], Marks]


class WorkbookMarks:
    """Reads what the sheets share only once, as a workbook may have a sheet for each game."""

    def __init__(self, content: Content) -> None:
        self._content = content

    def of(self, sheet: str) -> Marks:
        try:
            return self._reader(sheet)
        except (BadZipFile, LookupError, ValueError, ParseError):
            raise self._content.unreadable("Excel") from None

    @cached_property
    def _reader(self) -> _SheetReader:
        file = BytesIO(self._content.read())
        if not is_zipfile(file):
            return _in_xls(file)
        archive = ZipFile(file)
        if "content.xml" in archive.namelist():
            return _in_ods(archive.open("content.xml"))
        if "xl/workbook.bin" in archive.namelist():
            return _in_xlsb(archive)
        return _in_xlsx(archive) if "xl/workbook.xml" in archive.namelist() else lambda sheet: Marks()


def _is_percentage(number_format: str) -> bool:
    """A sign in quotes is only a label, and does not multiply the number."""
    return "%" in _LITERAL.sub("", number_format)


def _percent_styles(codes: Mapping[str, str], format_of_each_style: Iterable[str]) -> set[int]:
    formats = _BUILT_IN_PERCENTAGES - codes.keys() | {key for key, code in codes.items() if _is_percentage(code)}
    return {style for style, key in enumerate(format_of_each_style) if key in formats}


def _linked_parts(archive: ZipFile, book: str) -> dict[str | None, str]:
    """The path of each part, by the id of the link to it."""
    links = {each.get("Id"): each.attrib["Target"] for each in fromstring(archive.read(f"xl/_rels/{book}.rels"))}
    return {link: target[1:] if target.startswith("/") else f"xl/{target}" for link, target in links.items()}


def _in_xlsb(archive: ZipFile) -> _SheetReader:
    styles = archive.read("xl/styles.bin") if "xl/styles.bin" in archive.namelist() else b""
    if not (percent_styles := _percent_styles(*number_formats(styles))):
        return lambda sheet: Marks()
    links, parts = sheet_links(archive.read("xl/workbook.bin")), _linked_parts(archive, "workbook.bin")

    def read(sheet: str) -> Marks:
        marks = Marks()
        for row, column, style in number_cells(archive.read(parts[links[sheet]])):
            if style in percent_styles:
                marks.percentages[column].append(row)
        return marks

    return read


def _in_xlsx(archive: ZipFile) -> _SheetReader:
    book, parts = fromstring(archive.read("xl/workbook.xml")), _linked_parts(archive, "workbook.xml")
    entries = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}
    styles = fromstring(archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else "<none/>")
    codes = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    used = (each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/*"))
    percent_styles = set(map(str, _percent_styles(codes, used)))
    to_be_worked_out = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))

    def read(sheet: str) -> Marks:
        link = next(value for key, value in entries[sheet].items() if key.endswith("}id"))
        cells = archive.read(parts[link])
        if not percent_styles and not _FORMULA_END.search(cells):
            return Marks()
        return _marked_cells(cells, percent_styles, to_be_worked_out)

    return read


def _marked_cells(cells: bytes, percent_styles: set[str], to_be_worked_out: bool) -> Marks:
    marks, saved, results = Marks(), Marks().unsaved, set()
    row = -1
    for _, element in iterparse(BytesIO(cells)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        formula, value = (element.tag.removesuffix("row") + name for name in "fv")
        for cell in element:
            column = _column_number(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
            if cell.get("s", "0") in percent_styles and cell.get("t", "n") == "n":
                marks.percentages[column].append(row)
            if cell.find(formula) is not None:
                result = cell.findtext(value)
                if result or (result == "" and cell.get("t") == "str") or cell.get("t") == "inlineStr":
                    saved[column].append(row)
                    results.add(result)
                else:
                    marks.unsaved[column].append(row)
        element.clear()
    # Some programs write 0 for every formula, and ask for all to be worked out on opening.
    if to_be_worked_out and results == {"0"}:
        for column, rows in saved.items():
            marks.unsaved[column] += rows
    return marks


@cache
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0) - 1


def _in_ods(document: IO[bytes]) -> _SheetReader:
    table, office = _OPEN_DOCUMENT % "table", _OPEN_DOCUMENT % "office"
    sheets, marks, row = dict[str | None, Marks](), Marks(), 0
    for _, element in iterparse(document):
        if element.tag == f"{table}table":
            sheets.setdefault(element.get(f"{table}name"), marks)
            marks, row = Marks(), 0
        elif element.tag == f"{table}table-row":
            rows, column = range(row, row := row + int(element.get(f"{table}number-rows-repeated", 1))), 0
            for cell in element:
                columns = range(column, column := column + int(cell.get(f"{table}number-columns-repeated", 1)))
                kind = cell.get(f"{office}value-type")
                if kind == "percentage" or (not kind and not len(cell) and cell.get(f"{table}formula")):
                    for each in columns:
                        (marks.percentages if kind else marks.unsaved)[each] += rows
            element.clear()
    return lambda sheet: sheets.get(sheet, Marks())


def _in_xls(file: BytesIO) -> _SheetReader:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=file.getvalue(), formatting_info=True, on_demand=True, logfile=StringIO()
        )
    except xlrd.XLRDError as error:
        raise ValueError from error
    codes = (getattr(book.format_map.get(style.format_key), "format_str", None) or "" for style in book.xf_list)
    if not (percent_styles := {number for number, code in enumerate(codes) if _is_percentage(code)}):
        return lambda sheet: Marks()

    def read(sheet: str) -> Marks:
        marks = Marks()
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
            for column, cell in enumerate(cells):
                if cell.xf_index in percent_styles and cell.ctype == xlrd.XL_CELL_NUMBER:
                    marks.percentages[column].append(row)
        book.unload_sheet(sheet)
        return marks

    return read
