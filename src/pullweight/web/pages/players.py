"""One player, and two side by side."""

from typing import Any

import polars as pl

from pullweight.model.careers import FORM_GAMES, career, results_by
from pullweight.table import Table
from pullweight.views.wording import figure, game_noun, percent, score_text, titled
from pullweight.web.pages.boards import MOST_LISTED
from pullweight.web.pages.parts import largest_first, parts_of
from pullweight.web.site import MethodView, Site

_RECENT_SERIES = 10
_MOST_COHORTS = 12
_MOST_POINTS = 2_000
_CLEAR_EFFECT = 0.15


def player(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    """`sketch` is what the comparison needs too."""
    site_data, model, method = site.site_data, method_view.model, method_view.method
    key = site_data.players.keys[slug]
    rows, ranked = site_data.by_player[key], method_view.by_player[key]
    if ranked.is_empty():
        reason = model.scorer.rows(rows.head(1))["reason"][0]
        return {"summary": {"name": rows["name"][-1] or key}, "reason": reason, "sketch": None}

    summary, scored = ranked.row(0, named=True), career(model.scorer, rows)
    explanation = model.explain(Table.of(site_data.source, rows), key)
    numeric = explanation.stats.select(pl.selectors.numeric(), effect=pl.Series(explanation.effects))
    (parts,) = parts_of(method, {each.name: each.to_numpy()[:, None] for each in numeric})
    ordered = largest_first(parts)
    picks = results_by(scored, "pick").sort("games", "pick", descending=[True, False]).to_dicts()
    seasons = []
    if "date" in scored and site_data.matches:
        club = [key for key in ("team_name" if "team_name" in scored else "team", "league") if key in scored]
        totals = results_by(scored, "season", *club).rename({"team_name": "team"}, strict=False)
        seasons = totals.sort("season", "games", descending=True, maintain_order=True).to_dicts()
    # A leaderboard names the team of most games. A player's own page names that of the latest season.
    if seasons and seasons[0].get("team"):
        summary["team"] = seasons[0]["team"]
    return {
        "summary": summary,
        "parts": ordered,
        "strengths": [part.verdict for part in ordered[:3] if part.bar > _CLEAR_EFFECT],
        "weaknesses": [part.verdict for part in ordered[::-1][:3] if part.bar < -_CLEAR_EFFECT],
        "terms": explanation.terms,
        "cohorts": explanation.cohorts.head(_MOST_COHORTS).to_dicts(),
        "picks": [pick | {"text": score_text(pick["score"], method)} for pick in picks],
        "seasons": seasons if len(seasons) > 1 else [],
        "recent": _recent(method_view, key),
        "form_games": FORM_GAMES,
        "sketch": {
            "name": summary["name"],
            "about": [summary[key] for key in ("team", "role", "league") if summary.get(key)],
            "figures": _figures(method_view, summary),
            "parts": [part and part._asdict() for part in parts],
            "games": _timeline(method_view, scored),
        },
    }


def compare(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    board = method_view.overall
    first_two = board.sort("rating" if "rating" in board else "games", descending=True, nulls_last=True)["player"][:2]
    return {
        "starters": [site.site_data.players.of[player] for player in first_two],
        "stats": list(map(titled, method_view.method.stats)),
    }


def directory(site: Site) -> list[tuple[str, str, str | None]]:
    """The name, slug and team of the players that a search offers, most games first."""
    site_data, board = site.site_data, site.front.overall
    teams = board.select("player", team="team" if "team" in board else None)
    players = site_data.directory.join(teams, on="player", how="left").sort("games", "slug", descending=[True, False])
    return players.head(MOST_LISTED).select("name", "slug", "team").rows()


def _figures(method_view: MethodView, summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The label, value and footnote of each headline figure that is known."""
    method, noun = method_view.method, game_noun(method_view.model.profile)
    mean, unscored = score_text(summary["score"], method), summary["unscored_games"]
    figures = [(method.title, mean, f"the mean of {'the scored' if unscored else 'all'} {noun}s")]
    if summary["adjusted"] is not None:
        adjusted, low, high = (score_text(summary[key], method) for key in ("adjusted", "low", "high"))
        figures = [
            (method.title, adjusted, f"95%: {low} to {high}"),
            ("Mean", mean, "not allowing for luck"),
            ("Percentile", figure(summary["percentile"], 0), "in the whole sample"),
        ]
    if summary.get("rating") is not None:
        figures.append(("Skill rating", f"{summary['rating']:.0f}", "after the last game"))
    games = summary["games"] + unscored
    expected = f"the stats predict {percent(summary['expected'])}" if "expected" in summary else ""
    return [
        *figures,
        ("Win rate", percent(summary["win_rate"]), expected),
        (f"{noun.title()}s", figure(games, 0), f"{figure(summary['games'], 0)} of them scored" if unscored else ""),
    ]


def _timeline(method_view: MethodView, scored: pl.DataFrame) -> list[dict[str, Any]]:
    if method_view.model.profile.columns.games:
        return []
    dated = "date" in scored
    outcome = pl.col("outcome")
    result = pl.when(outcome > 0.5).then(pl.lit("won")).when(outcome < 0.5).then(pl.lit("lost"))
    points = scored.tail(_MOST_POINTS).select(
        pl.col(name for name in ("score", "form", "rating", "low", "high") if name in scored).round(2),
        x=pl.col("date").dt.epoch("ms") if dated else pl.int_range(1, pl.len() + 1),
        about=pl.concat_str("pick", result, separator=", ", ignore_nulls=True),
    )
    return [
        each | {"text": score_text(each["score"], method_view.method)} for each in points.drop_nulls("x").to_dicts()
    ]


def _recent(method_view: MethodView, player: str) -> list[dict[str, Any]]:
    matches = method_view.site_data.matches
    if not matches:
        return []
    recent = []
    for own in method_view.series_by_player[player].tail(_RECENT_SERIES).reverse().iter_rows(named=True):
        summary = matches.summaries[own["series"]].row(0, named=True)
        sides = list(zip(summary["teams"], summary["wins"], strict=True))
        ours = [wins for team, wins in sides if team == own.get("team")]
        theirs = [side for side in sides if side[0] != own.get("team")]
        duel = len(ours) == len(theirs) == 1
        title = f"v {theirs[0][0]}" if duel else " v ".join(summary["teams"][:3])
        result = (ours[0], theirs[0][1]) if duel else None
        recent.append(own | {"address": matches.address(summary), "title": title, "result": result})
    return recent
