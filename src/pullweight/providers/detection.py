"""The formats that need no profile. A provider's code is imported only for input that may be its own."""

from collections.abc import Sequence

from pullweight.providers.base import StoreInput, is_table
from pullweight.providers.oracle import view as oracle
from pullweight.table import Input


def provided(inputs: Sequence[Input]) -> tuple[list[Sequence[Input]], Sequence[Input]]:
    """The providers' views of the inputs, grouped by game, and the inputs that no provider knows."""
    if all(map(is_table, inputs)) and (professional := oracle.adapt(inputs)):
        return [[professional]], []

    from pullweight.providers import blitz, riot

    matches, rest = riot.claim(inputs)
    tanks, rest = blitz.claim(rest)
    elixir = [each for each in rest if oracle.adapt([each])]
    games = [[view for view in views if view] for views in ([matches, oracle.adapt(elixir)], [tanks])]
    return [views for views in games if views], [
        each for each in rest if each not in elixir and not isinstance(each, StoreInput)
    ]
