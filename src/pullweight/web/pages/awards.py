"""The players of the week and of the month, and the best in each role."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import polars as pl
from markupsafe import Markup

from pullweight.core.names import counted
from pullweight.model.awards import PERIOD, Every, winners
from pullweight.views.text import shown
from pullweight.views.wording import ADJUSTED, score_texts, titled, tones
from pullweight.web.pages.menus import Menu, scope_menus
from pullweight.web.pages.tables import joined, plain_columns, runs, texts
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView
from pullweight.web.templating import macros

# More than a league has weeks in a season.
_MOST_CARDS = 60

Cards = dict[Scope, list[Markup]]


def slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.award_pages.keys()


def awards(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    site_data = method_view.site_data
    slug_of = {page: slug for slug, page in site_data.award_pages.items()}
    pages = [site_data.award_pages[slug] for slug in slugs]
    cards: dict[Every | None, Cards] = {}
    for every in {every for _, every in pages} if method_view.method.picks_best else ():
        scopes = [scope for scope, each in pages if each == every]
        cards[every] = _by_period(method_view, scopes, every) if every else _by_league(method_view, scopes)
    for scope, every in pages:
        menus = scope_menus(site_data.scopes, scope, lambda other: slug_of[other, every])  # noqa: B023
        periods = {each and titled(each): slug_of[scope, each] for each in site_data.award_periods}
        if len(periods) > 1:
            menus.append(Menu("Period", periods, every and titled(every)))
        own = cards.get(every, {}).get(scope, [])
        yield {
            "scope": scope,
            "period": site_data.periods[scope],
            "heading": f"Players of the {every}" if every else "The best players",
            "menus": menus,
            "cards": own[:_MOST_CARDS] if every else own,
            "more": every and len(own) > _MOST_CARDS,
        }


def _by_period(method_view: MethodView, scopes: list[Scope], every: Every) -> Cards:
    """A scope lists each period in which it has games, newest first. An award is for all the league's games then."""
    site_data, won = method_view.site_data, method_view.awards(every)
    numbers = [site_data.scopes.number[scope] for scope in scopes]
    listed = site_data.periods_played(every)
    periods = won.select(PERIOD).unique(maintain_order=True).with_row_index("card")
    listed = listed.filter(pl.col("scope").is_in(numbers)).join(periods, on=PERIOD, nulls_equal=True)
    listed = listed.sort("start", "competition", descending=[True, False]).group_by("scope").head(_MOST_CARDS + 1)
    won = won.join(periods, on=PERIOD, nulls_equal=True, maintain_order="left")
    won = won.filter(pl.col("card").is_in(listed["card"].implode()))
    dates = pl.format("{} to {}", "start", "end") if every == "week" else pl.col("start").dt.to_string("%B %Y")
    cards = _cards(method_view, won, joined(won, dates, "competition"))
    found: Cards = {}
    for number, card in listed["scope", "card"].iter_rows():
        found.setdefault(site_data.scopes.all[number], []).append(cards[card])
    return found


def _by_league(method_view: MethodView, scopes: list[Scope]) -> Cards:
    """Scores do not compare leagues, so a scope of several has a card for each."""
    site_data, every = method_view.site_data, method_view.site_data.scopes
    leagues = list(filter(None, every.by_league))
    parts = {
        scope: [Scope(league, scope.split) for league in leagues] if leagues and not scope.league else [scope]
        for scope in scopes
    }
    wanted = [every.number[part] for some in parts.values() for part in some if part in every.number]
    won = winners(method_view.boards.of(sorted(set(wanted))), None, ["scope"]).rename({"scope": "card"})
    titles = [" · ".join(filter(None, (str(every.all[n]), site_data.periods[every.all[n]]))) for n in won["card"]]
    cards = {every.all[number]: card for number, card in _cards(method_view, won, titles).items()}
    return {scope: [cards[part] for part in some if part in cards] for scope, some in parts.items()}


def _cards(method_view: MethodView, won: pl.DataFrame, titles: list[str]) -> dict[int, Markup]:
    """For each `card` of some winners."""
    site_data, method, scores = method_view.site_data, method_view.method, won["score"].to_numpy()
    facts = [[counted(games, site_data.wording.game) for games in won["games"]]]
    facts += [
        [f"{column.label} {cell}" for cell in column.cells]
        for column in plain_columns(method_view, won, site_data.plain_stats[:1])
    ]
    if method_view.model.population.players:
        facts.append([f"{ADJUSTED} {text}" for text in score_texts(won["adjusted"].to_numpy(), method)])
    fields = {
        "award": [titled(shown(award)) for award in won["award"]],
        "slug": [site_data.players.of[player] for player in won["player"]],
        "name": texts(won["name"]),
        "team": joined(won, "team"),
        "facts": zip(*facts, strict=True),
        "score": score_texts(scores, method),
        "tone": tones(scores, method, method_view.average),
        "overall": won["overall"].to_list(),
    }
    lines = list(zip(*fields.values(), strict=True))
    return {card: macros().awards(titles[rows.start], lines[rows]) for card, rows in runs(won["card"]).items()}
