"""The canonical table: the one shape in which every method sees every game's data."""

from pullweight.table.layout import cohort_columns, stat_column, stat_columns
from pullweight.table.pieces import Need, Needs, Piece, Rows
from pullweight.table.table import Table

__all__ = ["Need", "Needs", "Piece", "Rows", "Table", "cohort_columns", "stat_column", "stat_columns"]
