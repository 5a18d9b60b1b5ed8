from enum import StrEnum
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option
from pullweight.methods import METHODS


class EvaluationTable(StrEnum):
    figures = "figures"
    comparisons = "comparisons"
    roles = "roles"
    farming = "farming"
    omitted = "omitted"


def evaluate(
    given: o.Input,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Compare only these: {', '.join(METHODS)} or rating. [default: all that fit]"),
    ] = None,
    table: Annotated[EvaluationTable, Option(help="Which table to show or write.")] = EvaluationTable.figures,
    output: o.Output = None,
) -> None:
    """Test the methods on games that they have not seen, against plain win rate, and say which score to trust."""
    import sys
    from shutil import get_terminal_size

    from pullweight import evaluation
    from pullweight.cli.loading import paths_in, read_input
    from pullweight.cli.output import check_output, emit, show
    from pullweight.cli.reporting import say
    from pullweight.views.evaluations import details_view, evaluation_view, in_words

    check_output(output, paths_in(given))
    data = read_input(given)
    result = evaluation.evaluate(data.whole, method, among=data.chosen)
    data.report()
    if sys.stdout.isatty() and not output and table is EvaluationTable.figures:
        show(evaluation_view(result, get_terminal_size().columns))
    else:
        frame = getattr(result, table)
        emit([frame], output, details_view, top=frame.height)
        say("\n".join(in_words(result)))
