"""The words and figures that pages and pictures share."""

from functools import lru_cache

from pullweight.methods import METHODS, Method, method_class
from pullweight.profile import Profile
from pullweight.views.text import shown

NOTHING = "\N{EN DASH}"
_CAPITALS = {"cc", "cs", "kd", "kda", "xp", "adr", "ekia", "mvp"}


@lru_cache(maxsize=4096)
def titled(name: str) -> str:
    """`cs_per_minute` as `CS per minute`."""
    text = " ".join(word.upper() if word in _CAPITALS else word for word in shown(name).split("_"))
    return text[:1].upper() + text[1:]


def figure(value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    """A number with a true minus sign, or a dash where it is unknown."""
    if value is None or value != value:
        return NOTHING
    text = shown(float(value), 0 if decimals is None and value == int(value) else decimals)
    if value < 0:
        return text.replace("-", "\N{MINUS SIGN}")
    return f"+{text}" if signed and text.strip("0.") else text


def score_text(score: float | None, method: Method) -> str:
    """A score, with its sign where 0 is the average."""
    return figure(score, method.decimals, signed=not method.neutral)


def points_text(points: float | None, method: Method) -> str:
    """A part of a score."""
    return figure(points, method.decimals or 1, signed=not method.neutral)


def percent(share: float | None) -> str:
    return NOTHING if share is None or share != share else f"{share:.0%}"


def game_noun(profile: Profile) -> str:
    return "battle" if (profile.columns.games or "").lower() == "battles" else "game"


def credits() -> str:
    """Who made the methods."""
    made: dict[str, list[str]] = {}
    for method in map(method_class, METHODS):
        if method.author:
            made.setdefault(method.author, []).append(method.in_sentence())
    clauses = (f"{' and '.join(names)} {'are' if names[1:] else 'is'} by {author}" for author, names in made.items())
    return ", and ".join(clauses) + "."
