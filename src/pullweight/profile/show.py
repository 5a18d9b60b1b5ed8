"""The `[show]` section of a profile: what pages, cards and `score --show` display. It changes no score."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from pullweight.core.limits import MAX_STATS

ALL = "all"
"""For `score --show`: every plain stat."""
WIN_RATE = "win_rate"
"""A plain stat that every profile has."""

_Words = Annotated[str, Meta(min_length=1, max_length=300)]


class Ratio(Struct, frozen=True, forbid_unknown_fields=True):
    """Over several games, one sum divided by another."""

    value: str
    per: str


class Nouns(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The game's own words, in the singular and in lower case."""

    game: _Words | None = None
    team: _Words | None = None
    pick: _Words | None = None


class PlainStat(NamedTuple):
    """A figure that fans read as it stands. Each formula is a column or an expression."""

    name: str
    formulas: tuple[str, ...]
    """Several are shown together, as in 3/1/7."""
    per: str | None = None
    """What their sums are divided by, if not by the games."""

    @property
    def columns(self) -> list[str]:
        """What each figure is called in a table."""
        if len(self.formulas) == 1:
            return [self.name]
        return [each if each.isidentifier() else f"{self.name}_{n}" for n, each in enumerate(self.formulas, 1)]


class Show(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Labels, meanings and formats go by name, for the stats here and for those that are scored."""

    stats: Annotated[
        dict[str, str | Annotated[tuple[str, ...], Meta(min_length=1, max_length=6)] | Ratio],
        Meta(max_length=MAX_STATS),
    ] = {}
    final_score: str | None = None
    """The points, goals or kills of the row's team."""
    length: str | None = None
    """The game's, in minutes."""
    shares: tuple[str, ...] = ()
    """Stats from 0 to 1, to be shown as percentages."""
    percentages: tuple[str, ...] = ()
    """Stats that run from 0 to 100 already."""
    labels: dict[str, _Words] = {}
    meanings: dict[str, _Words] = {}
    nouns: Nouns = Nouns()

    @property
    def formulas(self) -> list[str]:
        given = [
            self.final_score,
            self.length,
            *(each for stat in self.plain_stats for each in (*stat.formulas, stat.per)),
        ]
        return list(filter(None, given))

    @property
    def plain_stats(self) -> list[PlainStat]:
        return [
            PlainStat(name, (given.value,), given.per)
            if isinstance(given, Ratio)
            else PlainStat(name, (given,) if isinstance(given, str) else given)
            for name, given in self.stats.items()
        ]
