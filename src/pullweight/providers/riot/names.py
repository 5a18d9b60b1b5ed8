"""Riot's identifiers as Oracle's Elixir spells them, so that a model of either source scores the other."""

import re
from functools import lru_cache

ROLES = {"TOP": "top", "JUNGLE": "jungle", "MIDDLE": "mid", "BOTTOM": "bot", "UTILITY": "support"}
SIDES = {100: "Blue", 200: "Red"}

_WITH_APOSTROPHE = ("Bel'Veth", "Cho'Gath", "K'Sante", "Kai'Sa", "Kha'Zix", "Kog'Maw", "Rek'Sai", "Vel'Koz")
_IRREGULAR_CHAMPIONS = {name.replace("'", "").lower(): name for name in _WITH_APOSTROPHE} | {
    "drmundo": "Dr. Mundo",
    "fiddlesticks": "Fiddlesticks",
    "leblanc": "LeBlanc",
    "monkeyking": "Wukong",
    "nunu": "Nunu & Willump",
    "renata": "Renata Glasc",
}
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_VERSION = re.compile(r"(\d+)\.(\d+)")


@lru_cache(maxsize=1024)
def champion(identifier: str | None) -> str | None:
    """`MissFortune` is Miss Fortune. The name is used because `championId` is corrupt in some matches."""
    if not identifier:
        return None
    return _IRREGULAR_CHAMPIONS.get(identifier.lower()) or _BETWEEN_WORDS.sub(" ", identifier)


def patch(version: str | None) -> str | None:
    """Version 13.4.493.2935 is patch 13.04."""
    numbers = _VERSION.match(version or "")
    return f"{numbers[1]}.{numbers[2].zfill(2)}" if numbers else None
