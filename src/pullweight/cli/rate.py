import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option
from pullweight.cli.rated import Games, Tier, rated
from pullweight.core.errors import UsageError


class Per(StrEnum):
    player = "player"
    team = "team"
    game = "game"
    history = "history"
    league = "league"
    pick = "pick"


_LINEUP = "NAME,...|TEAM"


def rate(
    games: Games,
    where: o.Where = None,
    since: o.Since = None,
    per: Annotated[
        Per | None,
        Option(help="Ratings, forecasts, or ratings after each game. [default: player]"),
    ] = None,
    player: Annotated[str | None, Option(metavar="WHO", help="Show the history of one player.")] = None,
    team: Annotated[str | None, Option(metavar="NAME", help="Show the history of one team.")] = None,
    lineup: Annotated[str | None, Option(metavar=_LINEUP, help="Forecast a game for this line-up.")] = None,
    against: Annotated[
        str | None, Option(metavar=_LINEUP, help="The other line-up or, with --player, another player.")
    ] = None,
    side: Annotated[str | None, Option(metavar="NAME", help="The side of --lineup, such as home.")] = None,
    best_of: Annotated[int | None, Option(metavar="N", min=1, help="Forecast a series, with each score.")] = None,
    swap: Annotated[
        list[str] | None,
        Option(metavar="OUT=IN", help="Forecast --lineup with and without a signing, by default against its league."),
    ] = None,
    draft: Annotated[bool, Option("--draft", help="Forecast each game knowing its picks, such as champions.")] = False,
    min_games: o.MinGames = None,
    tier: Tier = None,
    sort: o.Sort = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the state (JSON), to continue later.")] = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Rate players' and teams' skill, allowing for team-mates and opponents, and forecast games."""
    if draft and (lineup or player or team or per not in (None, Per.game, Per.pick)):
        raise UsageError("--draft goes with --per game, or --per pick. It changes no rating.")
    per = Per.game if draft and per is None else per
    if swap and lineup is None:
        raise UsageError("--swap needs the team, as --lineup TEAM.")
    if lineup is not None and (per or player or team):
        raise UsageError("A forecast for two line-ups cannot be combined with --per, --player or --team.")
    if not swap and ((lineup is None) != (against is None or bool(player)) or ((side or best_of) and lineup is None)):
        raise UsageError("A forecast needs both --lineup and --against.")
    if player and (team or per not in (None, Per.history)):
        raise UsageError(f"--player shows a history. For one player's rows, use --where name={player}.")
    if team and per not in (None, Per.history, Per.team):
        raise UsageError(f"--team shows a history. For one team's rows, use --where team={team}.")
    boards = (None, Per.player, Per.team, *([] if tier else [Per.pick]))
    if (min_games or tier) and (lineup or player or team or per not in boards):
        raise UsageError("--min-games and --tier choose from the leaderboards of players and teams.")
    if games.state and not games.files and per in (Per.game, Per.history) and not (player or team):
        raise UsageError(f"With a state, --per {per} lists the new games, so it needs their files.")
    if save and output and save.resolve() == output.resolve():
        raise UsageError("--save and --output need different files.")
    swaps = _swaps(swap or [])

    from pullweight.cli.loading import paths_in
    from pullweight.cli.output import check_output, emit
    from pullweight.core.names import counted
    from pullweight.core.progress import log
    from pullweight.table.ordering import sorted_by
    from pullweight.views.ratings import latest_first, ratings_view

    check_output(output, paths_in(games, games.state))
    check_output(save, paths_in(games), table=False)
    found = rated(games, where, since)
    ratings, among = found.ratings, found.among

    if lineup is not None and swaps:
        frame = ratings.swap(lineup, swaps, against=against, best_of=best_of or 1, side=side)
    elif lineup is not None and against is not None:
        frame = ratings.series(lineup, against, best_of=best_of or 1, side=side)
    elif player and against is not None:
        frame = ratings.compare(player, against)
    elif team:
        frame = ratings.team_history(team, among)
    elif player or per is Per.history:
        frame = ratings.history(player, among)
    elif per in (None, Per.player, Per.team):
        frame = (ratings.teams if per is Per.team else ratings.players)(among, min_games=min_games, tier=tier)
    elif per is Per.pick:
        frame = ratings.picks(among, min_games=min_games)
    else:
        frame = ratings.games(among, draft=draft) if per is Per.game else ratings.leagues(among)
    if sys.stdout.isatty() and not output:
        frame = latest_first(frame)
    emit([sorted_by(frame, sort)], output, ratings_view, top, one_list=bool(sort))
    if save:
        ratings.save(save)
        log.info("Saved the state in %s.", save)
    found.report()
    if "active" in frame and (away := int((~frame["active"]).sum())):
        log.info("Ranked last: %s that broke up or had no game for a year.", counted(away, "team"))
    elif (
        "player" in frame and "last_game" in frame and (away := int((frame["last_game"] < ratings.active_since).sum()))
    ):
        log.info("Ranked last: %s with no game for a year.", counted(away, "player"))
    if "group" in frame:
        log.info(
            "Too few games and players link some of these leagues, so each group has ranks of its own, and ratings "
            "cannot be compared between groups. For one ranking, give the leagues' tiers in the profile's [leagues]."
        )
    if per is Per.game:
        log.info("Each game was forecast with settings learned from earlier games only.")


def _swaps(given: list[str]) -> dict[str, str]:
    swaps: dict[str, str] = {}
    for each in given:
        leaving, _, joining = (part.strip() for part in each.partition("="))
        if not (leaving and joining):
            raise UsageError(f"--swap takes OUT=IN, not {each!r}.")
        if leaving in swaps:
            raise UsageError(f"{leaving} can only be swapped once.")
        swaps[leaving] = joining
    return swaps
