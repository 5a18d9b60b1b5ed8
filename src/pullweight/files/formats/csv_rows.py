"""Where the rows and cells of delimited text begin and end.

Polars is quick, but when it reads only some columns it does not notice a row with a cell too many, and a stray quote
makes it lose rows. So its result counts only for text that passes `is_regular`, or that `regularised` has written.
"""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pullweight.core.errors import InputError

Bits = NDArray[np.uint64]

# Small enough to stay in the processor's cache.
_BLOCK_BYTES = 1 << 19
_END = "\0end\0"
_NOTE = re.compile(r"#|\S+\s+\S|[-=_*]+$").match
_FOOTER = re.compile(r"(?i)(grand )?(totals?|sum|average|source|notes?|exported|generated)\b").match


def row_end(separator: str, window: bytes) -> int | None:
    """The offset just past some line break that is not within quotes, in a window from the middle of a file."""
    start = 0
    if b'"' in window:
        edge = re.escape(separator.encode()) + rb"\r\n"
        # An odd run of quotes opens a cell if text follows it, and closes one if text comes before it.
        opening = rb'(?<=[%b]")(?:"")*[^%b"]' % (edge, edge)
        closing = rb'(?<=[^%b" ]")(?:"")*[%b]' % (edge, edge)
        padded = rb'(?<=[^%b"] ")(?:"")*[%b]' % (edge, edge)
        if known := re.search(rb'"(?:(%b)|%b|%b)' % (opening, closing, padded), window):
            start = known.start() if known[1] else known.end() - 1
    # Quotes count only at the start of a cell.
    rest_of_row = rb'(?:(?:(?<=[%b\n]) *"(?:[^"]++|"")*+")|[^\n])*+\n' % re.escape(separator.encode())
    row = re.compile(rest_of_row).match(window, start)
    return row.end() if row else None


def is_regular(text: bytes, separator: str, rows: int, width: int) -> bool:
    """Whether the text has as many cells as that many rows should, and quotes only around whole cells."""
    data = np.frombuffer(text, np.uint8)
    blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    if b'"' not in text:
        return sum(int(np.count_nonzero(block == ord(separator))) for block in blocks) == rows * (width - 1)
    count, in_quotes, at_edge = 0, False, True
    for block in blocks:
        separators, quotes, breaks = (_positions(block, character) for character in separator + '"\n')
        quoted = ~_between(quotes) if in_quotes else _between(quotes)
        edges = separators | quotes | breaks
        after_edge = edges << 1
        after_edge[1:] |= edges[:-1] >> 63
        after_edge[0] |= at_edge
        if (quotes & quoted & ~after_edge).any():
            return False
        count += int(np.bitwise_count(separators & ~quoted).sum())
        in_quotes, at_edge = bool(quoted[-1] >> 63), bool(edges[-1] >> 63)
    return not in_quotes and count == rows * (width - 1)


def _positions(block: NDArray[np.uint8], character: str) -> Bits:
    """A bit for each byte, set where the character is."""
    bits = np.packbits(block == ord(character), bitorder="little")
    return (np.append(bits, np.zeros(-len(bits) % 8, np.uint8)) if len(bits) % 8 else bits).view("<u8")


def _between(quotes: Bits) -> Bits:
    """Set from each opening quote up to its closing one: a running XOR, within words and then across them."""
    quoted = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        quoted ^= quoted << shift
    quoted[1:] ^= -np.bitwise_xor.accumulate(quoted >> 63)[:-1]
    return quoted


def regularised(text: str, separator: str, width: int, place: Callable[[int], str], *, ragged: bool) -> bytes:
    """The same rows with `width` cells each. `place` names a row, given its index; `ragged` rows may end early."""
    rows = _rows(text, separator, place)
    result = StringIO()
    writer = csv.writer(result, delimiter=separator)
    for index, row in enumerate(rows):
        filled = len(row) - row.count("")
        if filled and len(row) != width and _NOTE(row[0]) and (filled == 1 or row[0].startswith("#")):
            row = []
        elif any(row[width:]):
            raise InputError(
                f"{place(index)} has {len(row)} cells, but the header has {width}. "
                f"Put quotes around any value that holds a {separator!r}."
            )
        elif filled and len(row) < width and not ragged and not _FOOTER(row[0]):
            fault = f"{place(index)} has only {len(row)} of the header's {width} cells"
            if any(map(any, rows)):
                raise InputError(f"{fault}. Add the missing cells, or remove the row.")
            raise InputError(f"{fault}: the file is cut off. Download it again, or remove that row.")
        writer.writerow(row[:width] + [""] * (width - len(row)))
    return result.getvalue().encode()


def _rows(text: str, separator: str, place: Callable[[int], str]) -> Iterator[list[str]]:
    # The reader forgives a quote that never closes, but then this last line ends up inside a cell.
    lines = chain(StringIO(text, newline=""), [_END])
    count = 0
    with suppress(csv.Error):
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                break
            yield list(map(str.rstrip, row))
            count += 1
    raise InputError(
        f"{place(count)} opens a quote that never closes, or has a cell over 128 KB. The file may be cut off."
    )
