"""What cards are made of, from the top down: a heading, tiles, tables and notes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from pullweight.views.cards.card import WIDTH, Card
from pullweight.views.cards.lettering import FONTS, cut_to, fonts_for, is_plain, width_of, wrapped
from pullweight.views.text import shown

BACKGROUND, STRIPE, INK, MUTED, GOLD = "#0e1422", "#172033", "#eef2f9", "#9aa8c0", "#ffd166"
UP, DOWN = "#62adff", "#ffa452"
LEFT, RIGHT = 28, WIDTH - 28
ROW = 28

_GAP, _LEAST_FOR_NAMES, _BAR_ROOM = 16, 190, 190
_TILES_IN_A_ROW, _MOST_LINES = 7, 3
Anchor = Literal["start", "middle", "end"]


def dotted(*parts: object) -> str:
    return " \N{MIDDLE DOT} ".join(dict.fromkeys(filter(None, map(shown, parts))))


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str] = ()
    notes: Sequence[str] | None = None
    """Makes it the column of names, which takes the room that is left. Each note is a second line."""
    tones: Sequence[str] | None = None
    """Makes it a column of scores."""
    bars: Sequence[float] | None = None
    """From -1 to 1."""
    colour: str = INK
    optional: bool = False
    """Whether it gives way to the names."""

    @property
    def width(self) -> float:
        if self.bars is not None:
            return _BAR_ROOM
        bold = self.tones is not None
        widest = max((width_of(cell, 14, bold) for cell in self.cells), default=0)
        return max(widest + 16 * bold, min(width_of(self.heading.upper(), 10), 110))


class Canvas:
    """All text passes through `text`, which makes it printable, fits it and escapes it."""

    def __init__(self, occasion: str) -> None:
        self.y = 38.0 if occasion else 18.0
        self._shapes: list[str] = []
        self._said: list[str] = []
        self.text(occasion.upper(), LEFT, self.y, 11, GOLD, bold=True)
        self.say(occasion)

    def say(self, *parts: str, between: str = ", ") -> None:
        """Add a line to the card's `text`."""
        if line := between.join(filter(None, map(shown, parts))):
            self._said.append(line)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        size: float = 14,
        colour: str = INK,
        *,
        bold: bool = False,
        anchor: Anchor = "start",
        room: float = RIGHT - LEFT,
        smallest: float | None = None,
    ) -> None:
        """On the baseline `y`. To fit, it shrinks as far as `smallest`, and is then cut."""
        if not (text := shown(text)):
            return
        if smallest:
            size = max(smallest, min(size, size * room / (width_of(text, size, bold) or 1)))
        text = cut_to(room, text, size, bold)
        style = f'font-size="{size:.1f}" fill="{colour}" text-anchor="{anchor}"' + ' font-weight="bold"' * bold
        style += f' font-family="{fonts}"' if (fonts := fonts_for(text)) else ""
        shape = f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'
        if not is_plain(text):
            # Some letters are far wider or taller than any guess. An inner picture shows only what is in its box.
            left = x - {"start": 0, "middle": room / 2, "end": room}[anchor]
            box = f"{left - 2:.1f}", f"{y - 1.1 * size:.1f}", f"{room + 4:.1f}", f"{1.5 * size:.1f}"
            place = 'x="{}" y="{}" width="{}" height="{}"'.format(*box)
            shape = f'<svg {place} viewBox="{" ".join(box)}">{shape}</svg>'
        self._shapes.append(shape)

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
        self._shapes.append(f'<rect {place} rx="{radius}" fill="{colour}"/>')

    def stripe(self, index: int, height: float) -> None:
        if index % 2 == 0:
            self.box(LEFT - 10, self.y, RIGHT - LEFT + 20, height, STRIPE, 4)

    def bar(self, axis: float, middle: float, length: float, colour: str | None = None) -> None:
        self.box(axis + min(length, 0), middle - 6, abs(length), 12, colour or (DOWN if length < 0 else UP), 2)

    def score(self, text: str, tone: str, left: float, middle: float, width: float, size: float) -> None:
        """On the colour of its band, if the method has bands."""
        colour = {"up": UP, "down": DOWN}.get(tone, MUTED)
        if tone.startswith("#"):
            self.box(left, middle - 0.75 * size, width, 1.5 * size, tone, size / 3)
            red, green, blue = bytes.fromhex(tone[1:])
            colour = BACKGROUND if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "#ffffff"
        self.text(text, left + width / 2, middle + 0.35 * size, size, colour, bold=True, anchor="middle", room=width)

    def heading(self, title: str, about: str = "", score: tuple[str, str, str] | None = None) -> None:
        """The `score` is a label, a figure and a tone."""
        room: float = RIGHT - LEFT
        if score:
            label, figure, tone = score
            width = max(width_of(figure, 36, bold=True) + 24 * tone.startswith("#"), width_of(label, 13))
            self.score(figure, tone, RIGHT - width, self.y + 26, width, 36)
            self.text(label, RIGHT - width / 2, self.y + 70, 13, MUTED, anchor="middle")
            room -= width + _GAP
        self.text(title, LEFT, self.y + 38, 30, bold=True, room=room, smallest=20)
        self.text(about, LEFT, self.y + 62, 14, MUTED, room=room)
        self.y += 70 if about or score else 44
        self.say(title, about, " ".join(score[:2]) if score else "")

    def note(self, text: str, colour: str = INK, size: float = 14) -> None:
        lines = wrapped(RIGHT - LEFT, shown(text), size)
        for line in [*lines[: _MOST_LINES - 1], *filter(None, [" ".join(lines[_MOST_LINES - 1 :])])]:
            self.y += 1.5 * size
            self.text(line, LEFT, self.y, size, colour)
        self.say(text)

    def tiles(self, figures: Sequence[tuple[str, str]], size: float = 19) -> None:
        """Labelled figures, side by side."""
        rows = -(-len(figures) // _TILES_IN_A_ROW)
        across = -(-len(figures) // (rows or 1))
        room = (RIGHT - LEFT) / max(across, 4)
        for index, (label, value) in enumerate(figures):
            x, y = LEFT + index % across * room, self.y + index // across * 50
            self.text(label.upper(), x, y + 30, 10, MUTED, room=room - 8, smallest=8)
            self.text(value, x, y + 32 + size, size, bold=True, room=room - 8, smallest=12)
        self.y += rows * 50 + (size - 17 if rows else 0)
        self.say(*map(" ".join, figures))

    def table(self, columns: Sequence[Column], sections: Iterable[tuple[str, range]] = ()) -> None:
        """One of the columns has `notes`. With `sections`, those runs of rows each have a title and the headings."""
        columns = list(columns)
        (names,) = (each for each in columns if each.notes is not None)

        def left_for_names() -> float:
            return RIGHT - LEFT - sum(each.width + _GAP for each in columns if each is not names)

        for spare in reversed([each for each in columns if each.optional]):
            if left_for_names() < _LEAST_FOR_NAMES:
                columns.remove(spare)
        widths = [left_for_names() if each is names else each.width for each in columns]
        lefts = [LEFT + sum(widths[:index]) + _GAP * index for index in range(len(columns))]
        placed = list(zip(columns, lefts, widths, strict=True))
        height = ROW + 12 * any(names.notes or ())
        for title, rows in list(sections) or [("", range(len(names.cells)))]:
            self.y += 44 if title else 36
            self._headings(placed, title)
            for row in rows:
                self.stripe(row - rows.start, height)
                for column, left, width in placed:
                    self._cell(column, row, left, width, self.y + height / 2)
                self.y += height
                figures = (f"{each.heading} {each.cells[row]}" for each in columns if each.cells and each is not names)
                self.say(names.cells[row], (names.notes or [""] * (row + 1))[row], *figures)

    def _headings(self, placed: Iterable[tuple[Column, float, float]], title: str) -> None:
        y = self.y - 9
        for column, left, width in placed:
            if column.notes is not None and title:
                self.text(title, left, y, 16, bold=True, room=width, smallest=12)
            else:
                anchor: Anchor = "start" if column.notes is not None else "end" if column.tones is None else "middle"
                x = left + {"start": 0, "middle": width / 2, "end": width}[anchor]
                self.text(column.heading.upper(), x, y, 10, MUTED, anchor=anchor, room=width, smallest=8)
        self.say(title)

    def _cell(self, column: Column, row: int, left: float, width: float, middle: float) -> None:
        if column.bars is not None:
            self.bar(left + width / 2, middle, column.bars[row] * width / 2)
        elif column.tones is not None:
            self.score(column.cells[row], column.tones[row], left, middle, width, 14)
        elif column.notes is None:
            self.text(column.cells[row], left + width, middle + 5, 14, column.colour, anchor="end")
        else:
            note = column.notes[row] if column.notes else ""
            y = middle + (-2 if note else 5)
            self.text(column.cells[row], left, y, 14, bold=bool(column.notes), room=width, smallest=12)
            self.text(note, left, y + 15, 11, MUTED, room=width)

    def finished(self, *notes: str) -> Card:
        """With these notes at the foot."""
        self.y += 8
        for note in filter(None, notes):
            self.note(note, MUTED, 11)
        height, text = round(self.y + 24), "\n".join(self._said)
        return Card(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
            f'role="img" font-family="{FONTS}"><desc>{escape(text)}</desc>'
            f'<rect width="{WIDTH}" height="{height}" fill="{BACKGROUND}"/>{"".join(self._shapes)}</svg>',
            text,
        )
