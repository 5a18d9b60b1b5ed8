"""`read`: choose the provider and the profile for some input, and make a table of it."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any

from pullweight.errors import InputError, ProfileError, UsageError
from pullweight.names import listed, suggestion
from pullweight.profile import BUILT_IN, Profile, ProfileLike, load_profile
from pullweight.sources import oracle
from pullweight.sources.assembly import assemble
from pullweight.sources.files import open_inputs
from pullweight.sources.inputs import Input, all_columns
from pullweight.table import Table
from pullweight.table.plan import Plan, plan_for

# Each gives a view of the inputs with a built-in profile's columns, or None if they are not in its format.
PROVIDERS: list[Callable[[Sequence[Input]], Input | None]] = [oracle.adapt]


def read(*sources: Any, profile: ProfileLike | None = None, carry: Sequence[str] = ()) -> Table:
    """Read box scores from files, folders, globs, or Polars, pandas or Arrow tables.

    `profile` is a built-in name, a TOML file or a mapping. Without it the input must be in a format that a built-in
    profile knows. `carry` names input columns that `Table.filter` will use, which saves reading the input again.
    """
    inputs = [each for source in _flattened(sources) for each in open_inputs(source)]
    if not inputs:
        raise UsageError("Give at least one file or table to read.")
    chosen, inputs = _match(inputs, None if profile is None else load_profile(profile))
    return assemble(inputs, chosen, carry)


def as_table(data: Any, profile: ProfileLike | None = None) -> Table:
    """`data` itself if it is a table already, else what `read` makes of it."""
    return data if isinstance(data, Table) else read(data, profile=profile)


def _flattened(sources: Sequence[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple) and all(isinstance(each, str | PathLike) for each in source):
            yield from source
        else:
            yield source


def _match(inputs: list[Input], profile: Profile | None) -> tuple[Profile, list[Input]]:
    """A profile reads the input as it stands if it can, and else through the provider that knows the format."""
    profiles = [profile] if profile else [load_profile(name) for name in BUILT_IN]
    plans = []
    for view in _views(inputs):
        for candidate in profiles:
            plans.append(plan_for(candidate, all_columns(view)))
            if plans[-1].fits:
                return candidate, view
    label = inputs[0].label if len(inputs) == 1 else f"the {len(inputs)} inputs"
    if profile is None:
        raise InputError(
            f"No built-in profile fits {label}. Make one with `pullweight init FILE > game.toml`, "
            "then pass it with --profile."
        )
    raise _misfit(min(plans, key=lambda plan: len(plan.missing) + len(plan.invalid)), label, all_columns(inputs))


def _views(inputs: list[Input]) -> Iterator[list[Input]]:
    yield inputs
    for adapt in PROVIDERS:
        if view := adapt(inputs):
            yield [view]


def _misfit(plan: Plan, label: str, columns: Sequence[str]) -> Exception:
    if plan.invalid:
        return ProfileError(f"In the profile, {plan.invalid[0]}")
    if len(plan.missing) == 1:
        column = plan.missing[0]
        return InputError(
            f"The profile needs the column {column!r}, which is not in {label}.{suggestion(column, columns)}"
        )
    return InputError(f"The profile needs columns that are not in {label}: {listed(plan.missing)}.")
