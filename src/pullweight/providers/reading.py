"""`read`: choose the providers and the profile for some input, and make a table of it."""

import os
from collections.abc import Iterator, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any

from pullweight.core.errors import InputError, ProfileError, UsageError
from pullweight.core.names import counted, listed, suggestion
from pullweight.core.progress import log
from pullweight.files.inputs import NamedInput, Stacked, all_columns
from pullweight.files.paths import open_inputs
from pullweight.profile import BUILT_IN, Profile, ProfileLike, load_profile
from pullweight.providers.base import SnapshotInput, StoreInput, is_table
from pullweight.providers.detection import provided
from pullweight.table import Input, Table
from pullweight.table.assembly import assemble
from pullweight.table.plan import Plan, plan_for
from pullweight.table.selection import Moment, Selection, Where
from pullweight.table.table import Tally


def read(
    *sources: Any,
    profile: ProfileLike | None = None,
    where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    session: Moment | timedelta | None = None,
    carry: Sequence[str] = (),
) -> Table:
    """Read box scores from files, folders, globs, stores, parsed JSON, or Polars, pandas or Arrow tables.

    `profile` is a built-in name, a TOML file or a mapping. Without it the input must be in a format that a built-in
    profile knows. `where`, `since` and `until` choose rows as `Table.filter` does, and `carry` names input columns
    that later filters will use, which saves reading the input again.

    `session` turns snapshots of totals into what was played in a period: `"today"`, a length such as `"30d"`, or a
    first date. `until` is then the end of that period.
    """
    return Source(sources, profile, [*carry, *(where or ())], snapshots=session is not None).chosen(
        where, since, until, session
    )


def as_table(data: Any, profile: ProfileLike | None = None) -> Table:
    """`data` itself if it is a table already, else what `read` makes of it."""
    return data if isinstance(data, Table) else read(data, profile=profile)


def inputs_of(sources: Sequence[Any]) -> list[Input]:
    """The files, tables, documents and stores in what `read` takes."""
    inputs = [each for source in _flattened(sources) for each in _opened(source)]
    if not inputs:
        raise UsageError("Give at least one file or table to read.")
    return inputs


def built_in_for(sources: Sequence[Any]) -> str | None:
    """The name of the built-in profile that reads these, if one does."""
    for views, _ in _readings(inputs_of(sources), snapshots=False):
        for name in BUILT_IN:
            if any(plan_for(load_profile(name), all_columns(view)).fits for view in views):
                return name
    return None


class Source:
    """Some input with the profile that suits it. Its rows are read when a table is first asked for."""

    def __init__(
        self, sources: Sequence[Any], profile: ProfileLike | None, carry: Sequence[str], *, snapshots: bool
    ) -> None:
        chosen = None if profile is None else load_profile(profile)
        self.profile, self._inputs = _match(inputs_of(sources), chosen, snapshots)
        self._snapshots = self._inputs[0] if isinstance(self._inputs[0], SnapshotInput) else None
        for note in self._snapshots.notes if self._snapshots else ():
            log.info("%s", note)
        self._carry = carry
        self._whole: Table | None = None

    @property
    def whole(self) -> Table:
        """Every row; of snapshots, the careers."""
        if self._whole is None:
            # The fair sample is chosen by `sampled`, which would otherwise take a second reading.
            self._whole = assemble(
                Stacked(self._inputs), self.profile, [*self._carry, *(["sampled"] if self._snapshots else ())]
            )
            self._whole.fair_sample = self._snapshots.fair_sample if self._snapshots else None
        return self._whole

    @property
    def tally(self) -> Tally | None:
        """What `whole` holds, once all of it has been read."""
        return None if self._whole is None else self._whole.tally

    def chosen(
        self, where: Where | None, since: Moment | None, until: Moment | None, session: Moment | timedelta | None
    ) -> Table:
        """The rows that pass the filters, or the session's. A store reads only the players that they name."""
        values = Selection.of(where, since, until).where
        first = self._inputs[0]
        scoped = self._snapshots.scoped(values, session, until) if self._snapshots else first
        if session is not None and scoped is first:
            raise UsageError(
                "A session is the difference between snapshots of Blitz totals, which this input does not hold. "
                "Choose games by date with `since`."
            )
        table = self.whole if scoped is first else assemble(scoped, self.profile, self._carry)
        return table.filter(where, since=since, until=until if session is None else None)


def _flattened(sources: Sequence[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple) and all(isinstance(each, str | PathLike) for each in source):
            yield from source
        else:
            yield source


def _opened(source: Any) -> Sequence[Input]:
    if isinstance(source, str | PathLike) and os.path.isdir(os.path.expanduser(source)):  # noqa: PTH111, PTH112
        from pullweight.store import is_store

        if is_store(source):
            return [StoreInput(source)]
    return open_inputs(source)


def _readings(inputs: list[Input], snapshots: bool) -> Iterator[tuple[list[Sequence[Input]], Sequence[Input]]]:
    """Ways to read the inputs, best first. Each has the inputs for each game, and those that it would skip."""
    # Plain tables are taken as they stand if that works. Asking a JSON file for its columns would parse all of it.
    plain_first = not snapshots and all(map(is_table, inputs))
    if plain_first:
        yield [inputs], []
    yield provided(inputs)
    if not plain_first:
        yield [inputs], []
    yield [list(map(NamedInput, inputs))], []


def _match(inputs: list[Input], profile: Profile | None, snapshots: bool) -> tuple[Profile, Sequence[Input]]:
    profiles = [profile] if profile else [load_profile(name) for name in BUILT_IN]
    misfits: list[tuple[Plan, list[str]]] = []
    for views, skipped in _readings(inputs, snapshots):
        tried = [(plan_for(each, columns := all_columns(view)), columns, view) for view in views for each in profiles]
        fitting = [(plan.profile if profile is None else profile, view) for plan, _, view in tried if plan.fits]
        if len(fitting) > 1 and len(views) > 1:
            raise UsageError(f"The input holds more than one game. Choose with --profile: {listed(BUILT_IN)}.")
        if fitting:
            if skipped:
                names = listed((each.label for each in skipped), most=3)
                log.info("Skipped %s in another format: %s.", counted(len(skipped), "file"), names)
            return fitting[0]
        misfits += [(plan, columns) for plan, columns, _ in tried]
    label = inputs[0].label if len(inputs) == 1 else f"the {len(inputs)} inputs"
    if all(isinstance(each, StoreInput) and each.is_empty for each in inputs):
        raise InputError(f"Nothing has been fetched into {label} yet.")
    if profile is None:
        raise InputError(
            f"No built-in profile fits {label}. Make one with `pullweight init FILE > game.toml`, "
            "then pass it with --profile."
        )
    raise _misfit(*min(misfits, key=lambda each: len(each[0].missing) + len(each[0].invalid)), label)


def _misfit(plan: Plan, columns: Sequence[str], label: str) -> Exception:
    if plan.invalid:
        return ProfileError(f"In the profile, {plan.invalid[0]}")
    if len(plan.missing) == 1:
        column = plan.missing[0]
        return InputError(
            f"The profile needs the column {column!r}, which is not in {label}.{suggestion(column, columns)}"
        )
    return InputError(f"The profile needs columns that are not in {label}: {listed(plan.missing)}.")
