"""The power ranking, and each team's page."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import polars as pl

from pullweight.core.names import counted
from pullweight.model.careers import records, team_records
from pullweight.views.text import shown
from pullweight.views.wording import ADJUSTED, figure, figures, score_texts, titled
from pullweight.web.pages.boards import rating_column, rating_texts
from pullweight.web.pages.listings import match_cards
from pullweight.web.pages.menus import Menu
from pullweight.web.pages.tables import (
    Column,
    joined,
    record_columns,
    runs,
    score_column,
    texts,
    win_rate_column,
    words,
)
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView
from pullweight.web.teams import Teams, with_team_ids

_LATEST_MATCHES = 8
_MOST_PLAIN_STATS = 3
_MOST_POINTS = 2_000


def ranking_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.team_leagues if method_view.site_data.teams else ()


def team_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.teams.pages if method_view.site_data.teams else ()


def teams_of(method_view: MethodView) -> Teams:
    assert method_view.site_data.teams, "without teams there are no slugs"
    return method_view.site_data.teams


def ranking(method_view: MethodView, slug: str) -> dict[str, Any]:
    teams, leagues, wording = teams_of(method_view), method_view.team_leagues, method_view.site_data.wording
    league, board = leagues[slug], method_view.team_board
    board = board.filter(league=league) if league else board
    several = "league" in board and board["league"].n_unique() > 1
    rank = board["league_rank" if "league_rank" in board and not several else "rank"]
    rated, apart = "rating" in board, "group" in board and board["group"].n_unique() > 1
    low, high = (f"league_{end}" if "league_low" in board and not several else end for end in ("low", "high"))
    state = [pl.when(~pl.col("active")).then(pl.format("Last played {}", pl.col("last_game").dt.date()))] * rated
    links = list(map(teams.address, board["team_id"]))
    notes = joined(board, *["league"] * several, *[pl.format("Group {}", "group")] * apart, *state)
    columns = [
        Column(
            "rank", "In group" if apart else "In league" if several and not rated else "#", figures(rank.to_numpy(), 0)
        ),
        words("team", titled(wording.team), board["team"], links=links, notes=notes),
    ]
    if rated:
        spans = map("{} to {}".format, rating_texts(board[low]), rating_texts(board[high]))
        columns += [
            rating_column(board["rating"], "Of the current line-up"),
            Column(
                "span",
                "95%",
                list(spans),
                hint=f"The 95% interval of the rating{' within the league' * (low != 'low')}",
            ),
            Column("form", "Form", figures(board["form"].to_numpy(), 0, signed=True), hint="Rating gained lately"),
            words("recent", "Last five", board["recent"], hint="The latest is last"),
        ]
    title = method_view.method.title
    columns += [
        Column("games", titled(wording.games), figures(board["games"].to_numpy(), 0)),
        win_rate_column(method_view, board),
        score_column(method_view, "score", title, board["score"], "The mean of its players"),
    ]
    if not rated and board["adjusted"].count():
        columns.append(
            score_column(method_view, "adjusted", ADJUSTED, board["adjusted"], f"{title}, allowing for luck")
        )
    return {
        "league": league,
        "menus": [Menu("League", {name: page for page, name in leagues.items()}, league)] if len(leagues) > 1 else [],
        "columns": columns,
        "count": counted(board.height, wording.team),
        "leaders": board["team"].head(3).to_list() if not (apart or (several and not rated)) else [],
        "rated": rated,
        "gaps": rank.gt(board.height).any(),
        "apart": apart,
    }


def team_pages(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    site_data, teams = method_view.site_data, teams_of(method_view)
    pages = [teams.pages[slug] for slug in slugs]
    rows = pl.concat(
        scope.of(method_view.scored(teams.rows.positions([team]))).with_columns(page=pl.lit(number, pl.Int64))
        for number, (team, scope) in enumerate(pages)
    )
    squads = records(rows, site_data.profile, ["page", "player"], site_data.plain_stats[:_MOST_PLAIN_STATS])
    columns, squad_of = _squads(method_view, rows, squads)
    tiles, periods = _tiles(method_view, rows), site_data.periods_by(rows, "page")
    games = dict(rows.group_by("page").agg(pl.col("game").unique()).iter_rows()) if teams.rated else {}
    latest = [_latest(method_view, *page) for page in pages]
    cards = match_cards(method_view, {place for places, _ in latest for place in places}) if site_data.matches else {}
    previews = site_data.previews
    titles = [(name, dict(with_team_ids(odds)["team_id", "title"].rows())) for name, odds in previews.odds.items()]
    for number, (team, scope) in enumerate(pages):
        seasons = {each.split: teams.page(team, each) for each in teams.seasons[team]}
        rated = teams.rated.get(team)
        yield {
            "scope": scope,
            "team": team,
            "name": teams.names[team],
            "period": periods[number],
            "menus": [Menu("Season", seasons, scope.split)] if len(seasons) > 2 else [],
            "rated": rated,
            "as_of": teams.ratings and teams.ratings.as_of,
            "tiles": [*rating_tiles(rated), *tiles[number]],
            "lineup": lineup(method_view, team),
            "history": _history(teams.history[team], games[number]) if rated else None,
            "columns": [column[squad_of[number]] for column in columns],
            "cards": [cards[place] for place in latest[number][0]],
            "fixtures": [each for each in previews.pages.values() if team in (each["team_id"], each["opponent_id"])],
            "titles": [(previews.tournaments.of[name], name, odds[team]) for name, odds in titles if team in odds],
            "all_matches": latest[number][1],
        }


def rating_tiles(rated: dict[str, Any] | None) -> list[tuple[str, str, str]]:
    if not rated:
        return []
    rating, low, high = rating_texts(pl.Series([rated[key] for key in ("rating", "low", "high")]))
    return [
        ("Rating", rating, f"95%: {low} to {high}"),
        ("Form", figure(rated["form"], 0, signed=True), "rating gained lately"),
        ("Last five", rated["recent"] or "", f"up to {shown(rated['last_game'])}"),
    ]


def lineup(method_view: MethodView, team: str) -> list[dict[str, Any]]:
    """The current one, with each player's rating as text, and the `slug` of any page."""
    players, slugs = teams_of(method_view).lineup(team).to_dicts(), method_view.site_data.players.of
    ratings = rating_texts(pl.Series([each["rating"] for each in players], dtype=pl.Float64))
    return [
        {"name": each["name"], "role": each.get("role"), "rating": rating, "slug": slugs.get(each["player"])}
        for each, rating in zip(players, ratings, strict=True)
    ]


def _tiles(method_view: MethodView, rows: pl.DataFrame) -> dict[int, list[tuple[str, str, str]]]:
    wording, found = method_view.site_data.wording, team_records(rows, "page")
    scores = score_texts(found["score"].to_numpy(), method_view.method)
    rates = wording.win_rates(found["win_rate"].to_numpy())
    return {
        page: [
            (wording.win_rate, rate, counted(games, wording.game)),
            (method_view.method.title, score, "the mean of its players"),
        ]
        for page, games, rate, score in zip(found["page"], found["games"], rates, scores, strict=True)
    }


def _squads(method_view: MethodView, rows: pl.DataFrame, squads: pl.DataFrame) -> tuple[list[Column], dict[int, slice]]:
    """The columns of everyone who played, most games first, and where each page's rows are."""
    site_data, role = method_view.site_data, [pl.col("role").drop_nulls().mode().min()] * ("role" in rows)
    about = rows.group_by("page", "player").agg(*role, name=pl.coalesce("name", "player").last())
    squads = squads.join(about, on=["page", "player"]).sort("page", -pl.col("games"), "name", "player")
    links = [f"player/{site_data.players.of[player]}.html" for player in squads["player"]]
    games, won, *plain = record_columns(method_view, squads, site_data.plain_stats[:_MOST_PLAIN_STATS])
    name = Column("name", "Player", texts(squads["name"]), True, links=links, notes=joined(squads, "role"))
    score = score_column(method_view, "score", method_view.method.title, squads["score"])
    return [name, games, won, score, *plain], runs(squads["page"])


def _latest(method_view: MethodView, team: str, scope: Scope) -> tuple[list[int], str]:
    """The places of a team's latest matches in the listing, and the slug of the page that lists them all."""
    if not (matches := method_view.site_data.matches) or team not in matches.listed[scope]:
        return [], ""
    return matches.listed[scope][team][:_LATEST_MATCHES], matches.first_page(scope, team)


def _history(history: pl.DataFrame, games: list[str]) -> dict[str, list[Any]] | None:
    points = history.filter(pl.col("game").is_in(games)).tail(_MOST_POINTS)
    points = points.select(
        pl.col("rating").round(0),
        pl.col("low", "high").round(0).name.prefix("rating_"),
        x=pl.col("date").dt.epoch("ms"),
        date=pl.col("date").dt.to_string("%F"),
    )
    return points.to_dict(as_series=False) if points.height > 1 else None
