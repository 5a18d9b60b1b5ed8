"""Cells into numbers, dates, outcomes and text."""

import polars as pl

from pullweight.errors import InputError
from pullweight.names import find_column
from pullweight.profile.expression import Kind
from pullweight.table import Need, Needs

_MISSING = ["", "-", "--", "na", "n/a", "nan", "null", "none"]
_FLAGS = {"true": 1.0, "false": 0.0}
_OUTCOMES = _FLAGS | {"w": 1.0, "win": 1.0, "l": 0.0, "loss": 0.0, "d": 0.5, "draw": 0.5}
_DATE_FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S UTC",
    "%m/%d/%Y %H:%M",
]
_DTYPES: dict[Kind, pl.DataType] = {"date": pl.Datetime("us"), "text": pl.String(), "raw": pl.String()}


def typed(frame: pl.DataFrame, needs: Needs, label: str, first_row: int) -> pl.DataFrame:
    """The needed columns of `frame`, each as its kind. A bad cell is an error that says where it is."""
    columns = dict.fromkeys(frame.columns)
    result = []
    for alias, (name, kind) in needs.items():
        found = find_column(name, columns)
        if found is None:
            result.append(pl.Series(alias, dtype=_DTYPES.get(kind, pl.Float64)).extend_constant(None, frame.height))
            continue
        cells = frame.get_column(found)
        values = _converted(cells, kind)
        if kind not in ("text", "raw") and cells.dtype == pl.String and values.null_count() > cells.null_count():
            bad = (values.is_null() & ~cells.str.strip_chars().str.to_lowercase().is_in(_MISSING)).arg_true()
            if len(bad):
                raise InputError(
                    f"{label}, row {first_row + bad[0]}, column {found!r}: {cells[bad[0]]!r} is not a valid {kind}."
                )
        result.append(values.alias(alias))
    return pl.DataFrame(result)


def _converted(cells: pl.Series, kind: Kind) -> pl.Series:
    dtype = cells.dtype
    if kind == "date":
        if dtype == pl.String:
            parsed = (pl.lit(cells).str.to_datetime(form, strict=False, time_unit="us") for form in _DATE_FORMATS)
            return pl.select(pl.coalesce(parsed)).to_series()
        return cells.cast(pl.Datetime("us"))
    if dtype.is_integer():
        return cells
    if kind in ("text", "raw"):
        if dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String).str.strip_chars().replace(["", "NULL"], None)
    numbers = cells.cast(pl.Float64, strict=False)
    if dtype == pl.String and numbers.null_count() > cells.null_count():
        plain = cells.str.strip_chars().str.replace_all(",", "").str.strip_chars_end("%h")
        numbers = plain.cast(pl.Float64, strict=False)
        words = _OUTCOMES if kind == "outcome" else _FLAGS
        numbers = numbers.fill_null(cells.str.to_lowercase().replace_strict(words, default=None))
    usable = numbers.is_finite()
    return numbers if usable.all() else numbers.set(~usable, None)


def kind_of(cells: pl.Series) -> Kind:
    """The first of `number`, `outcome` and `date` that every cell can be read as, or else `text`."""
    kinds: tuple[Kind, ...] = ("number", "outcome", "date")
    for kind in kinds:
        try:
            typed(cells.to_frame(), {kind: Need(cells.name, kind)}, "", 1)
        except InputError:
            continue
        return kind
    return "text"
