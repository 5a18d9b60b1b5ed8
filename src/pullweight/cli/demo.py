from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option

_PLAYERS_SHOWN = 10


def demo(
    method: o.MethodOption = None,
    seed: Annotated[int, Option(min=0, help="Another seed gives another league.")] = 0,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Save the simulated box scores, to try other commands on."),
    ] = None,
) -> None:
    """Simulate a league, score it, and explain its best player."""
    from shutil import get_terminal_size

    import polars as pl

    from pullweight import simulate
    from pullweight.cli.loading import fit_model
    from pullweight.cli.output import check_output, show
    from pullweight.files.export import export
    from pullweight.model.headlines import headline
    from pullweight.providers.reading import read
    from pullweight.views.terminal import explanation_view, scores_view

    check_output(output, [])
    league = simulate.league(seed=seed)
    if output:
        export([league.rows], output)
    table = read(league.rows)
    model = fit_model(table, o.Fitting(method))
    board = model.score(table).drop("league")
    agreement = board.join(league.skills, on="player").select(pl.corr("adjusted", "skill")).item()

    show(f"A simulated league: {board.height} players, {league.rows['game_id'].n_unique()} games.\n")
    show(scores_view(board.head(_PLAYERS_SHOWN), model.method, get_terminal_size().columns))
    show("")
    explanation = model.explain(table, board["player"][0])
    show(explanation_view(explanation, headline(table, explanation), model.method))
    show(f"\nThe correlation of these scores with the players' true skills is {agreement:.2f}.")
    show("Next, try `pullweight score FILE`, or `pullweight init FILE` for a new game.")
