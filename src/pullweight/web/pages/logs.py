"""A player's games and series, one by one."""

import polars as pl

from pullweight.model.careers import records
from pullweight.views.wording import result_text, titled
from pullweight.web.pages.tables import Column, joined, plain_columns, score_column, texts, words
from pullweight.web.scopes import KEYS
from pullweight.web.site import MethodView

_RESULT = ("series", "lineup_name", "number", "opponent", "final_score", "against", "length")


def game_log(method_view: MethodView, rows: pl.DataFrame) -> pl.DataFrame:
    """Some of `MethodView.rows_of`, with the columns of their `records` and, in games, of their teams' results."""
    site_data = method_view.site_data
    rows = rows.with_row_index("position")
    plain = records(rows.drop("score"), site_data.profile, ["position"], site_data.plain_stats)
    log = rows.hstack(plain.drop("position"))
    if not (matches := site_data.matches):
        return log
    lineups = matches.by_game.of(rows["game"].unique()).select("game", "player", "lineup", "series")
    results = matches.results_by_series.of(lineups["series"].unique()).select("game", "lineup", *_RESULT)
    in_series = matches.summaries.of(lineups["series"].unique()).select(
        "series", in_series=pl.col("games") + pl.col("missing_games") > 1
    )
    about = lineups.drop("series").join(results, on=["game", "lineup"]).join(in_series, on="series")
    log = log.drop("series", strict=False).join(about, on=["game", "player"], how="left", maintain_order="left")
    return log.with_columns(
        page=pl.Series([f"game/{matches.games.of[game]}.html" for game in log["game"]], dtype=pl.String)
    )


def game_columns(method_view: MethodView, log: pl.DataFrame) -> list[Column]:
    site_data, noun = method_view.site_data, titled(method_view.site_data.wording.game)
    columns, scores = _dates(log), [[None] * log.height] * 2
    if "page" in log:
        number = pl.when("in_series").then(pl.format("{} {}", pl.lit(noun), "number"))
        against = log.select(pl.coalesce(pl.format("v {}", "opponent"), number, pl.lit(noun))).to_series()
        links = [f"{page}#open={site_data.players.of[player]}" for page, player in log["page", "player"].iter_rows()]
        notes = joined(log, pl.when(pl.col("opponent").is_not_null()).then(number), *_several_leagues(method_view))
        columns.append(words("match", noun if "place" in log else "Opponent", against, links=links, notes=notes))
        scores = [log["final_score"].to_list(), log["against"].to_list()]
    places = [log["place"].to_list()] if "place" in log else []
    results = list(map(result_text, log["outcome"].to_list(), *scores, *places))
    columns.append(Column("result", "Result", results, text=True))
    columns.append(score_column(method_view, "score", method_view.method.title, log["score"]))
    if site_data.pick_noun:
        columns.append(words("pick", site_data.pick_noun, log["pick"]))
    return [*columns, *plain_columns(method_view, log, site_data.plain_stats, single=True)]


def series_log(method_view: MethodView, log: pl.DataFrame) -> pl.DataFrame:
    """From a `game_log`, a row for each series of each player, with its score, and its row of the listing."""
    matches, keys = method_view.site_data.matches, ["player", "series"]
    assert matches
    own = log.unique(keys, keep="first", maintain_order=True).select(*keys, own="lineup")
    scores = method_view.series_by_player.of(own["player"].unique())
    scores = scores.select(*keys, "score", best="best" if "best" in scores else False)
    own = own.join(scores, on=keys, how="left", maintain_order="left")
    return own.join(matches.summaries.of(own["series"].unique()), on="series", maintain_order="left")


def series_columns(method_view: MethodView, log: pl.DataFrame) -> list[Column]:
    matches, titles, results, links = method_view.site_data.matches, [], [], []
    assert matches
    for each in log.select("own", "lineup", "teams", "wins", "series", "game", "games").iter_rows(named=True):
        links.append(f"{matches.address(each)}.html")
        if len(each["teams"]) == 2:
            own = each["lineup"].index(each["own"])
            won, lost = each["wins"][own], each["wins"][1 - own]
            titles.append(f"v {each['teams'][1 - own]}")
            results.append(result_text((won >= lost) / 2 + (won > lost) / 2, won, lost))
        else:
            titles.append(" v ".join(each["teams"][:3]))
            results.append("")
    lacks = pl.when(pl.col("missing_games") > 0).then(pl.format("{} not in the data", "missing_games"))
    notes = joined(log, *_several_leagues(method_view), pl.when("best").then(pl.lit("★ Best player")), lacks)
    return [
        *_dates(log),
        words("match", "Opponent", pl.Series(titles, dtype=pl.String), links=links, notes=notes),
        Column("result", "Result", results, text=True),
        score_column(method_view, "score", method_view.method.title, log["score"]),
    ]


def scope_columns(log: pl.DataFrame) -> list[Column]:
    """Those that are not drawn, but say which scopes a row is in."""
    return [Column(key, "", texts(log[key])) for key in KEYS if key in log and log[key].count()]


def _dates(log: pl.DataFrame) -> list[Column]:
    return [words("date", "Date", log["date"])] if "date" in log and log["date"].count() else []


def _several_leagues(method_view: MethodView) -> list[str]:
    return ["league"] if len(method_view.site_data.values["league"]) > 1 else []
