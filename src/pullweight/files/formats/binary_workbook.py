"""The number formats of a binary workbook (.xlsb), which no well-kept library gives."""

from collections.abc import Iterator

_ROW, _FORMAT, _STYLE, _SHEET, _CELL_STYLES_START, _CELL_STYLES_END = 0, 44, 47, 156, 617, 618
# A short number, a long one, and a formula that gave one.
_NUMBER_CELLS = (2, 5, 9)


def sheet_links(workbook: bytes) -> dict[str, str]:
    """Each sheet's name, with the id of the link to its cells."""
    links = {}
    for kind, record in _records(workbook):
        if kind == _SHEET:
            link = _text(record[8:])
            links[_text(record[12 + 2 * len(link) :])] = link
    return links


def number_formats(styles: bytes) -> tuple[dict[str, str], list[str]]:
    """The workbook's own formats by id, and the format id of each cell style."""
    codes, used = {}, list[str]()
    for kind, record in _records(styles):
        if kind == _FORMAT:
            codes[str(_integer(record[:2]))] = _text(record[2:])
        elif kind == _STYLE:
            used.append(str(_integer(record[2:4])))
        elif kind == _CELL_STYLES_START:
            # Those so far were the named styles.
            used = []
        elif kind == _CELL_STYLES_END:
            break
    return codes, used


def number_cells(sheet: bytes) -> Iterator[tuple[int, int, int]]:
    """The row, column and style of each cell that holds a number."""
    row = 0
    for kind, record in _records(sheet):
        if kind == _ROW:
            row = _integer(record[:4])
        elif kind in _NUMBER_CELLS:
            yield row, _integer(record[:4]), _integer(record[4:7])


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _packed_integer(part, at)
        size, at = _packed_integer(part, at)
        yield kind, part[at : (at := at + size)]


def _packed_integer(part: bytes, start: int) -> tuple[int, int]:
    """Its value and its end. Each byte holds seven bits, and the eighth says that more follow."""
    value = 0
    for place in range(4):
        value |= (part[start + place] & 127) << 7 * place
        if part[start + place] < 128:
            break
    return value, start + place + 1


def _integer(field: bytes) -> int:
    return int.from_bytes(field, "little")


def _text(field: bytes) -> str:
    return field[4 : 4 + 2 * _integer(field[:4])].decode("utf-16-le", "replace")
