"""The keys of a profile. Every value that names a column can also be an expression."""

from sys import float_info
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pullweight.core.limits import MAX_COHORT_COLUMNS, MAX_STATS
from pullweight.profile.expression import Formula
from pullweight.profile.layout import MAX_JOINS, Join, Place, Wide
from pullweight.profile.show import Show

_Limit = Annotated[float, Meta(ge=-float_info.max, le=float_info.max)]


class Columns(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which input columns say who played, when, with whom and with what result."""

    player: str
    outcome: str | None = None
    name: str | None = None
    game: str | None = None
    team: str | None = None
    team_name: str | None = None
    side: str | None = None
    date: str | None = None
    cohort: str | Annotated[tuple[str, ...], Meta(max_length=MAX_COHORT_COLUMNS)] = ()
    games: str | None = None
    role: str | None = None
    league: str | None = None
    series: str | None = None
    duration: str | None = None
    period: str | None = None
    pick: str | None = None
    game_number: str | None = None
    series_games: str | None = None
    home_league: str | None = None
    """The league that the team belongs to, where `league` is the competition that the game was played in."""
    place: str | None = None
    """In place of `outcome`: the finishing position among any number of teams or players, 1 best."""
    entrants: str | None = None
    """How many teams or players started, where the input does not have them all."""

    def __post_init__(self) -> None:
        if self.outcome and self.place:
            raise ValueError("set `outcome` (win, draw or loss) or `place` (1 is best), not both")
        if not (self.outcome or self.place):
            raise ValueError("It needs the key `outcome` (win, draw or loss), or `place` (1 is best)")
        if self.place and (self.games or not (self.game or self.entrants)):
            raise ValueError("`place` needs a row for each game, and `game` or `entrants` to tell how many took part")
        if self.entrants and not self.place:
            raise ValueError("`entrants` goes with `place`")
        if self.game and self.games:
            raise ValueError("set `game` (a row is one game) or `games` (a row is a total), not both")


class Profile(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read one game's box scores."""

    columns: Columns
    stats: Annotated[dict[str, str], Meta(max_length=MAX_STATS)] = {}
    """Results alone can be rated, but not scored."""
    title: str | None = None
    keep: str | None = None
    min_rows: Annotated[int, Meta(ge=2, le=10**9)] = 30
    min_stats: Annotated[int, Meta(ge=1)] | None = None
    partners: tuple[tuple[str, str], ...] = ()
    optional: tuple[str, ...] = ()
    """Input columns that may be absent."""
    lenient: tuple[str, ...] = ()
    """Input columns in which a few cells that cannot be read count as missing."""
    corrections: str | None = None
    """A condition. Rows that meet it replace other rows of the same player and game."""
    conflicts: Literal["refuse", "leave out"] = "refuse"
    limits: dict[str, tuple[_Limit, _Limit]] = {}
    """The lowest and highest possible value of an input column or, in totals, of a stat for each game."""
    directions: dict[str, Literal["higher", "lower"]] = {}
    """Which way each stat is better."""
    rows: Place = Place()
    wide: Wide | None = None
    joins: Annotated[dict[str, Join], Meta(max_length=MAX_JOINS)] = {}
    show: Show = Show()
    sections: dict[str, dict[str, Any]] = {}
    """The TOML tables that are named after a method. Each method checks its own."""

    def __post_init__(self) -> None:
        if self.stats_needed > len(self.stats):
            raise ValueError(f"min_stats is {self.min_stats}, but there are only {len(self.stats)} stats")
        for name in sorted(self.directions.keys() - self.stats.keys()):
            raise ValueError(f"[directions] names {name[:200]!r}, which is not in [stats]")
        for name, (low, high) in self.limits.items():
            if low > high:
                raise ValueError(f"limits.{name} must be the lowest value and then the highest")

    @property
    def cohort(self) -> tuple[str, ...]:
        """The cohort columns, widest first."""
        cohort = self.columns.cohort
        return (cohort,) if isinstance(cohort, str) else cohort

    @property
    def has_layout(self) -> bool:
        """Whether its input is anything but one table with a row for each player."""
        return bool(self.wide or self.joins or self.rows.files or self.rows.list)

    @property
    def stats_needed(self) -> int:
        """How many stats a row must have to get a score."""
        return self.min_stats or (len(self.stats) + 1) // 2

    def section_formulas(self) -> dict[str, Formula]:
        """The columns that the table works out for methods: a section's `split` as text, and its `terms` as numbers."""
        formulas = {}
        for method, section in self.sections.items():
            if isinstance(split := section.get("split"), str):
                formulas[f"{method}.split"] = Formula(split, "text")
            if isinstance(terms := section.get("terms"), dict):
                formulas |= {f"{method}.terms.{name}": Formula(str(text), "number") for name, text in terms.items()}
        return formulas
