from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option
from pullweight.cli.rated import Games, rated


def odds(
    games: Games,
    tournament: Annotated[
        Path, Option("--format", metavar="FILE", help="The tournament (TOML): its format, teams and results so far.")
    ],
    fixtures: Annotated[bool, Option("--fixtures", help="Forecast the coming matches instead.")] = False,
    runs: Annotated[int, Option(metavar="N", min=1, help="How many times to play it out.")] = 100_000,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same odds.")] = 0,
    sort: o.Sort = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Simulate a bracket or a league table, for each team's chance of each round and of the title."""
    from pullweight.cli.loading import paths_in
    from pullweight.cli.output import check_output, emit
    from pullweight.core.names import counted
    from pullweight.core.progress import log
    from pullweight.rating import Tournament
    from pullweight.table.ordering import sorted_by
    from pullweight.views.ratings import odds_view, ratings_view

    check_output(output, paths_in(games, games.state, tournament))
    rules = Tournament.load(tournament)
    found = rated(games)
    table = found.ratings.fixtures(rules) if fixtures else found.ratings.odds(rules, runs=runs, seed=seed)
    emit([sorted_by(table, sort)], output, ratings_view if fixtures else odds_view, top)
    found.report()
    if not fixtures:
        log.info("Played out %s, with seed %s.", counted(runs, "time"), seed)
