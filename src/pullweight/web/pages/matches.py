"""The scoreboards of series and games."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from pullweight.model.careers import in_order_of_play, records
from pullweight.model.grouping import grouped
from pullweight.model.scoreboards import best_of, scoreboard
from pullweight.views.wording import ordinal, tones
from pullweight.web.matches import Matches
from pullweight.web.pages.parts import Parts, parts_of
from pullweight.web.pages.tables import joined, plain_columns, runs, texts
from pullweight.web.site import MethodView


class Line(NamedTuple):
    """One player in a game or series."""

    player: str
    lineup: str
    slug: str
    has_page: bool
    games: int
    name: str
    about: str
    plain: Markup
    parts: Parts
    best: bool
    order: float


def series_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.series.keys if method_view.site_data.matches else ()


def game_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.games.keys if method_view.site_data.matches else ()


def _matches(method_view: MethodView) -> Matches:
    assert method_view.site_data.matches, "without games there are no slugs"
    return method_view.site_data.matches


def series(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    matches = _matches(method_view)
    names = [matches.series.keys[slug] for slug in slugs]
    lines = _lines(method_view, in_order_of_play(matches.by_series.of(names), "series"), "series")
    for name, (summary, results) in zip(names, _summaries(matches, names), strict=True):
        best = {player for player, *_ in method_view.best.get(name, ())}
        yield _match(matches, summary, results, None, [line._replace(best=line.player in best) for line in lines[name]])


def games(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    matches = _matches(method_view)
    ids = [matches.games.keys[slug] for slug in slugs]
    lines = _lines(method_view, matches.by_game.of(ids), "game")
    for game, (summary, results) in zip(ids, _summaries(matches, [matches.series_of[id] for id in ids]), strict=True):
        yield _match(matches, summary, results, game, lines[game])


def series_stamps(method_view: MethodView, slugs: Sequence[str]) -> list[list[object]]:
    matches = _matches(method_view)
    return _stamps(method_view, [matches.series.keys[slug] for slug in slugs])


def game_stamps(method_view: MethodView, slugs: Sequence[str]) -> list[list[object]]:
    matches = _matches(method_view)
    return _stamps(method_view, [matches.series_of[matches.games.keys[slug]] for slug in slugs])


def _stamps(method_view: MethodView, series: list[str]) -> list[list[object]]:
    """A game's page also shows the rest of its series. Grades from a ledger outlast the model that gave them."""
    by_series, hashes = _matches(method_view).by_series, method_view.line_hashes
    lines = method_view.series_by_player.frame
    shades: dict[str, list[str]] = {}
    for name, tone in zip(lines["series"], tones(lines["score"], method_view.method, method_view.average), strict=True):
        shades.setdefault(name, []).append(tone)
    return [[hashes[by_series.positions([name])].tobytes(), shades.get(name)] for name in series]


def _summaries(matches: Matches, series: list[str]) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """For each series, its row of the listing and its games' results."""
    results = matches.results_by_series.of(dict.fromkeys(series))
    rows, spans = results.to_dicts(), runs(results["series"])
    return ((summary, rows[spans[summary["series"]]]) for summary in matches.summaries.of(series).to_dicts())


def _match(
    matches: Matches, summary: dict[str, Any], results: list[dict[str, Any]], game: str | None, lines: list[Line]
) -> dict[str, Any]:
    """The scoreboard of a whole series, or of one game in it."""
    by_game: dict[str, dict[str, dict[str, Any]]] = {}
    for each in results:
        by_game.setdefault(each["game"], {})[each["lineup"]] = each
    teams = []
    for lineup, name, wins in zip(summary["lineup"], summary["teams"], summary["wins"], strict=True):
        if members := sorted((line for line in lines if line.lineup == lineup), key=lambda line: line.order):
            own = by_game[game][lineup] if game else {"side": None, "place": None, "final_score": wins, "won": wins}
            teams.append(
                {"id": lineup, "name": name, "lines": members, "wins": own["won"], "score": own["final_score"]}
                | {key: own[key] for key in ("side", "place")}
            )
    if not matches.has_teams and teams[0]["place"]:
        # Everyone for themselves: one table, in order of finishing.
        placed = [(ordinal(team["place"]), line) for team in teams for line in team["lines"]]
        lines = [line._replace(about=" · ".join(filter(None, (place, line.about)))) for place, line in placed]
        teams = [{"id": None, "name": "Players", "lines": lines, "wins": 0, "score": None, "side": None, "place": None}]

    tabs = {}
    for key, sides in by_game.items():
        ordered = [sides[lineup] for lineup in summary["lineup"] if lineup in sides]
        tabs[ordered[0]["number"]] = {"game": key, "slug": matches.games.of[key], "note": _winner(ordered)}
    missing = [n for n in range(1, min(len(tabs) + summary["missing_games"], 100) + 1) if n not in tabs]
    tabs |= dict.fromkeys(missing[: summary["missing_games"]])  # type: ignore[arg-type]
    return {
        "summary": summary,
        "about": next(iter(by_game[game].values())) if game else summary,
        "last_date": results[-1]["date"],
        "game": game,
        "only_result": _only_result(by_game[game]) if game else "",
        "tabs": sorted(tabs.items()) if len(tabs) > 1 else [],
        "series_address": matches.address(summary),
        "teams": teams,
        "best": [
            (line, team["name"] if len(teams) > 1 or matches.has_teams else "")
            for team in teams
            for line in team["lines"]
            if line.best
        ],
    }


def _only_result(sides: dict[str, dict[str, Any]]) -> str:
    """Where the data has one side of a game."""
    outcome = next(iter(sides.values()))["outcome"] if len(sides) == 1 else None
    return "" if outcome is None else "Won" if outcome > 0.5 else "Lost" if outcome < 0.5 else "Drew"


def _winner(sides: list[dict[str, Any]]) -> str:
    winners = [each for each in sides if each["won"]]
    return winners[0]["lineup_name"] if len(winners) == 1 else ""


def _spans(figures: Sequence[str]) -> Markup:
    return Markup("".join([f"<span>{each}</span>" for each in figures]))


def _lines(method_view: MethodView, rows: pl.DataFrame, unit: str) -> dict[str, list[Line]]:
    """The lines of each game or series, whose rows stand together."""
    site_data, picks_best, keys = method_view.site_data, method_view.method.picks_best, [unit, "player"]
    groups, found = grouped(rows, keys)
    units = grouped(found, [unit])[0]
    board = scoreboard(method_view.scorer, rows, groups)
    role = pl.col("role") if "role" in rows else pl.lit(None, pl.String)
    about = (
        rows.with_columns(role=role, shared=(pl.len().over("game", "lineup", role) > 1).any().over(unit))
        .group_by(keys, maintain_order=True)
        .agg(
            pl.col("lineup", "slug", "has_page", "role", "shared").first(),
            games=pl.len(),
            name=pl.coalesce("name", "player").last(),
            picks=pl.col("pick").drop_nulls().unique(maintain_order=True).str.join(", ").replace("", None),
        )
    )
    names, stats = texts(about["name"]), site_data.plain_stats
    plain = plain_columns(method_view, records(rows, site_data.profile, keys, stats), stats, single=unit == "game")
    # Where each role is filled once, the input's order is the one that fans know.
    order = pl.when(pl.col("shared") & picks_best).then(-pl.lit(board.score)).otherwise(0).fill_nan(float("inf"))
    fields = zip(
        *about.select("player", "lineup", "slug", "has_page", "games").to_dict(as_series=False).values(),
        names,
        joined(about, "role", "picks"),
        map(_spans, zip(*(each.cells for each in plain), strict=True) if plain else [()] * len(names)),
        parts_of(method_view, board, units, names),
        (best_of(board.score, units) & picks_best).tolist(),
        about.select(order).to_series().to_list(),
        strict=True,
    )
    lines = list(map(Line._make, fields))
    return {key: lines[span] for key, span in runs(found[unit]).items()}
