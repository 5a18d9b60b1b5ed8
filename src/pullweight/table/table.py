"""The table that `read` returns: held in memory if small, streamed in partitions if large."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple, Protocol, TypeVar

import polars as pl

from pullweight.core import progress
from pullweight.core.display import Displayed
from pullweight.core.errors import InputError
from pullweight.core.names import counted, find_column
from pullweight.profile import Profile
from pullweight.table.conditions import holders_of, passing
from pullweight.table.extremes import Limits
from pullweight.table.layout import input_column, stat_columns
from pullweight.table.partitions import Findings, Input, Partition, Rows, batches, in_threads, slices
from pullweight.table.selection import Moment, Selection, Where
from pullweight.table.slips import GAMES, SET_ASIDE, exceeds, spans_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Tally:
    """How many rows a pass over a table kept, and how many it left out, by reason."""

    kept: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    findings: Findings = field(default_factory=Findings, compare=False)

    @classmethod
    def of(cls, rows: Rows) -> "Tally":
        return cls(rows.frame.height, rows.left_out, rows.findings)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.kept + other.kept, self.left_out + other.left_out, self.findings + other.findings)

    def __str__(self) -> str:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.most_common())
        return counted(self.kept, "row") + (
            f", after leaving out {self.left_out.total():,}: {reasons}" if reasons else ""
        )


class Renaming(NamedTuple):
    """A value of a canonical column that is not as the input has it."""

    why: Literal["letter case", "namesakes"]
    column: str
    written: str
    now: str


class Assembler(Protocol):
    """Makes a table again from its input."""

    @property
    def source(self) -> Input: ...

    @property
    def carry(self) -> Sequence[str]: ...

    @property
    def given(self) -> Limits: ...

    def carrying(self, columns: Sequence[str]) -> "Table": ...

    def within(self, limits: Limits) -> "Table": ...

    def as_fractions(self) -> "Table | None": ...

    def review(self, findings: Findings) -> pl.DataFrame: ...


class Snapshots(Protocol):
    def __call__(
        self, player: str, session: Moment | timedelta | None, until: Moment | None, carry: Sequence[str]
    ) -> "Table":
        """A session's totals or, without one, the careers. They include the player's, if there are any."""


@dataclass(eq=False, repr=False)
class Table(Displayed):
    """Box scores, read through a profile. Get one from `pullweight.read`.

    Attributes
    ----------
    profile : Profile
        What the input's columns mean.
    frame : polars.DataFrame
        All the rows, in memory.
    left_out : dict of str to int
        How many input rows were left out, by reason.
    set_aside : polars.DataFrame
        The impossible values and dates that count as missing.

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=20).rows)
    >>> len(table), table.left_out, table.set_aside.height
    (200, {}, 0)
    >>> table.frame.select("name", "role", "outcome", "stat:cs_per_minute").shape
    (200, 4)
    """

    profile: Profile
    partitions: Sequence[Partition]
    input_columns: Sequence[str] = ()
    assembly: Assembler | None = None
    known_limits: Limits = field(default_factory=dict)
    spans: Limits | None = None
    """The lowest and highest values in the input, where they are known without a pass."""
    selections: Sequence[Selection] = ()
    tally: Tally | None = None
    """Known once all the partitions have been loaded."""
    unfiltered: "Table | None" = None
    baseline_filter: Callable[[Collection[str]], Where | None] | None = None
    """Given the columns filtered on, the rows to fit on, where the input knows that others would bias a fit."""
    renamed: Sequence[Renaming] = ()
    snapshots: Snapshots | None = None
    """Where a provider reads the input, the way to another period of it."""
    _within: "Table | None" = field(default=None, init=False)

    @classmethod
    def of(cls, profile: Profile, rows: Rows | pl.DataFrame) -> "Table":
        """A table of rows that are canonical already, such as some rows of another table's `frame`."""
        rows = rows if isinstance(rows, Rows) else Rows(rows)
        first, *others = slices(rows.frame)
        partitions = [partial(Rows, first, rows.left_out, rows.findings), *(partial(Rows, other) for other in others)]
        table = cls(profile, partitions, tally=Tally.of(rows))
        table.frame = rows.frame
        return table

    @cached_property
    def frame(self) -> pl.DataFrame:
        """All the rows in memory, with the columns of `pullweight.table.layout`."""
        return pl.concat(list(self.map(lambda frame: frame, "Reading")), how="vertical_relaxed")

    @property
    def left_out(self) -> dict[str, int]:
        """How many input rows were left out, by reason."""
        return dict(self._counted().left_out.most_common())

    @property
    def set_aside(self) -> pl.DataFrame:
        """The impossible values and dates that count as missing: `where` each is, its `column`, `value` and `why`."""
        findings = self._counted().findings
        return self.assembly.review(findings) if self.assembly and findings.slips else _no_cells().clone()

    @property
    def limits(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest possible values, as far as these rows show them, for a model to keep."""
        found = {**self.known_limits, **self._counted().findings.limits}
        # A model of short careers must still score long ones.
        return {name: bounds for name, bounds in found.items() if name != GAMES}

    def within(self, limits: Limits) -> "Table":
        """The table with a model's limits in place of its own, so that a row's score does not depend on its batch."""
        whole = self.whole
        own = {**whole.known_limits, **(self.tally or whole.tally or Tally()).findings.limits}
        if not (limits and whole.assembly) or limits == whole.assembly.given or limits.items() <= own.items():
            return self
        if whole.spans is not None and not exceeds(whole.spans, own):
            stats = [name for name in limits.keys() - whole.spans.keys() if name in stat_columns(self.profile)]
            spans = spans_of(whole.frame, stats) if stats and whole.held else {}
            if len(spans) == len(stats) and not exceeds({**whole.spans, **spans}, limits):
                return self
        if whole._within is None or whole._within.assembly is None or whole._within.assembly.given != limits:
            whole._within = whole.assembly.within(limits)
            whole._within.snapshots = whole.snapshots
        return self.selected_from(whole._within)

    def scaled_to_suit(self, strangeness: Callable[["Table"], float]) -> "Table":
        """The table, or the same with a workbook's 33.6% as 0.336 if that is the less strange to a model or state.

        Release 0.1.0 read the fraction there, and what it stored does not say which kind of file it came from.
        """
        whole = self.whole
        with suppress(InputError), progress.silenced():
            if whole.assembly and (other := whole.assembly.as_fractions()) is not None:
                return min(self, self.selected_from(other), key=strangeness)
        return self

    def selected_from(self, table: "Table") -> "Table":
        """Another table under this one's filters."""
        for each in self.selections:
            where = each.where if each.condition is None else each.condition
            table = table.filter(where, since=each.since, until=each.until)
        return table

    def __len__(self) -> int:
        return self._counted().kept

    def __repr__(self) -> str:
        return f"<Table of {self.tally or counted(len(self.partitions), 'partition')}>"

    def filter(
        self, where: Where | pl.Expr | None = None, *, since: Moment | None = None, until: Moment | None = None
    ) -> "Table":
        """Choose some of the rows.

        The first filter on a column outside the profile reads the input again, unless `read` was told to `carry` it.

        Parameters
        ----------
        where : mapping of column to a value or a list of values, or polars.Expr, optional
            Keep the rows that have one of the values in each column, in any letter case, or for which the expression
            is true. In an expression, a name is a key of the profile's ``[columns]`` (ids are text), else one of its
            stats, else an input column. ``input:NAME`` is always the input's.
        since, until : str, date or datetime, optional
            Keep the rows between these dates, such as ``"2023-01-31"``: inclusive, in UTC.

        Returns
        -------
        Table
            Those rows. Their figures still come from their whole games.

        Examples
        --------
        >>> import pullweight as pw
        >>> table = pw.read(pw.simulate.league(games=20).rows)
        >>> len(table.filter({"role": ["mid", "top"]}))
        80
        >>> import polars as pl
        >>> len(table.filter(pl.col("kills").rank("ordinal").over("game") == 10))
        20
        """
        if not (isinstance(where, pl.Expr) or where or since or until):
            return self
        selections = [*self.selections, Selection.of(where, since, until)]
        wanted = [name for selection in selections for name in selection.where]
        whole = self.whole
        selections[-1].check(self.profile, whole.input_columns)
        unread = [
            name for name in wanted if find_column(name, whole.input_columns) and not whole._shows(name, selections)
        ]
        holders = [
            {} if each.condition is None else holders_of(each.condition, self.profile, whole.input_columns)
            for each in selections
        ]
        carried = (holder for some in holders for holder in some.values() if holder.startswith(input_column("")))
        whole._carry([*unread, *(holder.removeprefix(input_column("")) for holder in carried)])
        partitions = whole.partitions
        for each, its_holders in zip(selections, holders, strict=True):
            if each.condition is not None:
                partitions = passing(partitions, each.condition, its_holders)
            partitions = [partial(_filtered, some, each, self.profile, whole.input_columns) for some in partitions]
        return replace(whole, partitions=partitions, selections=selections, tally=None, unfiltered=whole)

    def carrying(self, columns: Sequence[str]) -> "Table":
        """The table with more columns, as from `read`'s `carry`. For any that are new, the input is read again."""
        whole = self.whole
        if not (whole.assembly and set(columns) - set(whole.assembly.carry)) and self.assembly is whole.assembly:
            return self
        whole._carry(columns)
        return self.selected_from(whole)

    def _carry(self, columns: Sequence[str]) -> None:
        """In place, so that the next use of these columns is quick."""
        if self.assembly and (unread := [name for name in columns if name not in self.assembly.carry]):
            again = self.assembly.carrying(unread)
            self.partitions, self.assembly, self._within = again.partitions, again.assembly, None
            if again.held:
                self.frame = again.frame
            elif self.held:
                del self.frame

    def for_fitting(self) -> "Table":
        """The rows that a baseline should come from."""
        filtered_on = [name for selection in self.selections for name in selection.where]
        return self.filter(self.baseline_filter(filtered_on)) if self.baseline_filter else self

    @property
    def whole(self) -> "Table":
        """The table before any filter."""
        return self if self.unfiltered is None else self.unfiltered

    @property
    def held(self) -> bool:
        """Whether the rows are in memory, so that `frame` costs nothing."""
        return "frame" in self.__dict__

    def _shows(self, name: str, selections: Sequence[Selection]) -> bool:
        """Whether the canonical columns can answer the filters on `name`, without that input column."""
        return self.held and all(each.is_answered_by(self.frame, self.profile, name) for each in selections)

    def map(self, work: Callable[[pl.DataFrame], Result], description: str) -> Iterator[Result]:
        """`work` of each batch of rows, in input order, on all cores."""

        def load_and_work(partition: Partition) -> tuple[Tally, list[Result]]:
            rows = partition()
            return Tally.of(rows), [work(batch) for batch in batches(rows.frame)]

        tally = Tally()
        with progress.track(description, len(self.partitions)) as advance:
            for partition_tally, results in in_threads(load_and_work, self.partitions):
                tally += partition_tally
                yield from results
                advance(1)
        self.record(tally)

    def record(self, tally: Tally) -> None:
        """Take note of a finished pass, and refuse a table that turned out empty."""
        self.tally = tally
        if self.assembly and (tally.findings.slips or tally.findings.prints):
            self.assembly.review(tally.findings)
        if tally.kept:
            return
        if self.unfiltered is not None and len(self.unfiltered):
            whole = self.unfiltered
            some_rows = whole.frame if whole.held else whole.partitions[0]().frame
            raise InputError(self.selections[-1].why_empty(self.profile, self.input_columns, some_rows))
        raise InputError(f"The input has no rows to score{f': {tally}' if tally.left_out else ''}.")

    def _counted(self) -> Tally:
        if self.tally is None:
            for _ in self.map(len, "Counting"):
                pass
        assert self.tally is not None
        return self.tally


@cache
def _no_cells() -> pl.DataFrame:
    return SET_ASIDE.to_frame()


def _filtered(partition: Partition, selection: Selection, profile: Profile, columns: Sequence[str]) -> Rows:
    rows = partition()
    return Rows(selection.applied(profile, columns, rows.frame), rows.left_out, rows.findings)
