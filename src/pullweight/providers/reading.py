"""`read`: choose the providers and the profile for some input, and make a table of it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeGuard

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.forks import starting_polars
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.files.inputs import Stacked
from pullweight.files.paths import open_inputs
from pullweight.profile import Profile, ProfileLike, load_profile
from pullweight.providers.base import StoreInput, View, no_sessions
from pullweight.providers.matching import match, unnamed_profile
from pullweight.table import Input, Table
from pullweight.table.assembly import assemble
from pullweight.table.extremes import Limits
from pullweight.table.selection import Moment, Selection, Where
from pullweight.table.table import Tally


class ArrowTable(Protocol):
    """A table that offers Arrow's stream interface, as those of pandas, PyArrow and DuckDB do."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Data: TypeAlias = (
    str
    | PathLike[str]
    | Sequence[str | PathLike[str]]
    | Mapping[str, object]
    | Sequence[Mapping[str, object]]
    | pl.DataFrame
    | pl.LazyFrame
    | ArrowTable
)
"""What `read` takes: paths, parsed JSON or a table."""


def read(
    *sources: Data,
    profile: ProfileLike | None = None,
    where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    session: Moment | timedelta | None = None,
    carry: Sequence[str] = (),
) -> Table:
    """Read box scores into a table that can be fitted, scored and rated.

    Parameters
    ----------
    *sources : path, list of paths, dict, list of dicts, or table
        Files, folders, globs and stores; parsed JSON; or Polars, pandas and Arrow tables. A file that is named twice
        is read once. One that does not have the profile's columns is skipped, and named in a note.
    profile : str, path, mapping or Profile, optional
        What the columns mean: a built-in name, a TOML file, or a mapping with its keys. Without it, the input must
        be in a provider's format, such as Oracle's Elixir.
    where : mapping of column to a value or a list of values, optional
        Keep the rows that have one of the values in each column, as `Table.filter` does.
    since, until : str, date or datetime, optional
        Keep the rows between these dates, inclusive, in UTC.
    session : str, date, datetime or timedelta, optional
        Turn snapshots of totals into what was played in a period: ``"today"``, a length such as ``"30d"``, or a
        first date. `until` is then the end of that period.
    carry : sequence of str
        Input columns to keep, as ``input:NAME`` in `Table.frame`. A later filter on them need not read the input again.

    Returns
    -------
    Table
        The rows. `Table.left_out` counts, by reason, those that could not be used.

    Raises
    ------
    InputError
        If a source cannot be read, lacks a column that the profile needs, or has no rows.
    ProfileError
        If the profile is invalid.

    Examples
    --------
    >>> import pullweight as pw
    >>> rows = [
    ...     {"who": "Ann", "won": True, "goals": 2},
    ...     {"who": "Bo", "won": False, "goals": 0},
    ...     {"who": None, "won": False, "goals": 1},
    ... ]
    >>> table = pw.read(rows, profile={"columns": {"player": "who", "outcome": "won"}, "stats": {"goals": "goals"}})
    >>> len(table), table.left_out
    (2, {'with no player': 1})
    """
    source = Source(sources, profile, [*carry, *(where or ())], session=session is not None)
    return source.chosen(where, since, until, session)


def as_table(data: Table | Data, profile: ProfileLike | None = None, limits: Limits | None = None) -> Table:
    """`data` itself if it is a table already, else what `read` makes of it, within a model's `limits` if given."""
    starting_polars()
    return data if isinstance(data, Table) else Source([data], profile, (), session=False, limits=limits).whole


def inputs_of(sources: Sequence[Data]) -> list[Input]:
    """The files, tables, documents and stores in what `read` takes."""
    starting_polars()
    stores: dict[Path, Input] = {}
    others = []
    for source in _flattened(sources):
        if _is_store(source):
            stores.setdefault(Path(source).expanduser().resolve(), StoreInput(source))
        else:
            others.append(source)
    inputs = [*stores.values(), *open_inputs(*others)]
    if not inputs:
        raise UsageError("Give at least one file or table to read.")
    return inputs


def built_in_for(sources: Sequence[Data]) -> str | Path | None:
    """The profile that reads these without being named, if one does."""
    return unnamed_profile(inputs_of(sources))


@dataclass(frozen=True)
class _Together(Stacked):
    @property
    def own_names(self) -> Mapping[str, str]:
        """The user's own names for the columns that all the inputs rename alike."""
        first, *others = (each.own_names if isinstance(each, View) else {} for each in self.inputs)
        return {name: own for name, own in first.items() if all(each.get(name) == own for each in others)}


class Source:
    """Some input with the profile that suits it. Its rows are read when a table is first asked for."""

    def __init__(
        self,
        sources: Sequence[Data],
        profile: ProfileLike | None,
        carry: Sequence[str],
        *,
        session: bool,
        limits: Limits | None = None,
    ) -> None:
        named = None if profile is None else load_profile(profile)
        self.profile, self._inputs, skipped = match(inputs_of(sources), named, session)
        if skipped:
            names = listed((each.label for each in skipped), most=3)
            log.warning("Skipped %s without the profile's columns: %s.", counted(len(skipped), "file"), names)
        views = [each for each in self._inputs if isinstance(each, View)]
        for note in (note for view in views for note in view.notes):
            log.info("%s", note)
        self._view = views[0] if len(views) == len(self._inputs) == 1 else None
        self.carry, self._limits = list(carry), limits
        self._whole: Table | None = None

    @property
    def whole(self) -> Table:
        """Every row; of snapshots, the careers."""
        if self._whole is None:
            carry = [*self.carry, *(self._view.baseline_columns if self._view else ())]
            self._whole = assemble(_Together(self._inputs), self.profile, carry, self._limits)
            if self._view:
                self._whole.baseline_filter = self._view.baseline_filter
                self._whole.snapshots = partial(_snapshots, self._view, self.profile)
        return self._whole

    @property
    def tally(self) -> Tally | None:
        """What `whole` holds, once all of it has been read."""
        return None if self._whole is None else self._whole.tally

    def chosen(
        self, where: Where | None, since: Moment | None, until: Moment | None, session: Moment | timedelta | None
    ) -> Table:
        """The rows that pass the filters, or the session's. A store reads only the players that they name."""
        view = self._view and self._view.narrowed(Selection.of(where, since, until).where)
        if session is not None:
            if view is None:
                raise no_sessions()
            view = view.session(session, until)
        if self._view is None or view is None or view is self._view:
            return self.whole.filter(where, since=since, until=until)
        table = assemble(view, self.profile, self.carry)
        table.snapshots = partial(_snapshots, self._view, self.profile)
        return table.filter(where, since=since, until=until if session is None else None)


def _snapshots(
    view: View,
    profile: Profile,
    player: str,
    session: Moment | timedelta | None,
    until: Moment | None,
    carry: Sequence[str],
) -> Table:
    view = view.narrowed({"player": [player]})
    return assemble(view if session is None else view.session(session, until), profile, carry)


def _flattened(sources: Sequence[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple) and all(isinstance(each, str | PathLike) for each in source):
            yield from source
        else:
            yield source


def _is_store(source: object) -> TypeGuard[str | PathLike[str]]:
    if not (isinstance(source, str | PathLike) and os.path.isdir(os.path.expanduser(source))):  # noqa: PTH111, PTH112
        return False
    from pullweight.store import is_store

    return is_store(source)
