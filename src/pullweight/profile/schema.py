"""The keys of a profile. Every value that names a column can also be an expression."""

from collections.abc import Collection, Iterable
from sys import float_info
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, structs

from pullweight.core.limits import MAX_COHORT_COLUMNS, MAX_STATS
from pullweight.core.names import suggestion
from pullweight.profile.expression import Formula
from pullweight.profile.layout import MAX_JOINS, Join, Long, Place, Wide
from pullweight.profile.leagues import Leagues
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


Directions = dict[str, Literal["higher", "lower"]]


class OwnStats(Struct, frozen=True):
    """The keys that any method's section may have. They change the stats for that method alone."""

    stats: dict[str, str] = {}
    without: tuple[str, ...] = ()
    directions: Directions = {}
    min_stats: Annotated[int, Meta(ge=1)] | None = None


class Profile(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read one game's box scores. Its attributes are the keys of a profile's TOML file.

    Wherever one is taken, so is a built-in name, the path of such a file, or a mapping with its keys.

    Examples
    --------
    >>> import pullweight as pw
    >>> profile = pw.read(pw.simulate.league(games=6).rows).profile
    >>> profile.columns.cohort, profile.stats["cs_per_minute"]
    (('role', 'champion'), 'cs / minutes')
    """

    columns: Columns
    stats: Annotated[dict[str, str], Meta(max_length=MAX_STATS)] = {}
    """Results alone can be rated, but not scored."""
    title: str | None = None
    method: str | None = None
    """The one to use when none is asked for."""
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
    directions: Directions = {}
    """Which way each stat is better."""
    leagues: Leagues = {}
    """The tier of each league, as a prior for the rating."""
    rows: Place = Place()
    long: Long | None = None
    wide: Wide | None = None
    joins: Annotated[dict[str, Join], Meta(max_length=MAX_JOINS)] = {}
    show: Show = Show()
    sections: dict[str, dict[str, Any]] = {}
    """The TOML tables that are named after a method. Each method checks its own."""

    def __post_init__(self) -> None:
        if self.stats_needed > len(self.stats):
            raise ValueError(f"min_stats is {self.min_stats}, but there are only {len(self.stats)} stats")
        every_stat = self.every_stat
        if len(every_stat) > MAX_STATS:
            raise ValueError(f"there are more stats than the limit of {MAX_STATS}")
        _check_named("[directions]", self.directions, every_stat)
        for method in self.sections:
            self._check_own_stats(method, every_stat)
        for name, (low, high) in self.limits.items():
            if low > high:
                raise ValueError(f"limits.{name} must be the lowest value and then the highest")

    def _check_own_stats(self, method: str, every_stat: dict[str, str]) -> None:
        own, stats = self.own_stats(method), self._stats_of(method)
        for name, formula in own.stats.items():
            if every_stat[name] != formula:
                raise ValueError(f"the stat {name[:200]!r} has two formulas. Give that of [{method}.stats] a new name")
        _check_named(f"{method}.without", own.without, self.stats)
        _check_named(f"{method}.directions", own.directions, stats)
        if (own.min_stats or 0) > len(stats):
            raise ValueError(f"{method}.min_stats is {own.min_stats}, but there are only {len(stats)} stats")

    def own_stats(self, method: str) -> OwnStats:
        return convert(self.sections.get(method, {}), OwnStats)

    def _stats_of(self, method: str) -> dict[str, str]:
        own = self.own_stats(method)
        return {name: formula for name, formula in self.stats.items() if name not in own.without} | own.stats

    @property
    def every_stat(self) -> dict[str, str]:
        """Those that a table holds: `stats`, and then the methods' own."""
        every = dict(self.stats)
        for method in self.sections:
            every |= {name: formula for name, formula in self.own_stats(method).stats.items() if name not in every}
        return every

    def for_method(self, method: str) -> "Profile":
        """As one method sees it: with its own stats and directions, and no other method's section."""
        if not self.sections:
            return self
        own, stats = self.own_stats(method), self._stats_of(method)
        rest = {key: value for key, value in self.sections.get(method, {}).items() if key not in own.__struct_fields__}
        unread = self.every_stat.keys() - stats.keys() if self.columns.games else ()
        return structs.replace(
            self,
            stats=stats,
            min_stats=own.min_stats or (min(self.min_stats or 0, len(stats)) or None),
            directions={name: way for name, way in (self.directions | own.directions).items() if name in stats},
            limits={name: bounds for name, bounds in self.limits.items() if name not in unread},
            sections={method: rest} if rest else {},
        )

    @property
    def cohort(self) -> tuple[str, ...]:
        """The cohort columns, widest first."""
        cohort = self.columns.cohort
        return (cohort,) if isinstance(cohort, str) else cohort

    @property
    def has_layout(self) -> bool:
        """Whether its input is anything but one table with a row for each player."""
        return bool(self.long or self.wide or self.joins or self.rows.files or self.rows.list)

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


def _check_named(where: str, names: Iterable[str], stats: Collection[str]) -> None:
    for name in names:
        if name not in stats:
            raise ValueError(f"{where} names {name[:200]!r}, which is not in [stats].{suggestion(name[:200], stats)}")
