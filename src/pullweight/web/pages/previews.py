"""Coming fixtures, a preview of each, and tournaments' odds."""

from collections.abc import Collection
from typing import Any

from pullweight.views.ratings import percentage
from pullweight.views.wording import figures, titled
from pullweight.web.addresses import ALL
from pullweight.web.pages.boards import rating_column
from pullweight.web.pages.listings import match_cards
from pullweight.web.pages.tables import Column, words
from pullweight.web.pages.teams import lineup, rating_tiles, teams_of
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView
from pullweight.web.teams import with_team_ids

_PAST_MEETINGS = 8


def listing_slugs(method_view: MethodView) -> Collection[str]:
    return [ALL] if method_view.site_data.previews.pages else []


def fixtures(method_view: MethodView, slug: str) -> dict[str, Any]:
    previews = method_view.site_data.previews
    return {"fixtures": list(previews.pages.values()), "total": previews.fixtures.height}


def preview(method_view: MethodView, slug: str) -> dict[str, Any]:
    site_data, teams = method_view.site_data, teams_of(method_view)
    assert site_data.matches, "a rating needs games"
    fixture, played = site_data.previews.pages[slug], site_data.matches.listed[Scope()]
    ids = fixture["team_id"], fixture["opponent_id"]
    met = sorted(set(played.get(ids[0], ())) & set(played.get(ids[1], ())))[:_PAST_MEETINGS]
    cards = match_cards(method_view, set(met))
    return {
        "fixture": fixture,
        "scorelines": site_data.previews.scorelines(slug),
        "sides": [
            (fixture[key], teams.address(team), rating_tiles(teams.rated.get(team)), lineup(method_view, team))
            for key, team in zip(("team", "opponent"), ids, strict=True)
        ],
        "cards": [cards[place] for place in met],
    }


def odds(method_view: MethodView, slug: str) -> dict[str, Any]:
    site_data, teams = method_view.site_data, teams_of(method_view)
    name = site_data.previews.tournaments.keys[slug]
    table = site_data.previews.odds[name]
    links = list(map(teams.address, with_team_ids(table)["team_id"]))
    # What follows the rating is the chance of a stage.
    split = table.get_column_index("rating")
    record = [each for each in table.get_columns()[:split] if each.dtype.is_numeric()]
    stages = [
        Column(
            "chance" if each.name == "title" else f"chance-{each.name}",
            titled(each.name),
            list(map(percentage, each)),
            order=each.to_list(),
            shades=each.round(3).to_list(),
        )
        for each in table.get_columns()[split + 1 :]
    ]
    return {
        "name": name,
        "favourite": (table["team"][0], percentage(table["title"][0])),
        "columns": [
            words("team", titled(site_data.wording.team), table["team"], links=links),
            *stages[::-1],
            rating_column(table["rating"], "Of the current line-up"),
            *(
                Column(each.name, titled(each.name), figures(each, 1 if each.name.startswith("expected") else None))
                for each in record
            ),
        ],
        "fixtures": [each for each in site_data.previews.pages.values() if each["tournament"] == name],
    }
