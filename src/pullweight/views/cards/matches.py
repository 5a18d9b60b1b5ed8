"""The scoreboard of a series or a game, as a card."""

from typing import Any

import polars as pl

from pullweight.core.names import counted
from pullweight.model import Model
from pullweight.model.box_scores import known_in
from pullweight.model.careers import in_order_of_play, records
from pullweight.model.match_lookup import match_rows
from pullweight.model.matches import game_results, series_results
from pullweight.model.picks import with_picks
from pullweight.model.series import series_scores
from pullweight.model.time_spans import time_spans
from pullweight.providers.reading import Data
from pullweight.table import Table
from pullweight.views.cards.canvas import GOLD, INK, LEFT, MUTED, RIGHT, Canvas, Column, dotted
from pullweight.views.cards.card import WIDTH, Card
from pullweight.views.cards.lettering import cut_to, width_of
from pullweight.views.cards.parts import meaning, plain_columns, score_column, shown_table, with_scores
from pullweight.views.text import shown
from pullweight.views.wording import Wording, clock, figure, ordinal, result_text, score_text, titled

_MOST_LINES, _MOST_GAMES, _MOST_BEST = 60, 14, 3
_OUTCOMES = {"W": "Won", "L": "Lost", "D": "Drawn"}
Row = dict[str, Any]


def series(
    model: Model,
    table: Table | Data,
    series: str | int | None = None,
    game: str | int | None = None,
    *,
    title: str | None = None,
) -> Card:
    """The result of a series or a game, its best player, and everyone's box score and score.

    Parameters
    ----------
    model : Model
    table : Table, or anything that `read` takes
        Rows of games. Its filters choose the series, which is then shown whole.
    series : str or int, optional
        Its name, as `Model.score` gives it. By default, the latest. A game outside any series is a series of one.
    game : str or int, optional
        Show only the game with this id.
    title : str, optional
        The line at the top. By default it names the game that is played.

    Returns
    -------
    Card

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> "Best player of the game" in pw.cards.series(pw.fit(table), table, game=1).text
    True
    """
    table = shown_table(model, table)
    profile, wording, method = table.profile, Wording(table.profile), model.method
    rows, one = match_rows(table, series, game)
    about = [key for key in ("league",) if key in rows]
    results = game_results(rows, profile, about)
    summary = series_results(rows, results, about).row(0, named=True)
    length = summary["games"] + summary["missing_games"]
    if one := one or (summary["game"] if length == 1 else None):
        rows, results = rows.filter(game=one), results.filter(game=one)
    teams = _teams(summary, results, single=bool(one))

    canvas = Canvas(dotted(profile.title, summary.get("league")) if title is None else title)
    if len(teams) > 1:
        _result(canvas, teams, decided=bool(one) or not summary["missing_games"])
    else:
        # One club's own sheet.
        outcomes = " ".join(result_text(outcome, None, None) for outcome in results["outcome"])
        canvas.heading(dotted(teams[0]["name"] if "team" in rows else "", _OUTCOMES.get(outcomes, outcomes)))
    period, first = wording.period(time_spans(rows, profile)[None]), results.row(0, named=True)
    period = period if "date" in rows and rows["date"].count() else ""
    if one:
        which = f"{titled(wording.game)} {first['number']}" if length > 1 else ""
        has_score = len(teams) == 2 and teams[0]["score"] is not None and "final_score" in profile.show.labels
        unit = f"Score in {wording.label('final_score').lower()}" if has_score else ""
        lasted = f"Length {clock(first['length'])}" if first["length"] else ""
        canvas.note(dotted(period, which, lasted, unit) or f"{titled(wording.game)} {one}")
    else:
        canvas.note(dotted(period, f"A series of {counted(length, wording.game)}"))
        if lacking := summary["missing_games"]:
            verb = "is" if lacking == 1 else "are"
            canvas.note(
                f"{counted(lacking, wording.game)} of this series {verb} not in the data, so its result and scores "
                "are of the rest.",
                GOLD,
            )
        canvas.tiles(_winners(results, wording)[:_MOST_GAMES], 14)

    stats = known_in(rows, profile)
    lines = _lines(model, Table.of(profile, rows), records(with_scores(model, rows), profile, ["player"], stats), teams)
    canvas.y += 8
    for best in lines.filter("best").head(_MOST_BEST).iter_rows(named=True):
        name, score = cut_to(280, shown(best["name"]), 16), f"{method.title} {score_text(best['score'], method)}"
        canvas.note(f"Best player of the {wording.game if one else 'series'}: {name}, {score}", GOLD, 16)
    cut, lines = max(lines.height - _MOST_LINES, 0), lines.head(_MOST_LINES)
    alone = lines["lineup"].n_unique() == lines.height > 2
    notes = [
        dotted(
            ordinal(teams[line["side"]]["place"]) if alone else "",
            line["role"],
            line["picks"],
            counted(line["played"], wording.game) if not one and line["played"] < summary["games"] else "",
        )
        for line in lines.iter_rows(named=True)
    ]
    sides = lines.with_row_index().group_by("side", maintain_order=True).agg(pl.min("index"), pl.len()).rows()
    canvas.table(
        [
            Column("Player", lines["name"].to_list(), notes=notes),
            *plain_columns(wording, lines, stats, single=bool(one)),
            score_column(model, method.title, lines["score"]),
        ],
        []
        if alone or len(teams) == 1
        else [(teams[side]["title"], range(start, start + count)) for side, start, count in sides],
    )
    return canvas.finished(
        f"There is no room for {counted(cut, 'player')}." if cut else "",
        "" if one else f"Figures are means over the {wording.games} played.",
        meaning(model),
    )


def _teams(summary: Row, results: pl.DataFrame, single: bool) -> list[Row]:
    """Each line-up's `name`, `title`, `wins`, `score` and `place`."""
    own = {each["lineup"]: each for each in results.iter_rows(named=True)}
    teams = []
    for lineup, name, wins in zip(summary["lineup"], summary["teams"], summary["wins"], strict=True):
        team = {"lineup": lineup, "name": name, "title": name, "wins": wins, "score": wins, "place": None}
        if single and (game := own.get(lineup)):
            side = titled(game["side"]) if game["side"] and game["side"] != name else ""
            place = ordinal(game["place"])
            team |= {"wins": game["won"], "score": game["final_score"], "place": game["place"]}
            team["title"] = dotted(place, name, "Won" if game["won"] and not place else "", side)
        teams += [team] if lineup in own else []
    return teams


def _result(canvas: Canvas, teams: list[Row], decided: bool) -> None:
    most = max(team["wins"] for team in teams)
    if len(teams) != 2:
        winners = [team["name"] for team in teams if decided and most and team["wins"] == most]
        canvas.heading(f"Won by {', '.join(winners)}" if winners else " v ".join(team["name"] for team in teams[:3]))
        return
    scores = [team["score"] for team in teams]
    scoreline = "v" if None in scores else "\N{EN DASH}".join(map(figure, scores))
    half, y = width_of(scoreline, 34, bold=True) / 2 + 18, canvas.y + 44
    canvas.text(scoreline, WIDTH / 2, y + 3, 34, bold=True, anchor="middle")
    room = (RIGHT - LEFT) / 2 - half
    left, right = (INK if team["wins"] == most or not decided else MUTED for team in teams)
    canvas.text(teams[0]["name"], WIDTH / 2 - half, y, 26, left, bold=True, anchor="end", room=room, smallest=16)
    canvas.text(teams[1]["name"], WIDTH / 2 + half, y, 26, right, bold=True, room=room, smallest=16)
    canvas.say(teams[0]["name"], scoreline, teams[1]["name"], between=" ")
    canvas.y += 58


def _winners(results: pl.DataFrame, wording: Wording) -> list[tuple[str, str]]:
    winner = pl.when(pl.col("won").sum() == 1).then(pl.col("lineup_name").filter("won").first())
    games = results.group_by("game", maintain_order=True).agg(pl.col("number", "length").first(), winner=winner)
    return [
        (dotted(f"{titled(wording.game)} {number}", clock(length)), winner or "No winner")
        for _, number, length, winner in games.iter_rows()
    ]


def _lines(model: Model, match: Table, found: pl.DataFrame, teams: list[Row]) -> pl.DataFrame:
    """The players' `records`, with whom they are and which `side` of the `teams`, in the order of a scoreboard."""
    rows = with_picks(in_order_of_play(match.frame), match.profile)
    rows = rows.with_columns(
        pl.col(key).cast(pl.String) if key in rows else pl.lit(None, pl.String).alias(key) for key in ("name", "role")
    )
    lines = (
        rows.with_columns(shared=(pl.len().over("game", "lineup", "role") > 1).any())
        .group_by("player", maintain_order=True)
        .agg(
            pl.col("lineup", "role", "shared").first(),
            played=pl.len(),
            name=pl.coalesce("name", pl.col("player").cast(pl.String)).last(),
            picks=pl.col("pick").drop_nulls().unique(maintain_order=True).str.join(", "),
        )
        .join(found, on="player", maintain_order="left")
    )
    best = []
    if model.method.picks_best and lines["score"].count():
        best = series_scores(model.scorer, match).filter("best")["player"].to_list()
    sides = {team["lineup"]: index for index, team in enumerate(teams)}
    lines = lines.with_columns(
        side=pl.col("lineup").replace_strict(sides), best=pl.col("player").cast(pl.String).is_in(best)
    )
    # Where each role is filled once, the input's order is the one that fans know.
    within = pl.when(pl.col("shared") & model.method.picks_best).then(-pl.col("score")).otherwise(0)
    return lines.sort("side", within, nulls_last=True, maintain_order=True)
