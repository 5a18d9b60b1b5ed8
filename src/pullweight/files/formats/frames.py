"""Other libraries' tables, of which only the needed columns are converted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.errors import InputError, UsageError
from pullweight.files.formats.records import column_of
from pullweight.files.formats.sheets import column_names
from pullweight.files.inputs import FrameInput, needed_columns
from pullweight.table import ColumnRequests, Input, Partition


@dataclass(frozen=True)
class _Deferred:
    columns: Sequence[str]
    fetch: Callable[[Sequence[str]], pl.DataFrame]
    label: str = "the table"
    dialect = FrameInput.dialect

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return FrameInput(self.fetch(needed_columns(self.columns, requests))).partitions(requests)


def open_frame(source: Any) -> Input:
    """A Polars, pandas or Arrow table as an input."""
    if isinstance(source, pl.DataFrame):
        return FrameInput(source)
    if isinstance(source, pl.LazyFrame):
        return _Deferred(_run(source.collect_schema).names(), partial(_collected, source))
    if type(source).__module__.partition(".")[0] == "pandas" and source.ndim == 2:
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        names = column_names(" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in source.columns)
        return _Deferred(names, partial(_from_pandas, source, names))
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return FrameInput(_run(partial(pl.DataFrame, source)))
    raise UsageError(
        f"Cannot read a {type(source).__name__}. Give a path, a list of dicts, or a Polars, pandas or Arrow table."
    )


def _run(query: Callable[[], Any]) -> Any:
    try:
        return query()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"Cannot read the table: {error}") from None


def _collected(query: pl.LazyFrame, columns: Sequence[str]) -> pl.DataFrame:
    # Run once and not in slices: a query need not give its rows in the same order twice.
    frame: pl.DataFrame = _run(query.select(columns).collect)
    return frame


def _from_pandas(source: Any, names: Sequence[str], wanted: Sequence[str]) -> pl.DataFrame:
    columns = zip(names, source.items(), strict=True)
    return pl.DataFrame([_pandas_column(name, cells) for name, (_, cells) in columns if name in wanted])


def _pandas_column(name: str, cells: Any) -> pl.Series:
    """Polars' own conversion refuses a column that mixes numbers and text."""
    dtype = cells.dtype
    if getattr(dtype, "tz", None):
        cells = cells.dt.tz_convert(None)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(name, cells.array.__arrow_array__())
    if not isinstance(cells.dtype, np.dtype) or dtype.kind not in "iufbMm":
        return column_of(name, cells.to_numpy(dtype=object, na_value=None).tolist())
    values = cells.to_numpy()
    return pl.Series(name, values.astype(f"{dtype.kind}8[us]") if dtype.kind in "Mm" else values)
