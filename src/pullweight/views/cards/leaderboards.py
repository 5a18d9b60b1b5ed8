"""The card of a leaderboard."""

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted
from pullweight.model import Model
from pullweight.model.box_scores import known_in
from pullweight.model.careers import records
from pullweight.model.lookup import matching
from pullweight.model.time_spans import whole_span
from pullweight.providers.reading import Data
from pullweight.table import Table
from pullweight.views.cards.canvas import MUTED, Canvas, Column, dotted
from pullweight.views.cards.card import Card
from pullweight.views.cards.parts import meaning, occasion, plain_columns, record_columns, score_column, shown_table
from pullweight.views.text import shown
from pullweight.views.wording import ADJUSTED, Wording, figures, score_texts

MOST_PLAYERS = 50
_MOST_PLAIN_STATS = 3


def leaderboard(
    model: Model, table: Table | Data, *, top: int = 10, min_games: int | None = None, title: str | None = None
) -> Card:
    """The top of the leaderboard. Ranks are within each league, so several leagues share the lines.

    Parameters
    ----------
    model : Model
    table : Table, or anything that `read` takes
        The rows to total. Its filters choose the league, role and period.
    top : int
        How many players to show, up to 50.
    min_games : int, optional
        Leave out those with fewer scored games.
    title : str, optional
        The line at the top. By default it names the game and the table's filters.

    Returns
    -------
    Card

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> pw.cards.leaderboard(pw.fit(table), table.filter({"role": "mid"}), top=5).text.splitlines()[0]
    'League of Legends · mid'
    """
    if not 1 <= top <= MOST_PLAYERS:
        raise UsageError(f"A card shows from 1 to {MOST_PLAYERS} players, not {top}.")
    table = shown_table(model, table)
    profile, method, wording = table.profile, model.method, Wording(table.profile)
    board = model.score(table, min_games=min_games)
    if board.is_empty():
        raise UsageError(f"Nobody has {counted(min_games or 1, wording.game)}.")
    board = board if "league" in board else board.with_columns(league=pl.lit(None, pl.String))
    leagues, lines = board["league"].n_unique(), _first_lines(board, top)
    rows = matching(table, pl.col("player").cast(pl.String).is_in(lines["player"].implode()))
    stats = known_in(rows, profile)[:_MOST_PLAIN_STATS]
    found = records(rows.cast({"player": pl.String}), profile, ["player"], stats)
    lines = lines.join(found, on="player", maintain_order="left")

    own_league = [] if leagues > 1 else lines["league"].drop_nulls()[:1].to_list()
    canvas = Canvas(occasion(table, title, own_league))
    heading = f"Top {lines.height}" if leagues == 1 else "Top of each league"
    heading = " ".join([*(f"{shown(league)}:" for league in own_league), heading, "by", method.title])
    canvas.heading(heading)
    among = counted(board.height, "player")
    among += f" with at least {counted(min_games, wording.game)}" if min_games else ""
    if leagues > 1:
        listed = lines["league"].n_unique()
        among += f" in {leagues} leagues" + (f", of which these {listed} played most" if listed < leagues else "")
    canvas.note(dotted(wording.period(whole_span(table)), among))

    about = [key for key in ("league" if leagues > 1 else "", "team", "role") if key in lines]
    scores = [score_column(model, method.title, lines["score"])]
    luck = f"Ranks allow for luck, so a few good {wording.games} count for less."
    if lines["adjusted"].count():
        plain = Column(method.title, score_texts(lines["score"].to_numpy(), method))
        scores = [plain, score_column(model, ADJUSTED, lines["adjusted"])]
        luck = f"Ranks follow {ADJUSTED}, the score allowing for luck: a few good {wording.games} count for less."
    elif lines["score"].is_sorted(descending=True):
        luck = ""
    notes = [dotted(*(line[key] for key in about)) for line in lines.iter_rows(named=True)]
    canvas.table(
        [
            Column("#", figures(lines["rank"].to_numpy(), 0), colour=MUTED),
            Column("Player", lines["name"].to_list(), notes=notes),
            *record_columns(wording, lines),
            *plain_columns(wording, lines, stats),
            *scores,
        ]
    )
    apart = "Ranks are within each league, as scores ignore the opposition." if leagues > 1 else ""
    return canvas.finished(apart, luck, meaning(model))


def _first_lines(board: pl.DataFrame, top: int) -> pl.DataFrame:
    """As many from each league, and the leagues with most games if not all fit."""
    each = max(top // board["league"].n_unique(), 1)
    board = board.sort(-pl.col("games").sum().over("league"), "league", maintain_order=True)
    return board.filter(pl.int_range(pl.len()).over("league") < each).head(top)
