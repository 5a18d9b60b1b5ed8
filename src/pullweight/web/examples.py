"""A body that this server can score, for the page that describes its API."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec
import polars as pl

from pullweight.core.errors import PullweightError
from pullweight.core.names import fold
from pullweight.model import Model
from pullweight.profile import Profile
from pullweight.profile.expression import parse
from pullweight.providers.detection import providers_of
from pullweight.providers.reading import read
from pullweight.table import ColumnRequest, Table, cohort_columns
from pullweight.table.layout import ID_MARK
from pullweight.table.plan import Plan, plan_for
from pullweight.table.slips import limit_name
from pullweight.web.site_data import SiteData

_KINDS = {"number": "number", "outcome": "win or loss", "date": "date"}
_MOST_ROWS, _MOST_TOTALS = 60, 3
_MADE_UP_GAMES = 20

Row = dict[str, object]


class Example(NamedTuple):
    columns: dict[str, str]
    """What kind of value each field takes."""
    body: str
    values: dict[str, str]
    """For the parameters that a request cannot do without."""
    note: str
    idle: tuple[str, ...]
    """The routes for which this server has no data."""


def example_for(model: Model, profile: Profile, site_data: SiteData | None) -> Example:
    """A game of the loaded data or, without any, a made-up one in the model's cohorts."""
    table = site_data.chosen if site_data else None
    plan = plan_for(profile, table.input_columns if table is not None and table.input_columns else _named_in(profile))
    requests = {request.column: request for request in plan.requests.values()}
    if own := [request for provider in providers_of(profile) for request in provider.own_columns()]:
        requests = {request.column: request for request in own}
    rows, note = (_loaded_rows(table, plan, requests) if table is not None else []), "This one is from the loaded data."
    if not rows:
        rows, note = _made_up_rows(model, plan, requests), "The figures in this one are made up."
    lines = ",\n".join(msgspec.json.encode(row).decode() for row in rows)
    columns = {name: _KINDS.get(request.kind, "text") for name, request in requests.items()}
    player = ""
    with suppress(PullweightError):
        first = read(rows, profile=profile).frame.row(0, named=True)
        name = str(first.get("name"))
        player = name if site_data and (site_data.directory["name"] == name).sum() == 1 else str(first["player"])
    teams = site_data.teams if site_data else None
    able = [each["team"] for each in teams.rated.values() if each["active"]] if teams else []
    values = {"player": player, "kind": "leaderboard"} | dict(zip(("team", "against"), able, strict=False))
    values.setdefault("team", next(iter(teams.names), "") if teams else "")
    has: dict[str, object] = {"teams": teams, "forecast": able[1:], "fixtures": able}
    has |= {"odds": site_data and site_data.previews.odds} | dict.fromkeys(
        ("leaderboard", "players", "awards"), site_data
    )
    return Example(columns, f"[{lines}]", values, note, tuple(f"/api/{name}" for name in has if not has[name]))


def _named_in(profile: Profile) -> list[str]:
    """Without an input, a formula that is no valid expression is taken for a column."""
    texts = (*profile.stats.values(), *profile.cohort, *msgspec.structs.astuple(profile.columns))
    return [text for text in texts if isinstance(text, str) and not _parses(text)]


def _parses(text: str) -> bool:
    with suppress(PullweightError):
        return bool(parse(text))
    return False


def _behind(plan: Plan, key: str) -> list[str]:
    with suppress(KeyError):
        return plan.columns_behind(key)
    return []


def _loaded_rows(table: Table, plan: Plan, requests: dict[str, ColumnRequest]) -> list[Row]:
    """The input's own cells for the game of the first chosen row or, in totals, for some of that player's."""
    if table.assembly is None:
        return []
    unit, most = ("game", _MOST_ROWS) if plan.profile.columns.game else ("player", _MOST_TOTALS)
    wanted = next(each for each in table.map(lambda frame: frame[unit].head(1), "Reading")).cast(pl.String)[0]
    asked = {f"cell:{name}": request for name, request in requests.items()}
    for partition in table.assembly.source.partitions(plan.requests | asked):
        rows = plan.identified(partition()).frame.filter(pl.col(unit).cast(pl.String) == wanted)
        if rows.height:
            cells = rows.head(most).select(pl.col(alias).alias(name) for alias, (name, _) in asked.items())
            return [{name: _plain(value) for name, value in row.items()} for row in cells.to_dicts()]
    return []


def _plain(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else round(value, 6)
    return f"{value:%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else value


def _made_up_rows(model: Model, plan: Plan, requests: dict[str, ColumnRequest]) -> list[Row]:
    """Two teams with a player in each of the widest cohorts, or one player's totals."""
    profile, cohorts = plan.profile, model.baseline.cohorts
    by_size = sorted(zip(cohorts.rows, cohorts.keys, strict=True), key=lambda each: (-len(each[1]), -each[0]))
    keys = list({key[:1]: key for _, key in reversed(by_size)}.values())[: _MOST_ROWS // 2]
    totals = bool(profile.columns.games)
    games = _MADE_UP_GAMES if totals else 1
    fewest = max(len(keys), *(int(low) for name, (low, _) in model.limits.items() if name == "rows:team"), 1)
    rows: list[Row] = []
    for team in range(1 if totals else 2):
        for place in range(min(len(keys), _MOST_TOTALS) if totals else fewest):
            row: Row = {name: _made_up(model, request, games) for name, request in requests.items()}
            key, who = keys[place % len(keys)], 1 if totals else len(rows) + 1
            values = {"player": who, "name": f"Player {who}", "outcome": games // 2 if totals else 1 - team}
            values |= dict.fromkeys(("team", "team_name", "side"), f"Team {team + 1}") | {"games": games}
            values |= {"role": key[0] if key else None} | dict(zip(cohort_columns(profile), key, strict=False))
            given = {name: value for each, value in values.items() for name in _behind(plan, each)[:1]}
            row |= {name: value for name, value in given.items() if name in row}
            if key and ID_MARK in key[-1]:
                row |= {
                    name: int(key[-1].partition(ID_MARK)[2])
                    for name in row
                    if fold(name) == fold(f"{profile.columns.pick}_id")
                }
            rows.append(row)
    return rows


def _made_up(model: Model, request: ColumnRequest, games: int) -> object:
    """A number well inside the model's limits."""
    if request.kind != "number":
        return "2024-01-01" if request.kind == "date" else "1"
    name = request.column
    _, high = model.limits.get(limit_name(f"number:{name}")) or model.limits.get(f"total:{name}") or (0, 10)
    value = float(f"{games * min(high, 1e6) / 10:.2g}")
    return round(value) if value >= 1 else value
