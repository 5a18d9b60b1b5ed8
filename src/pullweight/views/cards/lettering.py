"""How wide text is, and which font has it. A viewer may use any font like Arial, so widths are generous guesses."""

import re
import unicodedata
from itertools import accumulate

FONTS = "'Liberation Sans', Arial, Helvetica, sans-serif"

_ASCII_WIDTHS = {
    **dict.fromkeys(map(chr, range(32, 127)), 0.57),
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZ&w", 0.73),
    **dict.fromkeys("mMW%@", 0.96),
    **dict.fromkeys("ftrI()[]-/\\!`", 0.34),
    **dict.fromkeys("ijl .,:;'|\N{MIDDLE DOT}", 0.28),
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", 0.58),
}
_BOLD = 1.07
# The renderer sets a whole text in any one font that has its rarest letter, and DejaVu is this much wider.
_OTHER_FONT = 1.2
_IN_EVERY_FONT = re.compile("[ -\u017f\u0370-\u04ff\u2013\u2026\u2212]*")
# Left to itself, it takes the first font that it finds, which is often one with serifs.
_EAST_ASIAN_FONTS = {
    "[\u1100-\u11ff\u3130-\u318f\uac00-\ud7af]": "'Noto Sans CJK KR', 'Malgun Gothic', 'Apple SD Gothic Neo'",
    "[\u3040-\u30ff]": "'Noto Sans CJK JP', 'Yu Gothic', 'Hiragino Sans'",
    "[\u2e80-\u9fff\uff00-\uffef]": "'Noto Sans CJK SC', 'Microsoft YaHei', 'PingFang SC'",
}
_MOST_LETTERS = 300


def is_plain(text: str) -> bool:
    return bool(_IN_EVERY_FONT.fullmatch(text))


def fonts_for(text: str) -> str | None:
    """The fonts to try first, if the usual ones will not do."""
    return next((f"{fonts}, {FONTS}" for letters, fonts in _EAST_ASIAN_FONTS.items() if re.search(letters, text)), None)


def _em_width(letter: str) -> float:
    if known := _ASCII_WIDTHS.get(unicodedata.normalize("NFD", letter)[0]):
        return known
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    return 0.95 if unicodedata.east_asian_width(letter) in "WF" or not letter.islower() else 0.66


def _widths(text: str, size: float, bold: bool) -> list[float]:
    scale = size * (_BOLD if bold else 1) * (1 if is_plain(text) else 1.05 if fonts_for(text) else _OTHER_FONT)
    return [scale * _em_width(letter) for letter in text]


def width_of(text: str, size: float, bold: bool = False) -> float:
    return sum(_widths(text[:_MOST_LETTERS], size, bold))


def cut_to(room: float, text: str, size: float, bold: bool = False) -> str:
    """As much of the text as fits, with an ellipsis if that is not all."""
    ends = list(accumulate(_widths(text[:_MOST_LETTERS], size, bold), initial=0.0))
    if ends[-1] <= room + 0.01 and len(text) <= _MOST_LETTERS:
        return text
    return text[: sum(end <= room - size for end in ends[1:])].rstrip() + "\N{HORIZONTAL ELLIPSIS}"


def wrapped(room: float, text: str, size: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
