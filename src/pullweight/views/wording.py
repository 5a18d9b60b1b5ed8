"""The words and figures that the terminal, pages and pictures share."""

import re
from collections.abc import Mapping
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from pullweight.core.arrays import Floats
from pullweight.core.names import counted, plural
from pullweight.methods import METHODS, Method, method_class
from pullweight.model.careers import PLAIN
from pullweight.model.time_spans import TimeSpan
from pullweight.model.totals import UNSCORED
from pullweight.profile import Profile
from pullweight.profile.show import WIN_RATE, PlainStat
from pullweight.views.text import shown

NOTHING = "\N{EN DASH}"
ADJUSTED = "Adjusted"
"""The label of the estimate that allows for luck. A method's title always labels the plain score."""

_CAPITALS = {"cc", "cs", "kd", "kda", "xp", "adr", "ekia", "mvp"}
_PLUS_ZERO = re.compile(r"\+(?=0(?:\.0*)?%?$)", re.MULTILINE)
_MANY_FIGURES = 200
_SHORT_SESSION = timedelta(days=2)


@lru_cache(maxsize=4096)
def titled(name: str) -> str:
    """`cs_per_minute` as `CS per minute`."""
    text = " ".join(word.upper() if word in _CAPITALS else word for word in shown(name).split("_"))
    return text[:1].upper() + text[1:]


def places_for(values: ArrayLike) -> Any:
    """The decimals that give each number about three digits."""
    size = np.abs(np.asarray(values, np.float64))
    return 3 - (size >= 1).astype(np.intp) - (size >= 10) - (size >= 100)


def figures(values: ArrayLike, decimals: ArrayLike | None = None, *, signed: bool = False, unit: str = "") -> list[str]:
    """Numbers with a true minus sign, and a dash for each that is unknown. By default whole ones have no decimals."""
    numbers = np.asarray(values, np.float64)
    if not numbers.size:
        return []
    if decimals is None:
        decimals = np.where(numbers == numbers.round(), 0, places_for(numbers))
    places = np.full(numbers.shape, decimals, np.intp)
    if len(numbers) < _MANY_FIGURES:
        return _formatted(numbers, places, signed, unit)
    # A site has millions of figures, and few different ones. Those between the same two half steps read the same.
    halves = 2 * numbers * 10.0**places
    _, first, same = np.unique(
        16 * (np.floor(halves) + np.ceil(halves)) + places, return_index=True, return_inverse=True
    )
    texts: list[str] = np.array(_formatted(numbers[first], places[first], signed, unit), object)[same].tolist()
    return texts


def _formatted(numbers: Floats, places: NDArray[np.intp], signed: bool, unit: str) -> list[str]:
    text = "\n".join(_forms(signed, unit)[places].tolist()).format(*numbers.tolist())
    text = text.replace(f"{'+' * signed}nan{unit}", NOTHING).replace("-", "\N{MINUS SIGN}")
    return (_PLUS_ZERO.sub("", text) if signed else text).split("\n")


@cache
def _forms(signed: bool, unit: str) -> NDArray[np.object_]:
    return np.array([f"{{:{'+' * signed}z,.{places}f}}{unit}" for places in range(9)], object)


def figure(value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    return figures([value], decimals, signed=signed)[0]  # type: ignore[arg-type]


def percents(shares: ArrayLike, decimals: int = 0) -> list[str]:
    return figures(100 * np.asarray(shares, np.float64), decimals, unit="%")


def score_texts(scores: ArrayLike, method: Method | type[Method]) -> list[str]:
    """Scores, with their signs where 0 is the average."""
    return figures(scores, method.decimals, signed=not method.neutral)


def score_text(score: float | None, method: Method | type[Method]) -> str:
    return score_texts([score], method)[0]  # type: ignore[arg-type]


def points_texts(points: ArrayLike, method: Method | type[Method]) -> list[str]:
    """Parts of a score."""
    return figures(points, method.decimals or 1, signed=not method.neutral)


def weight_texts(weights: ArrayLike, method: Method | type[Method]) -> list[str]:
    values = np.asarray(weights, np.float64)
    return percents(values, 1) if method.weights_are_shares else figures(values, np.where(np.abs(values) < 10, 2, 0))


def games_texts(records: pl.DataFrame) -> list[str]:
    """The games that were scored, as `11 of 17` where some were not."""
    games, unscored = records["games"].to_numpy(), records[UNSCORED].to_numpy()
    both = zip(figures(games, 0), figures(games + unscored, 0), strict=True)
    return [scored if scored == played else f"{scored} of {played}" for scored, played in both]


def standing_label(method: Method | type[Method]) -> str:
    return titled(method.standing_name) if len(method.standing_name) > 1 else method.standing_name


def tones(scores: ArrayLike, method: Method, average: float) -> list[str]:
    """For each score, the colour of its band if the method has any, else `up` or `down`. Empty if it is unknown."""
    values = np.asarray(scores, np.float64)
    starts, names = zip(*method.bands, strict=True) if method.bands else ((0, average), ("down", "up"))
    band = np.searchsorted(starts[1:], values.round(method.decimals) if method.bands else values, "right")
    found: list[str] = np.where(np.isnan(values), "", np.array(names)[band]).tolist()
    return found


def clock(minutes: float | None) -> str:
    """A game's length, as `34:12`."""
    return "" if minutes is None else "{}:{:02}".format(*divmod(round(60 * minutes), 60))


def ordinal(place: float | None) -> str:
    if place is None:
        return ""
    whole = round(place)
    return f"{whole}{'th' if 11 <= whole % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(whole % 10, 'th')}"


def result_text(outcome: float | None, ours: float | None, theirs: float | None, place: float | None = None) -> str:
    """The place or else `W`, `L` or `D`, and the final score if it is known."""
    if place is not None:
        return ordinal(place)
    letter = "" if outcome is None else "W" if outcome > 0.5 else "L" if outcome < 0.5 else "D"
    return letter if ours is None or theirs is None else f"{letter} {ours:g}\N{EN DASH}{theirs:g}".lstrip()


def credits() -> str:
    """Who made the methods."""
    made: dict[str, list[str]] = {}
    for method in map(method_class, METHODS):
        if method.author:
            made.setdefault(method.author, []).append(method.in_sentence())
    clauses = (f"{' and '.join(names)} {'are' if names[1:] else 'is'} by {author}" for author, names in made.items())
    return ", and ".join(clauses) + "."


class Wording:
    """How one profile's stats and nouns are written."""

    def __init__(self, profile: Profile) -> None:
        self._show, self._totals = profile.show, bool(profile.columns.games)
        column = (profile.columns.games or "").lower()
        self.game = self._show.nouns.game or {"battles": "battle", "matches": "match"}.get(column, "game")
        self.games = plural(self.game)
        self.win_rate, self.won = ("Rivals beaten", "Beaten") if profile.columns.place else ("Win rate", "Won")
        self._in_minutes = (profile.columns.duration or "").lower().startswith("min")
        self.team = self._show.nouns.team or "team"

    def label(self, stat: str) -> str:
        return shown(self._show.labels.get(stat)) or titled(stat)

    def meaning(self, stat: str) -> str:
        return shown(self._show.meanings.get(stat))

    def scale(self, stat: str) -> tuple[float, str]:
        """What a stat's values are multiplied by to be shown, and their unit."""
        if stat == WIN_RATE or stat in self._show.shares:
            return 100, "%"
        return 1, "%" if stat in self._show.percentages else ""

    def worth_texts(self, stat: str, worths: Floats) -> list[str]:
        """The points for one more of a stat or, where that is tiny or huge, for a round amount: `+0.8 per 100`."""
        if stat == "team_result":
            return [f"{text} for a win" for text in figures(worths, 2, signed=True)]
        factor, unit = self.scale(stat)
        size = np.abs(np.nan_to_num(worths)).max(initial=0) / factor
        step = 1.0 if not size or 0.1 <= size < 30 else 10 ** np.ceil(-np.log10(size) - 0.5)
        per = "each" if step == 1 and not unit else f"per {step:,g}{unit}"
        if stat == "playing_time" and self._in_minutes:
            per = "a minute" if step == 1 else f"{per} minutes"
        return [f"{text} {per}" for text in figures(worths * step / factor, 2, signed=True)]

    def beside_typical(self, stat: str, values: Floats, typical: Floats) -> tuple[list[str], list[str]]:
        """A scored stat's values and typical values. Each pair has the same decimals, unless the value is whole."""
        factor, unit = self.scale(stat)
        values, typical = factor * values, factor * typical
        places = 1 if unit else places_for(np.fmax(np.abs(values), np.abs(typical)))
        whole = (values == values.round()) & (not unit)
        return figures(values, np.where(whole, 0, places), unit=unit), figures(typical, places, unit=unit)

    def stat_lines(self, stats: pl.DataFrame) -> tuple[list[str], list[str]]:
        """The same for the rows of an explanation's `stats`."""
        values, typical = (stats[name].to_numpy()[:, None] for name in ("value", "typical"))
        pairs = list(map(self.beside_typical, stats["stat"], values, typical))
        return [value for (value,), _ in pairs], [usual for _, (usual,) in pairs]

    def plain(self, stat: PlainStat, records: pl.DataFrame, *, single: bool = False) -> list[str]:
        """A plain stat in some rows of `records`: those of `single` games, or means."""
        factor, unit = self.scale(stat.name)
        parts = []
        for name in stat.columns:
            values = factor * records.get_column(PLAIN + name).to_numpy()
            alone = not unit and len(stat.columns) == 1
            places = np.where(np.abs(values) >= 1_000 if unit else np.abs(values) >= 100, 0, 1)
            # One decimal would show a defender's three goals a season as 0.1, and one as 0.0.
            fine = np.abs(values) < (10 if self._totals or stat.per else 0.5)
            places = np.where(alone & fine, 2, places)
            parts.append(figures(values, (0 if unit else None) if single else places, unit=unit))
        return ["/".join(each) if set(each) != {NOTHING} else NOTHING for each in zip(*parts, strict=True)]

    def win_rates(self, shares: ArrayLike) -> list[str]:
        """Careers of thousands of games differ by tenths of a point."""
        return percents(shares, int(self._totals))

    def scored_games(self, summary: Mapping[str, Any]) -> str:
        """`11,304 of 17,376 battles` or, if all were scored, `12 games`. Of totals that is said too."""
        games, unscored = summary["games"], summary[UNSCORED]
        if unscored:
            return f"{games:,.0f} of {counted(games + unscored, self.game)} scored"
        return counted(games, self.game) + (", all scored" if self._totals else "")

    def period(self, span: TimeSpan) -> str:
        """What every page and card says of the time that it covers."""
        kind, first, last = span
        if kind == "session" and first and last:
            if (length := last - first) < _SHORT_SESSION:
                return f"Session from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"
            return f"Session of {counted(round(length / timedelta(days=1)), 'day')}, {shown(first)} to {shown(last)}"
        if kind != "games":
            return titled(kind) + (f" up to {shown(last)}" if last else "")
        return " to ".join(dict.fromkeys(map(shown, (first, last)))) or f"All {self.games} in the data"

    def terms(self, method: Method, terms: Mapping[str, float]) -> str:
        """The figures that apply to all the stats of a line, as a sentence."""
        labelled = {self._show.labels.get(f"{method.name}.{name}") or titled(name): terms[name] for name in terms}
        return method.describe_terms(labelled) if terms else ""
