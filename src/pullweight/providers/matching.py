"""Choosing how to read some inputs: with which profile, and through which providers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pullweight.core.errors import InputError, ProfileError, UsageError
from pullweight.core.names import listed, suggestion
from pullweight.files.inputs import NamedInput, all_columns
from pullweight.files.tolerance import tolerated
from pullweight.profile import BUILT_IN, Profile, load_profile
from pullweight.providers.base import StoreInput, is_table
from pullweight.providers.belonging import columns_of, sorted_out
from pullweight.providers.detection import detected, providers_of
from pullweight.providers.stray_fields import is_spelling_of, refuse_stray_fields
from pullweight.table import Input
from pullweight.table.plan import Plan, plan_for


class Match(NamedTuple):
    profile: Profile
    inputs: Sequence[Input]
    """Files and tables as they stand, or providers' views of them."""
    skipped: Sequence[Input]


def match(inputs: Sequence[Input], profile: Profile | None, session: bool) -> Match:
    """How to read the inputs with a profile, or else with the built-in one that fits. Only providers know sessions."""
    misfits: list[tuple[Plan, list[str]]] = []
    for fitting in _fitting(inputs, profile, session, misfits):
        if len(fitting) > 1:
            choices = listed(sorted(map(str, fitting)))
            raise UsageError(f"The input holds more than one game. Choose with --profile: {choices}.")
        found = next(iter(fitting.values()))
        refuse_stray_fields(inputs, found.inputs, found.profile)
        sheets = [] if found.profile.has_layout else [sheet for each in inputs for sheet in getattr(each, "beside", ())]
        return found._replace(skipped=[*found.skipped, *sheets])
    label = inputs[0].label if len(inputs) == 1 else f"the {len(inputs)} inputs"
    if all(isinstance(each, StoreInput) and each.store.is_empty for each in inputs):
        raise InputError(f"Nothing has been fetched into {label} yet.")
    if profile is None:
        raise InputError(
            f"No built-in profile fits {label}. Make one with `pullweight init FILE > game.toml`, "
            "then pass it with --profile."
        )
    raise _misfit(*min(misfits, key=lambda each: len(each[0].missing) + len(each[0].invalid)), label)


def unnamed_profile(inputs: Sequence[Input]) -> str | Path | None:
    """The profile that `match` finds when it is given none."""
    return next((name for fitting in _fitting(inputs, None, False, []) for name in fitting), None)


def _fitting(
    inputs: Sequence[Input], named: Profile | None, session: bool, misfits: list[tuple[Plan, list[str]]]
) -> Iterator[dict[str | Path, Match]]:
    """The ways to read the inputs, best first. Each has a match for every game that it finds."""

    def fits(profile: Profile, some: Sequence[Input]) -> bool:
        plan = plan_for(profile, columns := all_columns(some))
        misfits.append((plan, columns))
        return plan.fits

    if named and named.has_layout and not session:
        from pullweight.files.layouts.arranging import arranged

        rows, unused = arranged(inputs, named)
        if fits(named, rows):
            yield {"": Match(named, tolerated(rows, named), unused)}
        return
    if (
        named
        and not session
        and all(map(is_table, inputs))
        and len(set(map(columns_of, inputs))) == 1
        and fits(named, inputs[:1])
    ):
        # The commonest case, which need not wait for the providers.
        yield {"": Match(named, tolerated(inputs, named), [])}
    views, others = detected(inputs)
    unknown = set(map(id, others))
    known = [each for each in inputs if id(each) not in unknown]
    # A profile that names a provider's own columns, and none that the provider adds, takes the tables as they stand.
    if views and (session or not (named and all(map(is_table, known)) and fits(named, known))):
        matches = {}
        for name, of_game in views.items():
            if fits(profile := named or load_profile(name), of_game):
                alike = {id(each): each for each in others if plan_for(profile, each.columns).fits}
                skipped = [each for each in others if id(each) not in alike]
                matches[name] = Match(profile, [*of_game, *alike.values()], skipped)
        if matches:
            yield matches
    for plain in (inputs, list(map(NamedInput, inputs))):
        for name in [""] if named else BUILT_IN:
            if fits(profile := named or load_profile(name), plain):
                kept, skipped = sorted_out(plain, profile)
                if kept and fits(profile, kept):
                    yield {name: Match(profile, tolerated(kept, profile), skipped)}
                elif not fits(profile, kept or plain[:1]):
                    # The others only seemed to make up for what these lack.
                    misfits[:] = misfits[-1:]


def _misfit(plan: Plan, columns: Sequence[str], label: str) -> Exception:
    if plan.invalid:
        return ProfileError(f"In the profile, {plan.invalid[0]}")
    # Users are not to be asked for the columns that a provider works out.
    missing = next(filter(None, (each.lacking(columns) for each in providers_of(plan.profile))), plan.missing)
    unread = [name for name in columns if all(name != request.column for request in plan.requests.values())]
    near = [name for name in unread if any(is_spelling_of(name, column) for column in missing)]
    # With no more strangers than gaps, they are probably the same columns under other names.
    near = unread if len(unread) <= len(missing) else near
    instead = f" It has {listed(near)}, which the profile does not know." if near else ""
    if len(missing) == 1:
        column = missing[0]
        hint = suggestion(column, unread) or instead
        return InputError(f"The profile needs the column {column!r}, which is not in {label}.{hint}")
    return InputError(f"The profile needs columns that are not in {label}: {listed(missing)}.{instead}")
