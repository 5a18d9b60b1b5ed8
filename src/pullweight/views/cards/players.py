"""The cards of one player, and of two side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.model import Model
from pullweight.model.explanation import Explanation
from pullweight.model.headlines import Headline, headline
from pullweight.providers.reading import Data
from pullweight.table import Table
from pullweight.views.cards.canvas import INK, LEFT, MUTED, RIGHT, ROW, Anchor, Canvas, Column, dotted
from pullweight.views.cards.card import WIDTH, Card
from pullweight.views.cards.lettering import width_of
from pullweight.views.cards.parts import meaning, occasion, shown_table
from pullweight.views.summaries import Summary, summary_of
from pullweight.views.wording import ADJUSTED, NOTHING, Wording, figure, points_texts, score_text, tones

_MOST_PLAIN_STATS = 14
_MIDDLE, _LABEL_ROOM, _LONGEST_BAR = WIDTH / 2, 190, 70


class Explained(NamedTuple):
    explanation: Explanation
    headline: Headline
    summary: Summary
    tone: str
    stats: pl.DataFrame
    """Those that counted, each with its `effect`."""

    @classmethod
    def of(cls, model: Model, table: Table, who: str | int, game: str | int | None = None) -> "Explained":
        explanation = model.explain(table, who, game)
        heading = headline(table, explanation)
        summary = summary_of(explanation, heading, model.method)
        stats = explanation.stats.with_columns(effect=pl.Series(explanation.effects)).drop_nulls("standing")
        (tone,) = tones([explanation.score], model.method, model.average_score)
        return cls(explanation, heading, summary, tone, stats)

    @property
    def names(self) -> list[str]:
        return [self.explanation.summary["player"], self.explanation.summary["name"]]


def player(
    model: Model, table: Table | Data, player: str | int, game: str | int | None = None, *, title: str | None = None
) -> Card:
    """One player's score, box score, and the part that each stat plays.

    Parameters
    ----------
    model : Model
    table : Table, or anything that `read` takes
        Rows that include the player's. Its filters choose the period.
    player : str or int
        A name or an id.
    game : str or int, optional
        Show this game, instead of all the player's rows.
    title : str, optional
        The line at the top. By default it names the game and the table's filters.

    Returns
    -------
    Card

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> pw.cards.player(pw.fit(table), table, 1, title="Player of the week").text.splitlines()[0]
    'Player of the week'
    """
    table = shown_table(model, table)
    who = Explained.of(model, table, player, game)
    summary, wording, stats = who.summary, Wording(table.profile), who.stats.sort("effect", descending=True)
    canvas = Canvas(occasion(table, title, who.names))
    canvas.heading(summary.name, dotted(*summary.about), (summary.method, summary.score, who.tone))
    canvas.note(dotted(summary.period, summary.extent.removeprefix(f"the {wording.game}").strip()))
    canvas.note(dotted(*summary.facts), MUTED)
    canvas.tiles(summary.box_score[:_MOST_PLAIN_STATS])
    values, typical = wording.stat_lines(stats)
    largest = max(map(abs, stats["effect"])) or 1
    canvas.table(
        [
            Column("Stat", list(map(wording.label, stats["stat"])), notes=()),
            Column("Value", values),
            Column("Typical", typical, colour=MUTED),
            Column("", bars=[effect / largest for effect in stats["effect"]]),
            Column("Points", points_texts(stats["points"], model.method)),
        ]
    )
    return canvas.finished(meaning(model))


def comparison(
    model: Model, table: Table | Data, player: str | int, against: str | int, *, title: str | None = None
) -> Card:
    """Two players side by side.

    Parameters
    ----------
    model : Model
    table : Table, or anything that `read` takes
        Rows that include both players'. Its filters choose the period.
    player, against : str or int
        A name or an id, for the left and the right.
    title : str, optional
        The line at the top. By default it names the game and the table's filters.

    Returns
    -------
    Card

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> "K/D/A" in pw.cards.comparison(pw.fit(table), table, 1, 6).text
    True
    """
    table = shown_table(model, table)
    pair = [Explained.of(model, table, who) for who in (player, against)]
    if pair[0].names == pair[1].names:
        raise UsageError(f"Both are {pair[0].summary.name}. Name two players to compare.")
    wording = Wording(table.profile)
    canvas = Canvas(occasion(table, title, [*pair[0].names, *pair[1].names]))
    _two_headings(canvas, pair)

    records = [_record(model, each) for each in pair]
    scored = {wording.label(stat) for each in pair for stat in each.stats["stat"]}
    for index, label in enumerate(label for label in records[0] | records[1] if label not in scored):
        _two_figures(canvas, index, label, [each.get(label, NOTHING) for each in records])
    canvas.y += 12

    largest = max(abs(effect) for each in pair for effect in each.stats["effect"]) or 1
    values = [dict(zip(each.stats["stat"], wording.stat_lines(each.stats)[0], strict=True)) for each in pair]
    bars = [dict(zip(each.stats["stat"], each.stats["effect"] / largest, strict=True)) for each in pair]
    counted = [stat for stat in model.method.stats if stat in values[0] or stat in values[1]]
    for index, stat in enumerate(counted):
        _two_figures(canvas, index, wording.label(stat), [each.get(stat, NOTHING) for each in values])
        for axis, lengths in zip((LEFT + _LONGEST_BAR, RIGHT - _LONGEST_BAR), bars, strict=True):
            canvas.box(axis - 0.5, canvas.y - ROW, 1, ROW, MUTED)
            canvas.bar(axis, canvas.y - ROW / 2, _LONGEST_BAR * lengths.get(stat, 0))
    key = "A bar shows how far the stat lifts or lowers the score, against what is typical of the player's own cohort."
    return canvas.finished(key, meaning(model))


def _record(model: Model, who: Explained) -> dict[str, str]:
    line, luck = who.explanation.summary, {}
    if line["adjusted"] is not None:
        luck = {ADJUSTED: score_text(line["adjusted"], model.method), "Percentile": figure(line["percentile"], 0)}
    return luck | dict(who.summary.box_score[:_MOST_PLAIN_STATS])


def _two_headings(canvas: Canvas, pair: Sequence[Explained]) -> None:
    sides: list[tuple[float, Anchor]] = [(LEFT, "start"), (RIGHT, "end")]
    y, room = canvas.y, _MIDDLE - LEFT - 10
    for who, (x, anchor) in zip(pair, sides, strict=True):
        summary = who.summary
        canvas.text(summary.name, x, y + 36, 26, bold=True, anchor=anchor, room=room, smallest=17)
        lines = dotted(*summary.about), summary.period, summary.extent
        for index, line in enumerate(lines if any(each.summary.about for each in pair) else lines[1:]):
            colour = INK if line == summary.period else MUTED
            canvas.text(line, x, y + 58 + 19 * index, 13, colour, anchor=anchor, room=room, smallest=10)
        canvas.say(summary.name, *lines)
    canvas.y += 130 if any(each.summary.about for each in pair) else 111
    for who, side in zip(pair, (-1, 1), strict=True):
        width = width_of(who.summary.score, 34, bold=True) + 24 * who.tone.startswith("#")
        left = _MIDDLE + side * (_LABEL_ROOM + width) / 2 - width / 2
        canvas.score(who.summary.score, who.tone, left, canvas.y + 10, width, 34)
    canvas.text(pair[0].summary.method, _MIDDLE, canvas.y + 15, 15, MUTED, anchor="middle", room=_LABEL_ROOM - 10)
    canvas.say(f"{pair[0].summary.method} {pair[0].summary.score}", pair[1].summary.score, between=" v ")
    canvas.y += 44


def _two_figures(canvas: Canvas, index: int, label: str, values: Sequence[str]) -> None:
    canvas.stripe(index, ROW)
    y = canvas.y + ROW / 2 + 5
    canvas.text(label, _MIDDLE, y, 13, MUTED, anchor="middle", room=_LABEL_ROOM - 16, smallest=10)
    canvas.text(values[0], _MIDDLE - _LABEL_ROOM / 2, y, bold=True, anchor="end")
    canvas.text(values[1], _MIDDLE + _LABEL_ROOM / 2, y, bold=True)
    canvas.say(f"{label} {values[0]}", values[1], between=" v ")
    canvas.y += ROW
