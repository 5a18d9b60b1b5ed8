"""Values that no real game could give. They count as missing, and are named."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import find_column, fold, suggestion
from pullweight.kernels.spans import spans
from pullweight.profile import Profile
from pullweight.table.extremes import NO_LIMIT, Extremes, Limits
from pullweight.table.keys import numbers
from pullweight.table.layout import ORIGIN, stat_column
from pullweight.table.partitions import ColumnRequest, Input, Slip, batches, in_threads
from pullweight.table.plan import Plan

GAMES = "games"
# Careers differ far more in length than games do in their figures.
_ROOM_FOR_CAREERS = 10
_OTHER_UNIT_SHARE, _OTHER_UNIT_CELLS = 0.2, 20
_MOST_SOUGHT = 1_000
# A mean over few games strays further, so a total is divided by games + 3 * sqrt(games) to be judged.
_TOTAL, _LUCK = "total:", 3
_SMALL_COUNT = 10
_ROWS_FOR_THREADS = 100_000
SET_ASIDE = pl.Schema({"where": pl.String, "column": pl.String, "value": pl.String, "why": pl.String})


def limit_name(column: str) -> str:
    """The name under which a requested column's limits are kept, however the input spells it. A stat keeps its own."""
    return f"column:{fold(column.removeprefix('number:'))}" if column.startswith("number:") else column


def stat_limit_name(profile: Profile, stat: str) -> str:
    """The name for limits on a stat itself, and not on the columns behind it."""
    return _TOTAL + stat if profile.columns.games else stat_column(stat)


def checked_columns(plan: Plan) -> list[str]:
    """Of a game row, the cells. A total means nothing until it is divided by its games, so there it is the stats."""
    return [*(_TOTAL + stat for stat in plan.profile.every_stat), GAMES] if plan.profile.columns.games else plan.figures


def stated_limits(plan: Plan) -> dict[str, tuple[float, float]]:
    """Those of the profile, which overrule any others."""
    limits = {}
    for name, bounds in plan.profile.limits.items():
        names = {fold(each.rpartition(":")[2]): limit_name(each) for each in checked_columns(plan)}
        if fold(name) not in names:
            # Another method's stat may use it.
            if not plan.profile.columns.games and find_column(name, plan.input_columns):
                continue
            noun = "a stat" if plan.profile.columns.games else "a column that a stat uses"
            raise ProfileError(f"[limits] names {name[:200]!r}, which is not {noun}.{suggestion(name[:200], names)}")
        limits[names[fold(name)]] = -NO_LIMIT, NO_LIMIT
        limits[_column(names[fold(name)])] = bounds
    return limits


def extremes_of(frame: pl.DataFrame, columns: Iterable[str]) -> dict[str, Extremes]:
    names = list(columns)
    divisors = {luck: _divisor(frame, luck) for luck in set(map(_luck, names))}

    def extremes(name: str) -> Extremes:
        return Extremes.of(_values(frame, name, divisors[_luck(name)]))

    found = in_threads(extremes, names) if frame.height > _ROWS_FOR_THREADS else map(extremes, names)
    return dict(zip(map(limit_name, names), found, strict=True))


def joined(one: Mapping[str, Extremes], other: Mapping[str, Extremes]) -> dict[str, Extremes]:
    return {name: each.joined(other[name]) if name in other else each for name, each in one.items()} or dict(other)


def learned_limits(extremes: Mapping[str, Extremes], given: Limits) -> dict[str, tuple[float, float]]:
    """The `given` limits, and for the other columns those that their extremes show."""
    limits = {name: each.limits() for name, each in extremes.items() if name not in given}
    if GAMES in limits:
        limits[GAMES] = 0.0, min(_ROOM_FOR_CAREERS * limits[GAMES][1], NO_LIMIT)
    return {**{name: each for name, each in limits.items() if each[1] < NO_LIMIT or each[0] > -NO_LIMIT}, **given}


def spans_of(frame: pl.DataFrame, columns: Iterable[str]) -> dict[str, tuple[float, float]]:
    """Each column's lowest and highest value, with 0 between them."""
    by_luck: dict[int | None, list[str]] = {}
    for name in columns:
        by_luck.setdefault(_luck(name), []).append(name)
    found: dict[str, tuple[float, float]] = {}
    for luck, names in by_luck.items():
        bounds = np.zeros((len(names), 2))
        # A batch at a time, which is read where it lies.
        for batch in batches(frame):
            values = [numbers(batch.get_column(_column(name))) for name in names]
            own = spans(values, [] if luck is None else [numbers(batch.get_column(GAMES))], luck or 0)
            bounds[:, 0], bounds[:, 1] = np.minimum(bounds[:, 0], own[:, 0]), np.maximum(bounds[:, 1], own[:, 1])
        found |= {limit_name(name): (low, high) for name, (low, high) in zip(names, bounds.tolist(), strict=True)}
    return found


def exceeds(spans: Limits, limits: Limits) -> list[str]:
    """The names whose spans pass their limits."""
    return [
        name
        for name, (low, high) in spans.items()
        if name in limits and (low < limits[name][0] or high > limits[name][1])
    ]


def without_slips(
    plan: Plan, frame: pl.DataFrame, columns: Iterable[str], limits: Limits
) -> tuple[pl.DataFrame, Counter[Slip]]:
    """The rows with null for each value past its limits, and those values. A row with impossible `games` goes."""
    slips: Counter[Slip] = Counter()
    for name in columns:
        if (bounds := limits.get(limit_name(name))) is None:
            continue
        values, cells = _values(frame, name, _divisor(frame, _luck(name))), frame.get_column(_column(name))
        beyond = (values < bounds[0]) | (values > bounds[1])
        if name.startswith(_TOTAL):
            beyond &= np.abs(cells.to_numpy()) > _SMALL_COUNT
        if not beyond.any():
            continue
        if beyond.sum() > max(_OTHER_UNIT_CELLS, _OTHER_UNIT_SHARE * cells.count()):
            column, example = plan.columns_behind(cells.name)[0], cells.filter(beyond)[0]
            raise InputError(
                f"{int(beyond.sum()):,} values of {column!r}, such as {example:g}, "
                "are past the limits of the model or profile. Check their unit. If they are right, fit a new model."
            )
        # A total is impossible only for its games, and other rows may hold the same one rightly.
        marks = cells.filter(beyond) if _luck(name) is None else frame[[cells.name, GAMES]].filter(beyond).rows()
        slips.update(Slip(cells.name, mark) for mark in marks)
        frame = frame.filter(~beyond) if name == GAMES else frame.with_columns(cells.set(pl.Series(beyond), None))
    return frame, slips


def left_out(before: pl.DataFrame, after: pl.DataFrame) -> Counter[str]:
    return +Counter({"with an impossible number of games": before.height - after.height})


def _column(name: str) -> str:
    return stat_column(name.removeprefix(_TOTAL)) if name.startswith(_TOTAL) else name


def _luck(name: str) -> int | None:
    """How many times the square root of the games is added to them before dividing. None where nothing is divided."""
    return _LUCK if name.startswith(_TOTAL) else 0 if name.startswith("stat:") else None


def _divisor(frame: pl.DataFrame, luck: int | None) -> Floats | None:
    if luck is None:
        return None
    games = frame.get_column(GAMES).to_numpy()
    divisor: Floats = games + luck * np.sqrt(games)
    return divisor


def _values(frame: pl.DataFrame, name: str, divisor: Floats | None) -> Floats:
    values = numbers(frame.get_column(_column(name)))
    return values.astype(np.float64, copy=False) if divisor is None else values / divisor


def with_origins(source: Input, plan: Plan) -> Iterator[pl.DataFrame]:
    """The identified rows, read again with where each stands."""
    partitions = source.partitions({**plan.requests, ORIGIN: ColumnRequest("", "origin")})
    return in_threads(lambda partition: plan.identified(partition()).frame, partitions)


def column_name(source: Input, plan: Plan, name: str) -> str:
    """What the user's files call a requested or canonical column."""
    own_names: Mapping[str, str] = getattr(source, "own_names", {})
    return ", ".join(own_names.get(column, column) for column in plan.columns_behind(name))


def located(source: Input, plan: Plan, slips: Iterable[Slip]) -> pl.DataFrame:
    """A row for each cell that holds one of these values, or the first thousand values if there are more."""
    sought: dict[str, list[object]] = {}
    for name, value in list(slips)[:_MOST_SOUGHT]:
        sought.setdefault(name, []).append(value)
    found = []
    for frame in with_origins(source, plan):
        if sought.keys() - set(frame.columns):
            frame = frame.hstack(plan.finished(frame, {}).select(name for name in sought if name not in frame))
        for name, values in sought.items():
            why = "is too far from the other dates" if name == "date" else "is more than any real game could give"
            cells = _holding(frame, name, values)
            if name == "date" and "game" in cells:
                cells = cells.unique("game", keep="first", maintain_order=True)
                cells = cells.with_columns(pl.format("{} (game {})", ORIGIN, "game").alias(ORIGIN))
            found += [
                (where, column_name(source, plan, name), _text(value), why)
                for where, value in cells[[ORIGIN, name]].rows()
            ]
    return pl.DataFrame(found, SET_ASIDE, orient="row")


def _holding(frame: pl.DataFrame, name: str, values: Sequence[Any]) -> pl.DataFrame:
    """The rows with one of the values in a column. A stat's are pairs of a total and its games."""
    paired = isinstance(values[0], tuple)
    cells = pl.Series([value[0] for value in values] if paired else values)
    rows = frame.filter(frame[name].is_in(cells.cast(frame[name].dtype, strict=False).implode()))
    wanted = set(values)
    return (
        rows.filter(pl.Series([pair in wanted for pair in rows[[name, GAMES]].rows()], dtype=pl.Boolean))
        if paired
        else rows
    )


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
