"""Each kind of page: which ones exist, and what its template is given."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from pullweight.web.addresses import ALL
from pullweight.web.pages import boards, cohorts, evaluation, matches, players
from pullweight.web.site import Edition, Site


class Kind(NamedTuple):
    section: str
    """The item of the menu that it belongs to."""
    slugs: Callable[[Edition], Collection[str]]
    context: Callable[[Site, Edition, str], dict[str, Any]]


def _single(edition: Edition) -> list[str]:
    return [ALL]


KINDS = {
    "leaderboard": Kind("leaderboard", lambda edition: edition.catalogue.scopes.keys, boards.leaderboard),
    "player": Kind("leaderboard", lambda edition: edition.catalogue.players.keys, players.player),
    "compare": Kind("compare", _single, players.compare),
    "matches": Kind("matches", matches.listing_slugs, matches.listing),
    "series": Kind("matches", matches.series_slugs, matches.series),
    "game": Kind("matches", matches.game_slugs, matches.game),
    "cohorts": Kind("cohorts", _single, cohorts.cohorts),
    "cohort": Kind("cohorts", lambda edition: edition.cohorts.keys, cohorts.cohort),
    "evaluation": Kind("evaluation", _single, evaluation.evaluation),
}
"""By the name of the folder and of the template."""
