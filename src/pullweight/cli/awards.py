from enum import StrEnum
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option


class Every(StrEnum):
    day = "day"
    week = "week"
    month = "month"


def awards(
    given: o.Input,
    scoring: o.Scoring,
    every: Annotated[Every | None, Option(help="Give them for each such period, and not for all the rows.")] = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Name the best player, and the best in each role, in each league. The filters choose the period."""
    from pullweight.cli.loading import paths_in, read_and_model
    from pullweight.cli.output import check_output, emit, scores_on_screen
    from pullweight.model.awards import awards

    check_output(output, paths_in(given, scoring.model, scoring.ledger))
    data, used = read_and_model(given, scoring)
    emit([awards(data.chosen, every.value if every else None, model=used)], output, scores_on_screen(used), top)
    data.report()
