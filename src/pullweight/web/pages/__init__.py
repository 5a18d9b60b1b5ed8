"""Each kind of page: which ones exist, and what its template is given."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from pullweight.web.addresses import ALL
from pullweight.web.pages import boards, cohorts, evaluation, matches, players
from pullweight.web.site import MethodView, Site


class Kind(NamedTuple):
    section: str
    """The item of the menu that it belongs to."""
    slugs: Callable[[MethodView], Collection[str]]
    context: Callable[[Site, MethodView, str], dict[str, Any]]


def _single(method_view: MethodView) -> list[str]:
    return [ALL]


KINDS = {
    "leaderboard": Kind("leaderboard", lambda method_view: method_view.site_data.scopes.keys, boards.leaderboard),
    "player": Kind("leaderboard", lambda method_view: method_view.site_data.players.keys, players.player),
    "compare": Kind("compare", _single, players.compare),
    "matches": Kind("matches", matches.listing_slugs, matches.listing),
    "series": Kind("matches", matches.series_slugs, matches.series),
    "game": Kind("matches", matches.game_slugs, matches.game),
    "cohorts": Kind("cohorts", _single, cohorts.cohorts),
    "cohort": Kind("cohorts", lambda method_view: method_view.cohorts.keys, cohorts.cohort),
    "evaluation": Kind("evaluation", _single, evaluation.evaluation),
}
"""By the name of the folder and of the template."""
