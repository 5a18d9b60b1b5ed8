"""The lists of matches."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from markupsafe import Markup

from pullweight.views.wording import score_texts, titled, tones
from pullweight.web.matches import MATCHES_ON_A_PAGE, Matches, Page
from pullweight.web.pages.menus import Menu, scope_menus
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView
from pullweight.web.templating import macros


def slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.pages if method_view.site_data.matches else ()


def listings(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    matches = method_view.site_data.matches
    assert matches, "without games there are no slugs"
    pages = [matches.pages[slug] for slug in slugs]
    places = [matches.listed[page.scope][page.team][page.start :][:MATCHES_ON_A_PAGE] for page in pages]
    cards = match_cards(method_view, {place for some in places for place in some})
    for page, some in zip(pages, places, strict=True):
        yield {
            **page._asdict(),
            "team": matches.names.get(page.team),
            "team_address": method_view.site_data.team_address(page.team),
            "period": method_view.site_data.periods[page.scope],
            "menus": _menus(method_view, matches, page),
            "total": len(matches.listed[page.scope][page.team]),
            "cards": [cards[place] for place in some],
        }


def _menus(method_view: MethodView, matches: Matches, page: Page) -> list[Menu]:
    def slug_of(scope: Scope) -> str:
        return matches.first_page(scope, page.team if page.team in matches.listed[scope] else None)

    site_data = method_view.site_data
    teams = {matches.names.get(team): matches.first_page(page.scope, team) for team in matches.listed[page.scope]}
    by_team = [Menu(titled(site_data.wording.team), teams, matches.names.get(page.team))] if len(teams) > 1 else []
    return [*scope_menus(site_data.scopes, page.scope, slug_of), *by_team]


def match_cards(method_view: MethodView, places: set[int]) -> dict[int, Markup]:
    """A match stands in the lists of its scopes and of its teams, so it is written once for all of them."""
    matches = method_view.site_data.matches
    assert matches
    summaries = matches.listing[sorted(places)].to_dicts() if places else []
    best = [method_view.best.get(each["series"], []) for each in summaries]
    highest = [players[0][2] if players else float("nan") for players in best]
    pills = zip(
        score_texts(highest, method_view.method), tones(highest, method_view.method, method_view.average), strict=True
    )
    return {
        each["position"]: macros().fixture(each, matches.address(each), [name for _, name, _ in players], pill)
        for each, players, pill in zip(summaries, best, pills, strict=True)
    }
