"""What a profile says of leagues before any game is played."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_LEAGUES = 2_000
Tier = Annotated[int, Meta(ge=1, le=20)]


class League(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    tier: Tier
    """1 is the highest."""
    rating: Annotated[float, Meta(ge=-2_000, le=5_000)] | None = None
    """That of its average player. Only the differences between leagues matter."""


Leagues = Annotated[dict[str, Tier | League | Literal["cup"]], Meta(max_length=MAX_LEAGUES)]
