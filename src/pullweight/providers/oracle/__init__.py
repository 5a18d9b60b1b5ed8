"""Oracle's Elixir: professional League of Legends, a CSV file a year."""

from collections.abc import Sequence

from pullweight.core.names import fold
from pullweight.providers.base import Detected, Provider
from pullweight.providers.belonging import columns_of
from pullweight.table import Input

_SIGNATURE = {"gameid", "position", "gamelength", "result", "teamkills"}
# Beside a whole file, these are enough: a file of corrections need not have every column.
_ROW_KEY = {"gameid", "side", "position"}


class Oracle(Provider):
    profile = "lol"

    def detect(self, inputs: Sequence[Input]) -> Detected | None:
        headers = [columns_of(each) for each in inputs]
        folded = {header: set(map(fold, header)) for header in set(headers)}
        if not any(names >= _SIGNATURE for names in folded.values()):
            return None
        from pullweight.providers.oracle.view import OracleView

        files: list[Input] = []
        others: list[Input] = []
        for each, header in zip(inputs, headers, strict=True):
            (files if folded[header] >= _SIGNATURE or folded[header] >= _ROW_KEY else others).append(each)
        # Its shares are fractions, however a workbook shows them.
        return Detected(OracleView([getattr(file, "as_fractions", None) or file for file in files]), others)
