"""What the API takes and gives, for validation and for its OpenAPI description."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_PAGE = 1_000


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=500)

    method: str | None = Field(
        None, description="One of the loaded methods, which /api/health lists. Default: the first."
    )


class ScoreQuery(Query):
    per: Literal["row", "series", "player"] = Field("row", description="What gets a score.")
    parts: bool = Field(False, description="Add each stat's standing and the points that it adds.")


class PlayerQuery(Query):
    game: str | None = Field(None, description="Explain one game instead of all the player's rows.")


class ExplainQuery(PlayerQuery):
    player: str | None = Field(None, description="A name or id. Needless if the rows are all one player's.")


class LeaderboardQuery(Query):
    league: str | None = Field(None, description="Total only this league's games.")
    split: str | None = Field(None, description="Total only this season or split, such as 2023 or 2023 Spring.")
    pick: str | None = Field(None, description="Total only the games with this champion or tank.")
    role: str | None = Field(None, description="List only the players who usually have this role.")
    search: str | None = Field(None, description="List only the players whose name holds this text.")
    offset: int = Field(0, ge=0, le=10**12, description="How many players to skip.")
    limit: int = Field(100, ge=1, le=MAX_PAGE, description=f"How many players to list, up to {MAX_PAGE:,}.")


class Scores(BaseModel):
    method: str
    scores: list[dict[str, Any]] = Field(description="The rows that the score command gives.")
    left_out: dict[str, int] = Field(description="How many posted rows were left out, by reason.")


class Explained(BaseModel):
    method: str
    game: str | None
    summary: dict[str, Any] = Field(description="The player's score, games, interval and percentile.")
    stats: list[dict[str, Any]] = Field(description="Each stat's value, typical value, standing, weight and points.")
    cohorts: list[dict[str, Any]] = Field(description="The cohorts that the player was compared within.")
    terms: dict[str, float | None] = Field(description="Figures that apply to all stats, such as a divisor.")
    effects: list[float] = Field(description="How far each stat lifts or lowers the score, against a typical value.")


class Player(Explained):
    rank: int = Field(description="On the unfiltered leaderboard; within the player's league, if there are leagues.")
    rating: float | None = Field(description="The skill rating after the player's last game, if the data allows one.")
    page: str = Field(description="The path of the player's page.")


class Leaderboard(BaseModel):
    method: str
    total: int = Field(description="How many players pass the filters.")
    offset: int
    limit: int
    players: list[dict[str, Any]] = Field(description="The rows of the score command, with win_rate and any rating.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str
    methods: list[str] = Field(description="The default comes first.")
    players: int = Field(description="How many players the loaded data has.")
    loaded_at: datetime = Field(description="When the model in use was loaded.")
    reload_error: str | None = Field(description="Why the newest model file is not in use.")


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
