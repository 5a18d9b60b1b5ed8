"""World of Tanks Blitz: snapshots of players' totals in each tank."""

from collections.abc import Sequence
from pathlib import Path

from pullweight.core.names import fold
from pullweight.files.inputs import all_columns
from pullweight.providers.base import Averages, Detected, Provider, is_table
from pullweight.table import ColumnRequest, Input


class Blitz(Provider):
    profile = "blitz"

    def detect(self, inputs: Sequence[Input]) -> Detected | None:
        if all(map(is_table, inputs)) and "tankid" not in map(fold, all_columns(inputs)):
            return None
        from pullweight.providers.blitz.view import detect

        return detect(inputs)

    def own_columns(self) -> list[ColumnRequest]:
        from pullweight.providers.blitz.view import own_columns

        return own_columns()

    def lacking(self, columns: Sequence[str]) -> list[str]:
        from pullweight.providers.blitz.view import lacking

        return lacking(columns)

    def averages(self, path: Path) -> Averages | None:
        from pullweight.providers.blitz.averages import tank_averages

        return tank_averages(path, self.profile)
