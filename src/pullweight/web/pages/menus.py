"""The menus that lead from one scope's page to another's."""

from collections.abc import Callable
from typing import NamedTuple

from pullweight.web.scopes import Scope, Scopes


class Menu(NamedTuple):
    label: str
    options: dict[str | None, str]
    """The slug that each value leads to."""
    chosen: str | None


def scope_menus(scopes: Scopes, scope: Scope, slug_of: Callable[[Scope], str]) -> list[Menu]:
    """Another league keeps the split if it had one of that name, and else the season."""

    def in_league(league: str | None) -> Scope:
        return next(each for each in scopes.widening(Scope(league, scope.split)) if each in scopes.number)

    leagues = {league: slug_of(in_league(league)) for league in scopes.by_league}
    splits = {each.split: slug_of(each) for each in scopes.by_league[scope.league]}
    menus = Menu("League", leagues, scope.league), Menu(scopes.split_noun, splits, scope.split)
    return [menu for menu in menus if len(menu.options) > 1]
