from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import click

from pullweight.cli import options as o
from pullweight.cli.parameters import Option, command_of

Who = Annotated[str, Option(metavar="WHO", help="The player's name or id.")]
Game = Annotated[str | None, Option(metavar="ID", help="Show only this game.")]


@dataclass(frozen=True)
class Picture:
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Write a .png or .svg file.")]
    title: Annotated[
        str | None, Option(metavar="TEXT", help="The line at the top. [default: the game and the filters]")
    ] = None


def _save(kind: str, given: o.GameInput, scoring: o.Scoring, picture: Picture, **what: object) -> None:
    from pullweight.cli.loading import paths_in, read_and_model
    from pullweight.cli.output import check_output
    from pullweight.core.progress import log
    from pullweight.model.headlines import for_display
    from pullweight.model.match_lookup import match_rows
    from pullweight.table import Table
    from pullweight.views import cards
    from pullweight.views.cards.card import check_card

    check_card(picture.output)
    check_output(picture.output, paths_in(given, scoring.model, scoring.ledger), table=False)
    whole_games = kind == "series" and scoring.ledger
    unpublished = replace(scoring, ledger=None, regrade=None)
    data, used = read_and_model(given, unpublished if whole_games else scoring, carry=for_display)
    if whole_games:
        # A scoreboard shows rows that the filters leave out, and their grades are published with it.
        rows, _ = match_rows(used.suited(data.chosen), what["series"], what["game"])
        used = used.with_ledger(Table.of(data.chosen.profile, rows), whole_games, regrade=scoring.regrade or ())
    getattr(cards, kind)(used, data.chosen, title=picture.title, **what).save(picture.output)
    log.info("Wrote %s.", picture.output)
    data.report()


def player(given: o.Input, player: Who, picture: Picture, scoring: o.Scoring, game: Game = None) -> None:
    """One player's score, box score and stats."""
    _save("player", given, scoring, picture, player=player, game=game)


def comparison(
    given: o.Input,
    player: Who,
    against: Annotated[str, Option(metavar="WHO", help="The other player.")],
    picture: Picture,
    scoring: o.Scoring,
) -> None:
    """Two players side by side."""
    _save("comparison", given, scoring, picture, player=player, against=against)


def series(
    given: o.GameInput,
    picture: Picture,
    scoring: o.Scoring,
    series: Annotated[
        str | None, Option(metavar="NAME", help="As `score --per series` gives it. [default: the latest chosen]")
    ] = None,
    game: Game = None,
) -> None:
    """The scoreboard of a series or a game."""
    _save("series", given, scoring, picture, series=series, game=game)


def leaderboard(
    given: o.Input,
    picture: Picture,
    scoring: o.Scoring,
    top: Annotated[int, Option(metavar="N", help="How many players to show, up to 50.")] = 10,
    min_games: o.MinGames = None,
) -> None:
    """The top of the leaderboard."""
    _save("leaderboard", given, scoring, picture, top=top, min_games=min_games)


def session(
    given: o.Input,
    picture: Picture,
    scoring: o.Scoring,
    player: Annotated[str | None, Option(metavar="WHO", help="Needless if the filters choose only one.")] = None,
) -> None:
    """A player's session (today's, without --session) beside their career, from snapshots of totals."""
    careers = replace(given, session=None, until=None)
    _save("session", careers, scoring, picture, player=player, session=given.session, until=given.until)


card = click.Group(
    "card",
    [command_of(each) for each in (player, comparison, series, leaderboard, session)],
    help="Draw a picture to post, as .png or .svg.",
)
