"""What the API takes and gives, for validation and for its OpenAPI description."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_PAGE = 1_000
GAME_COLUMNS = (
    *("game", "date", "league", "season", "split", "series", "game_number", "team", "opponent", "side", "role", "pick"),
    *("games", "outcome", "place", "final_score", "against", "length", "score", "rating", "page"),
)


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=500)

    method: str | None = Field(
        None, description="One of the loaded methods, which /api/health lists. Default: the first."
    )


class ScoreQuery(Query):
    per: Literal["row", "series", "player"] = Field("row", description="What gets a score.")
    parts: bool = Field(False, description="Add each stat's standing and the points that it adds.")


class GameQuery(Query):
    game: str | None = Field(None, description="Explain one game instead of all the player's rows.")


class ExplainQuery(GameQuery):
    player: str | None = Field(None, description="A name or id. Needless if the rows are all one player's.")


class ScopeQuery(Query):
    league: str | None = Field(None, description="Take only this league's games.")
    season: str | None = Field(None, description="Take only this season's, such as 2023.")
    split: str | None = Field(None, description="Take only this split's, such as 2023 Spring. A season does too.")


class PageQuery(Query):
    offset: int = Field(0, ge=0, le=10**12, description="How many rows to skip.")
    limit: int = Field(100, ge=1, le=MAX_PAGE, description=f"How many rows to list, up to {MAX_PAGE:,}.")


class PlayerQuery(GameQuery, ScopeQuery):
    pass


class GamesQuery(PageQuery, ScopeQuery):
    pass


class LeaderboardQuery(PageQuery, ScopeQuery):
    pick: str | None = Field(None, description="Total only the games with this champion or tank.")
    role: str | None = Field(None, description="List only the players who usually have this role.")
    search: str | None = Field(None, description="List only the players whose name holds this text.")


class AwardsQuery(PageQuery, ScopeQuery):
    every: Literal["day", "week", "month"] | None = Field(None, description="Default: all the games together.")
    since: str | None = Field(None, description="Take only the games from this date on.")
    until: str | None = Field(None, description="Take only the games up to and including this date.")


class TeamsQuery(PageQuery):
    league: str | None = Field(None, description="List only the teams whose home this is.")
    search: str | None = Field(None, description="List only the teams whose name holds this text.")


class FixturesQuery(PageQuery):
    team: str | None = Field(None, description="List only this team's.")
    tournament: str | None = Field(None, description="List only this tournament's.")


class OddsQuery(BaseModel):
    model_config = Query.model_config

    tournament: str | None = Field(None, description="Its name. Default: the first.")


class ForecastQuery(BaseModel):
    model_config = Query.model_config

    team: str = Field(description="A team's name, or players' names with commas between.")
    against: str = Field(description="The same for the opponents.")
    best_of: int = Field(1, description="The length of the series.")
    side: str | None = Field(None, description="The first team's, such as home.")


class Scores(BaseModel):
    method: str
    scores: list[dict[str, Any]] = Field(description="The rows that the score command gives.")
    left_out: dict[str, int] = Field(description="How many posted rows were left out, by reason.")
    set_aside: list[dict[str, str]] = Field(
        [], description="If there are any, the impossible values that were ignored."
    )


class Explained(BaseModel):
    method: str
    game: str | None
    summary: dict[str, Any] = Field(description="The player's score, games, interval and percentile.")
    stats: list[dict[str, Any]] = Field(description="Each stat's value, typical value, standing, weight and points.")
    cohorts: list[dict[str, Any]] = Field(description="The cohorts that the player was compared within.")
    terms: dict[str, float | None] = Field(description="Figures that apply to all stats, such as a divisor.")
    effects: list[float] = Field(description="How far each stat lifts or lowers the score, against a typical value.")
    adjustment: float = Field(description="How much of the score is due to the terms.")


class Player(Explained):
    rank: int = Field(
        description="On the leaderboard of the same games; within the player's league, if there are leagues."
    )
    rating: float | None = Field(description="The skill rating after the player's last game, if the data allows one.")
    current_team: str | None = Field(description="The team of the latest game. The summary's is that of most games.")
    period: str = Field(description="The dates of the games, or the career or session, in words.")
    page: str = Field(description="The path of the player's page.")


class Page(BaseModel):
    method: str
    total: int = Field(description="How many rows pass the filters.")
    offset: int
    limit: int


class Leaderboard(Page):
    players: list[dict[str, Any]] = Field(
        description="The rows of the score command, with role_rank, win_rate, box_score and any rating."
    )


class Games(Page):
    player: str = Field(description="The player's id.")
    games: list[dict[str, Any]] = Field(description=f"As far as they are known: {', '.join(GAME_COLUMNS)}, box_score.")


class Awards(Page):
    awards: list[dict[str, Any]] = Field(description="The rows of the awards command, newest first, with box_score.")


class Teams(Page):
    teams: list[dict[str, Any]] = Field(
        description="The rows of rate --per team or, without a rating, of score --per team; with win_rate and page."
    )


class Team(BaseModel):
    method: str
    summary: dict[str, Any] = Field(description="The team's row of /api/teams.")
    lineup: list[dict[str, Any]] = Field(description="Its current players, with their ratings.")
    players: list[dict[str, Any]] = Field(description="All who played for it, with their games and score there.")
    history: list[dict[str, Any]] = Field(description="Its games, oldest first, with the rating after each.")


class Forecast(BaseModel):
    as_of: datetime = Field(description="The date of the last game that was rated.")
    forecast: list[dict[str, Any]] = Field(description="For each side: win_probability, low, high, and each scoreline.")


class Fixtures(Page):
    as_of: datetime = Field(description="The date of the last game that was rated.")
    fixtures: list[dict[str, Any]] = Field(description="Soonest first, with the first team's win_probability.")


class Odds(BaseModel):
    tournament: str
    tournaments: list[str] = Field(description="All that the server has.")
    as_of: datetime = Field(description="The date of the last game that was rated.")
    odds: list[dict[str, Any]] = Field(description="The rows of the odds command, favourite first.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str
    methods: list[str] = Field(description="The default comes first.")
    players: int = Field(description="How many players the loaded data has.")
    loaded_at: datetime = Field(description="When the model and data in use were loaded.")
    reload_error: str | None = Field(description="Why the newest model or data is not in use.")


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and with which field.")


SCORE_PARAMETERS: dict[str, Any] = {
    "parameters": [
        {"name": name, "in": "query", "required": False, "description": schema["description"], "schema": schema}
        for name, schema in ScoreQuery.model_json_schema()["properties"].items()
    ]
}
_OBJECT = {"type": "object"}
ROWS_BODY = {
    "requestBody": {
        "required": True,
        "description": "A list of rows with the profile's columns, or a provider's own JSON.",
        "content": {"application/json": {"schema": {"anyOf": [{"type": "array", "items": _OBJECT}, _OBJECT]}}},
    }
}
