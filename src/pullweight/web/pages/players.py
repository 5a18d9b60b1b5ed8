"""One player, and two side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from pullweight.model.careers import FORM_GAMES, records
from pullweight.model.grouping import grouped
from pullweight.model.scoreboards import Scoreboard, clear_effects, scoreboard
from pullweight.model.time_spans import time_spans
from pullweight.model.totals import UNSCORED
from pullweight.views.text import shown
from pullweight.views.wording import ADJUSTED, figures, percents, score_texts, titled
from pullweight.web.pages import logs
from pullweight.web.pages.boards import MOST_LISTED, rating_texts, total_texts
from pullweight.web.pages.parts import parts_of
from pullweight.web.pages.tables import Column, joined, plain_columns, record_columns, runs, score_column, words
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView, Site

_MOST_VERDICTS = 3
_PLAIN_STATS_BY_PICK = 3
_NO_ROWS = slice(0)

Figure = tuple[str, str, str]
"""A label, a value and a footnote."""


def players(method_view: MethodView, slugs: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A page has a panel for each different choice of the player's rows that its menus can make."""
    site_data = method_view.site_data
    ids = [site_data.players.keys[slug] for slug in slugs]
    rows = method_view.rows_of(ids)
    choices = _choices(method_view, rows)
    panels = _panels(method_view, rows, choices.unique("panel", keep="first", maintain_order=True))
    scopes, of_player = _scopes(method_view, choices), runs(choices["player"])
    tables, timeline = _tables(method_view, rows), _timeline(method_view, rows)
    people = site_data.directory.join(pl.DataFrame({"player": ids}), on="player", maintain_order="right").to_dicts()
    team_ids = _team_ids(rows)
    for person, own in zip(people, runs(rows["player"]).values(), strict=True):
        chosen = scopes[of_player[person["player"]]]
        first = chosen[0]["panel"]
        whole, about = panels[first], [person[key] for key in ("team", "role", "league") if person.get(key)]
        games = {key: values[own] for key, values in timeline.items()}
        yield {
            "person": person,
            "about": about,
            "team_address": site_data.team_address(team_ids.get((person["player"], person["team"]))),
            "scopes": [each | {"panel": each["panel"] - first} for each in chosen],
            "panels": panels[first : max(each["panel"] for each in chosen) + 1],
            "tables": {
                name: [column[spans.get(person["player"], _NO_ROWS)] for column in columns]
                for name, (columns, spans) in tables.items()
            },
            "timeline": games,
            "form_games": FORM_GAMES,
            "data": {
                "name": shown(person["name"]),
                "about": [*map(shown, about), whole["period"]],
                "figures": whole["figures"] + whole["plain"],
                "parts": whole["effects"],
                "timeline": {key: games[key] for key in ("x", "form", "rating") if key in games},
            },
        }


def compare(method_view: MethodView, slug: str) -> dict[str, Any]:
    site_data, board = method_view.site_data, method_view.board(Scope())
    order = "rating" if "rating" in board else "games", "player"
    first_two = board.sort(order, descending=True, nulls_last=True)["player"][:2]
    return {
        "starters": [site_data.players.of[player] for player in first_two],
        "stats": list(map(site_data.wording.label, method_view.method.stats)),
    }


def directory(site: Site) -> list[tuple[str, str, str]]:
    """The name, slug and team of the players that a search offers, most games first."""
    listed = site.site_data.directory.sort("games", "slug", descending=[True, False]).head(MOST_LISTED)
    return [(shown(name), slug, shown(team)) for name, slug, team in listed["name", "slug", "team"].iter_rows()]


def _team_ids(rows: pl.DataFrame) -> dict[tuple[str, str], str]:
    """By player and team name."""
    if "team" not in rows:
        return {}
    name = pl.coalesce(key for key in ("team_name", "team") if key in rows)
    return {
        (player, name): team for player, name, team in rows.select("player", name.alias("name"), "team").unique().rows()
    }


def _choices(method_view: MethodView, rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each scope of each player, with their line of its board, its `rows`, and the `panel` of those."""
    members = method_view.site_data.scopes.memberships(rows.with_row_index("rows"), "player", "rows")
    marks = {"first": pl.min("rows"), "total": pl.col("rows").cast(pl.Int64).sum(), "count": pl.len()}
    choices = members.group_by("player", "scope").agg("rows", **marks).sort(pl.min("first").over("player"), "scope")
    choices = choices.with_columns(panel=grouped(choices, list(marks))[0])
    places = method_view.places.of(rows["player"].unique())
    return choices.join(places, on=["player", "scope"], how="left", maintain_order="left")


def _scopes(method_view: MethodView, choices: pl.DataFrame) -> list[dict[str, Any]]:
    scopes, found = method_view.site_data.scopes, []
    for each in choices.select(pl.selectors.matches("^(scope|panel|rank|role_rank|role|league)$")).iter_rows(
        named=True
    ):
        scope, place = scopes.all[each["scope"]], "Not ranked"
        if each["rank"]:
            place = f"No. {each['rank']:,}" + (f" in {shown(each['league'])}" if each.get("league") else " overall")
            place += f" · No. {each['role_rank']:,} as {shown(each['role'])}" if each.get("role") else ""
        where = {"league": scope.league or "", "split": scope.split or "", "slug": scopes.slugs.of[scope]}
        found.append(where | {"season": scopes.season_of.get(scope.split), "panel": each["panel"], "place": place})
    return found


def _panels(method_view: MethodView, rows: pl.DataFrame, choices: pl.DataFrame) -> list[dict[str, Any]]:
    site_data, wording = method_view.site_data, method_view.site_data.wording
    members = choices.select("panel", "rows").explode("rows")
    rows = rows[members["rows"]].with_columns(members["panel"])
    board = scoreboard(method_view.scorer, rows, members["panel"].to_numpy().astype(np.intp))
    spans, stats = time_spans(rows, site_data.profile, "panel"), site_data.plain_stats
    plain = plain_columns(method_view, records(rows, site_data.profile, ["panel"], stats), stats)
    picks, picks_of = _picks(method_view, rows)
    names = rows.group_by("panel", maintain_order=True).agg(pl.coalesce("name", "player").last())["name"].to_list()
    return [
        {
            "period": wording.period(spans[panel]),
            "figures": tiles,
            "plain": [(column.label, column.cells[panel], "") for column in plain],
            "parts": parts,
            "picks": [column[picks_of[panel]] for column in picks] if panel in picks_of else [],
            **verdicts,
        }
        for panel, (tiles, parts, verdicts) in enumerate(
            zip(
                _figures(method_view, choices),
                parts_of(method_view, board, np.arange(choices.height), names),
                _verdicts(method_view, board),
                strict=True,
            )
        )
    ]


def _figures(method_view: MethodView, lines: pl.DataFrame) -> Iterator[list[Figure]]:
    """The headline figures of some lines of a board. One that is empty has none."""
    method, wording = method_view.method, method_view.site_data.wording
    texts = {key: score_texts(lines[key].to_numpy(), method) for key in ("score", "adjusted", "low", "high")}
    texts |= {key: percents(lines[key].to_numpy(), 1) for key in ("expected",) if key in lines}
    texts |= {key: rating_texts(lines[key]) for key in ("rating",) if key in lines}
    texts |= {key: total_texts(lines[key]) for key in method_view.totals}
    texts["percentile"] = figures(lines["percentile"].to_numpy(), 0)
    texts["win_rate"] = wording.win_rates(lines["win_rate"].to_numpy())
    texts["played"] = figures((lines["games"] + lines[UNSCORED]).to_numpy(), 0)
    for index, line in enumerate(lines.drop("rows").iter_rows(named=True)):
        if line["score"] is None:
            yield []
            continue
        text = {key: values[index] for key, values in texts.items()}
        tiles = [(method.title, text["score"], wording.scored_games(line))]
        if line["adjusted"] is not None:
            tiles.append((ADJUSTED, text["adjusted"], f"for luck; 95%: {text['low']} to {text['high']}"))
            tiles.append(("Percentile", text["percentile"], "in the whole sample"))
        tiles += [(titled(key), text[key], f"in all the {wording.games}") for key in method_view.totals]
        if line.get("rating") is not None:
            tiles.append(("Skill rating", text["rating"], f"after the last {wording.game}"))
        expected = f"the stats predict {text['expected']}" if "expected" in text else ""
        scored = f"{line['games']:,.0f} of them scored" if line[UNSCORED] else ""
        yield [*tiles, (wording.win_rate, text["win_rate"], expected), (titled(wording.games), text["played"], scored)]


def _verdicts(method_view: MethodView, board: Scoreboard) -> Iterator[dict[str, Any]]:
    """Each group's strengths and weaknesses, and every stat's value and effect for a comparison."""
    wording, stats, by_stat = method_view.site_data.wording, method_view.method.stats, board.by_stat
    values = [
        wording.beside_typical(stat, by_stat["value"][i], by_stat["typical"][i])[0] for i, stat in enumerate(stats)
    ]
    tables = by_stat["effect"], by_stat["value"] > by_stat["typical"], clear_effects(method_view.scorer, board)
    counted = (~np.isnan(by_stat["standing"])).T.tolist()
    for group, (effects, above, clear) in enumerate(zip(*(table.T.tolist() for table in tables), strict=True)):
        named = [
            # Where less is better, the stat's name alone would mislead.
            (effect, wording.label(stat) + ("" if high == (effect > 0) else " (high)" if high else " (low)"))
            for stat, effect, high, counts in zip(stats, effects, above, clear, strict=True)
            if counts
        ]
        yield {
            "strengths": [name for effect, name in sorted(named, reverse=True) if effect > 0][:_MOST_VERDICTS],
            "weaknesses": [name for effect, name in sorted(named) if effect < 0][:_MOST_VERDICTS],
            "effects": [
                (values[stat][group], round(effect, 4)) if counted[group][stat] else None
                for stat, effect in enumerate(effects)
            ],
        }


def _picks(method_view: MethodView, rows: pl.DataFrame) -> tuple[list[Column], dict[int, slice]]:
    site_data, stats = method_view.site_data, method_view.site_data.plain_stats[:_PLAIN_STATS_BY_PICK]
    if not site_data.pick_noun:
        return [], {}
    found = records(rows.drop_nulls("pick"), site_data.profile, ["panel", "pick"], stats)
    found = found.sort("panel", pl.col("games") + pl.col(UNSCORED), "pick", descending=[False, True, False])
    games, won, *plain = record_columns(method_view, found, stats)
    score = score_column(method_view, "score", method_view.method.title, found["score"])
    return [words("pick", site_data.pick_noun, found["pick"]), games, won, score, *plain], runs(found["panel"])


def _tables(method_view: MethodView, rows: pl.DataFrame) -> dict[str, tuple[list[Column], dict[str, slice]]]:
    """The columns of the `games`, `series` and `seasons` that the data has, and where each player's rows are."""
    site_data = method_view.site_data
    if site_data.profile.columns.games:
        return {}
    log = logs.game_log(method_view, rows)
    tables = {"games": ([*logs.game_columns(method_view, log), *logs.scope_columns(log)], runs(log["player"]))}
    if site_data.matches and site_data.matches.series.of:
        series = logs.series_log(method_view, log)
        columns = [*logs.series_columns(method_view, series), *logs.scope_columns(series)]
        tables["series"] = columns, runs(series["player"])
    if site_data.values["season"]:
        club = [key for key in ("team_name" if "team_name" in rows else "team", "league") if key in rows]
        seasons = records(rows.drop_nulls("season"), site_data.profile, ["player", "season", *club], [])
        season = words("year", "Season", seasons["season"], notes=joined(seasons, *club))
        score = score_column(method_view, "score", method_view.method.title, seasons["score"])
        tables["seasons"] = [season, *record_columns(method_view, seasons, []), score], runs(seasons["player"])
    return tables


def _timeline(method_view: MethodView, rows: pl.DataFrame) -> dict[str, list[Any]]:
    """For the charts, figures that go with the rows of the game log."""
    if method_view.site_data.profile.columns.games:
        return {}
    dated = "date" in method_view.site_data.rows and method_view.site_data.rows["date"].count()
    x = pl.col("date").dt.epoch("ms") if dated else pl.int_range(1, pl.len() + 1).over("player")
    ratings = pl.selectors.starts_with("rating").round(0)
    return rows.select(pl.col("form").round(method_view.method.decimals + 1), ratings, x=x).to_dict(as_series=False)
