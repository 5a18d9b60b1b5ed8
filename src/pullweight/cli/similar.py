from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option
from pullweight.cli.rated import Games, Tier, rated


def similar(
    games: Games,
    player: Annotated[str, Option(metavar="WHO", help="The player to find others like, by name or id.")],
    where: o.Where = None,
    since: o.Since = None,
    min_rating: Annotated[
        float | None, Option(metavar="POINTS", help="Leave out those who are rated lower. [default: well below WHO]")
    ] = None,
    min_games: Annotated[
        int | None, Option(metavar="N", min=1, help="Leave out those with fewer games. [default: 10]")
    ] = None,
    tier: Tier = None,
    sort: o.Sort = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Find players of the same role with a like style, however good they are."""
    from pullweight.cli.loading import paths_in
    from pullweight.cli.output import check_output, emit
    from pullweight.core.progress import log
    from pullweight.views.ratings import similar_view

    check_output(output, paths_in(games, games.state))
    found = rated(games, where, since)
    players = found.ratings.similar(
        player, found.among, min_rating=min_rating, min_games=min_games, tier=tier, sort=sort
    )
    emit([players], output, similar_view, top, one_list=True)
    found.report()
    log.info("Differences are from %s, in standard deviations among the players.", player)
