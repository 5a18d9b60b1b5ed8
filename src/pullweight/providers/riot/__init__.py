"""Riot's Match-V5: League of Legends matches and their timelines."""

from collections.abc import Sequence

from pullweight.providers.base import Detected, Provider, is_table
from pullweight.table import Input


class Riot(Provider):
    profile = "lol"

    def detect(self, inputs: Sequence[Input]) -> Detected | None:
        if all(map(is_table, inputs)):
            return None
        from pullweight.providers.riot.view import detect

        return detect(inputs)
