import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from pullweight.cli import options as o
from pullweight.core.errors import UsageError


class Per(StrEnum):
    player = "player"
    game = "game"
    history = "history"
    league = "league"


_LINEUP = "NAME,...|TEAM"


def rate(
    given: o.GameInput,
    per: Annotated[
        Per | None,
        Option(case_sensitive=False, help="Ratings, forecasts, or ratings after each game. [default: player]"),
    ] = None,
    tune_until: Annotated[
        str | None, Option(metavar="DATE", help="Learn the settings from games up to this date. [default: all]")
    ] = None,
    player: Annotated[str | None, Option(metavar="WHO", help="Show the history of one player.")] = None,
    lineup: Annotated[str | None, Option(metavar=_LINEUP, help="Forecast a game for this line-up.")] = None,
    against: Annotated[str | None, Option(metavar=_LINEUP, help="The other line-up.")] = None,
    side: Annotated[str | None, Option(metavar="NAME", help="The side of --lineup, such as home.")] = None,
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Continue a saved state with new or corrected games.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the state (JSON), to continue later.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Give the ratings as of this date (UTC).")] = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Rate players' skill, allowing for team-mates and opponents, and forecast games."""
    if (lineup is None) != (against is None) or (side and lineup is None):
        raise UsageError("A forecast needs both --lineup and --against.")
    if lineup is not None and (per or player):
        raise UsageError("A forecast for two line-ups cannot be combined with --per or --player.")
    if player and per not in (None, Per.history):
        raise UsageError(f"--player shows a history. For one player's rows, use --where name={player}.")
    if save and output and save.resolve() == output.resolve():
        raise UsageError("--save and --output need different files.")

    import polars as pl

    from pullweight import rating
    from pullweight.cli.loading import paths_in, read_input
    from pullweight.cli.output import check_output, emit
    from pullweight.core.names import counted
    from pullweight.core.progress import log
    from pullweight.views.ratings import latest_first, ratings_view

    check_output(output, paths_in(given, state))
    check_output(save, paths_in(given), table=False)
    saved = rating.Ratings.load(state) if state else None
    data = read_input(given, saved.profile if saved else None)
    if saved:
        ratings = saved.update(data.whole, tune_until=tune_until, until=until)
    else:
        ratings = rating.rate(data.whole, tune_until=tune_until, until=until)
    among = data.chosen if given.where or given.since else None

    if lineup is not None and against is not None:
        chance = ratings.forecast(_names(lineup), _names(against), side=side)
        frame = pl.DataFrame({"lineup": [lineup, against], "win_probability": [chance, 1 - chance]})
    elif player or per is Per.history:
        frame = ratings.history(player, among)
    else:
        tables = {Per.player: ratings.players, Per.game: ratings.games, Per.league: ratings.leagues}
        frame = tables[per or Per.player](among)
    if sys.stdout.isatty() and not output:
        frame = latest_first(frame)
    emit([frame], output, ratings_view, top)
    if save:
        ratings.save(save)
        log.info("Saved the state in %s.", save)
    data.report()
    log.info("Ratings as of %.10s, with settings learned from games up to %.10s.", ratings.as_of, ratings.tuned_until)
    if "last_game" in frame and (away := int((frame["last_game"] < ratings.active_since).sum())):
        log.info("Ranked last: %s with no game for a year.", counted(away, "player"))
    if per is Per.game:
        log.info("Each game was forecast with settings learned from earlier games only.")


def _names(lineup: str) -> str | list[str]:
    return [name for name in lineup.split(",") if name.strip()] if "," in lineup else lineup
