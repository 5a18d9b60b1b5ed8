"""The canonical table: the one shape in which every method sees every game's data."""

from pullweight.table.layout import cohort_columns, stat_column, stat_columns
from pullweight.table.partitions import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.table import Table

__all__ = [
    "ColumnRequest",
    "ColumnRequests",
    "Input",
    "Partition",
    "Rows",
    "Table",
    "cohort_columns",
    "stat_column",
    "stat_columns",
]
