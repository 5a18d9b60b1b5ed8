"""Each kind of page: which ones exist, and what its template is given."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pullweight.web.addresses import ALL
from pullweight.web.pages import awards, boards, cohorts, evaluation, listings, matches, players, previews, teams
from pullweight.web.site import MethodView

Context = dict[str, Any]


class Kind(NamedTuple):
    section: str
    """The item of the menu that it belongs to."""
    slugs: Callable[[MethodView], Collection[str]]
    contexts: Callable[[MethodView, Sequence[str]], Iterable[Context]]
    """One for each of some slugs. Many pages at once cost far less than one at a time."""
    suffixes: tuple[str, ...] = ("html",)
    """A `js` file holds the context's `data`, for other pages to load."""
    stamps: Callable[[MethodView, Sequence[str]], Iterable[Iterable[object]]] | None = None
    """For each slug, the data and figures that its page depends on. An export keeps a page whose stamp is the same."""


def _single(method_view: MethodView) -> list[str]:
    return [ALL]


def _each(context: Callable[[MethodView, str], Context]) -> Callable[[MethodView, Sequence[str]], Iterable[Context]]:
    return lambda method_view, slugs: (context(method_view, slug) for slug in slugs)


KINDS = {
    "game": Kind("matches", matches.game_slugs, matches.games, stamps=matches.game_stamps),
    "series": Kind("matches", matches.series_slugs, matches.series, stamps=matches.series_stamps),
    "cohort": Kind("cohorts", lambda view: view.cohorts.keys, _each(cohorts.cohort), stamps=cohorts.stamps),
    "cohorts": Kind("cohorts", _single, _each(cohorts.cohorts)),
    "matches": Kind("matches", listings.slugs, listings.listings),
    "leaderboard": Kind("leaderboard", lambda view: view.site_data.scopes.slugs.keys, _each(boards.leaderboard)),
    "picks": Kind("leaderboard", lambda view: view.site_data.pick_files, _each(boards.by_pick), ("js",)),
    "player": Kind("leaderboard", lambda view: view.site_data.players.keys, players.players, ("html", "js")),
    "teams": Kind("teams", teams.ranking_slugs, _each(teams.ranking)),
    "team": Kind("teams", teams.team_slugs, teams.team_pages),
    "fixtures": Kind("teams", previews.listing_slugs, _each(previews.fixtures)),
    "preview": Kind("teams", lambda view: view.site_data.previews.pages, _each(previews.preview)),
    "odds": Kind("teams", lambda view: view.site_data.previews.tournaments.keys, _each(previews.odds)),
    "awards": Kind("awards", awards.slugs, awards.awards),
    "compare": Kind("compare", _single, _each(players.compare)),
    "evaluation": Kind("evaluation", _single, _each(evaluation.evaluation)),
}
"""By the name of the folder and of the template. Those that wait for the ratings and the evaluation come last."""
