"""A tournament's file: who takes part, by what rules, and what has been played or is to come."""

import os
import re
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec
import polars as pl
from msgspec import Meta, Struct, field

from pullweight.core.errors import InputError, UsageError
from pullweight.core.limits import MAX_BEST_OF, MAX_MEETINGS, MAX_PROFILE_BYTES, MAX_TOURNAMENT_TEAMS
from pullweight.core.names import listed, suggestion
from pullweight.table.selection import moment

TournamentLike: TypeAlias = "Tournament | str | os.PathLike[str] | Mapping[str, object]"
Length = Annotated[int, Meta(ge=1, le=MAX_BEST_OF)]
Count = Annotated[int, Meta(ge=1, le=MAX_TOURNAMENT_TEAMS)]
Points = Annotated[float, Meta(ge=-1000, le=1000)]
Name = str | int

TABLES = ("round robin", "season")
BRACKETS = ("single elimination", "double elimination", "bracket")

_EXAMPLES = {
    "teams": '["Harbour", "Summit"], or in [playoffs] as their number',
    "best_of": "5, or [3, 5] for a longer final",
    "results": '[{ teams = ["Harbour", "Summit"], score = [2, 1] }]',
    "fixtures": '[["Harbour", "Summit"]]',
    "score": "[2, 1]",
    "points": "{ win = 3, draw = 1 }",
}


class Match(Struct, frozen=True, forbid_unknown_fields=True):
    teams: tuple[Name, Name]
    date: str | None = None
    best_of: Length | None = None


class Result(Match, frozen=True, kw_only=True):
    score: tuple[Annotated[int, Meta(ge=0)], Annotated[int, Meta(ge=0)]] | None = None
    winner: Name | None = None


class Round(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    matches: Annotated[list[tuple[Name, Name]], Meta(min_length=1)]
    """Seeds, and `W3` or `L3` for the winner or loser of the bracket's third match."""


class Scoring(Struct, frozen=True, forbid_unknown_fields=True):
    win: Points = 1.0
    draw: Points | None = None
    loss: Points = 0.0

    @property
    def of_draw(self) -> float:
        return (self.win + self.loss) / 2 if self.draw is None else self.draw


class Stage(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What a bracket needs, whether it stands alone or follows a table."""

    format: Literal["round robin", "season", "single elimination", "double elimination", "bracket"]
    best_of: Length | Annotated[list[Length], Meta(min_length=1)] = 1
    side: str | None = None
    start: str | None = None
    upper: Count | None = None
    reset: bool = False
    seeded: bool = True
    rounds: list[Round] = field(default_factory=list)

    @property
    def lengths(self) -> list[int]:
        """Those of the last rounds, with the final's last."""
        return self.best_of if isinstance(self.best_of, list) else [self.best_of]


class Playoffs(Stage, frozen=True, kw_only=True):
    teams: Count


class Tournament(Stage, frozen=True, kw_only=True):
    """A bracket or a league table, with its results so far and its fixtures. Get one from `Tournament.load`.

    Attributes
    ----------
    name : str
        By default, that of the file.
    format : str
        "single elimination", "double elimination", "bracket", "round robin" or "season".

    Examples
    --------
    >>> import pullweight as pw
    >>> pw.Tournament.load({"format": "Round-Robin", "teams": ["Harbour", "Summit"]}).format
    'round robin'
    """

    name: str = "Tournament"
    teams: Annotated[list[Name], Meta(max_length=MAX_TOURNAMENT_TEAMS)] = field(default_factory=list)
    league: Name | None = None
    lineups: dict[str, list[Name]] = field(default_factory=dict)
    end: str | None = None
    results: list[Result] = field(default_factory=list)
    fixtures: list[Match] = field(default_factory=list)
    meetings: Annotated[int, Meta(ge=1, le=MAX_MEETINGS)] | None = None
    points: Scoring | None = None
    top: Count | list[Count] = field(default_factory=list)
    bottom: Count | list[Count] = field(default_factory=list)
    playoffs: Playoffs | None = None

    @classmethod
    def load(cls, source: TournamentLike) -> "Tournament":
        """Read and check a tournament.

        Parameters
        ----------
        source : str, path or mapping
            A TOML file, or a mapping with the same keys.

        Returns
        -------
        Tournament

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.Tournament.load({"name": "Cup", "format": "single elimination", "teams": ["Harbour", "Summit"]}).name
        'Cup'
        """
        if isinstance(source, Tournament):
            return source
        if isinstance(source, Mapping):
            origin, keys = "The tournament", source
        else:
            origin, keys = str(source), {"name": Path(source).stem, **_read(Path(source))}
        try:
            tournament = msgspec.convert(_tidied(keys), cls, strict=False)
            _check(tournament)
        except (ValueError, RecursionError, UsageError) as error:
            raise InputError(f"{origin} is not valid: {_explained(str(error))}") from None
        return tournament


def _read(path: Path) -> dict[str, object]:
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:  # noqa: PTH111, PTH123
            text = file.read(MAX_PROFILE_BYTES + 1)
        if len(text) > MAX_PROFILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_PROFILE_BYTES:,} bytes for a tournament.")
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
    except OSError as error:
        raise InputError(f"Cannot read the tournament {path}: {error.strerror}. It is a TOML file.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _tidied(value: object, key: str = "") -> object:
    """Keys and formats in one spelling, dates as text, "2-1" as a score, and a bare pair of teams as a fixture."""
    if isinstance(value, Mapping) and key != "lineups":
        names = (_words(name, "_") for name in value)
        return {name: _tidied(each, name) for name, each in zip(names, value.values(), strict=True)}
    if isinstance(value, list | tuple | pl.Series):
        pairs = key == "fixtures"
        return [_tidied({"teams": each} if pairs and isinstance(each, list | tuple) else each) for each in value]
    if key in ("date", "start", "end") and value is not None:
        text = value.isoformat() if isinstance(value, date) else str(value)
        moment(text)
        return text
    if key == "score" and isinstance(value, str):
        return re.split(r"\s*[-:\N{EN DASH}]\s*", value.strip())
    return _words(value, " ") if key == "format" else value


def _words(text: object, gap: str) -> str:
    return re.sub(r"[\s_-]+", gap, str(text).strip().lower())


def _explained(fault: str) -> str:
    fault = fault.replace("$.", "").replace("Object missing required field", "it needs the key")
    if unknown := re.match(r"Object contains unknown field `(.*?)`(.*)", fault):
        keys = {key for kind in (Tournament, Result, Round, Scoring) for key in kind.__struct_fields__}
        if unknown[1] in Tournament.__struct_fields__:
            return f"`{unknown[1]}` belongs at the top, above the first [section]."
        return f"it has the unknown key `{unknown[1][:200]}`{unknown[2]}.{suggestion(unknown[1][:200], sorted(keys))}"
    if wrong := re.match(r"Expected `(.*?)`.*, got .* - at `((?:.*\.)?(\w+)[^.]*)`$", fault):
        example = _EXAMPLES.get(wrong[3])
        fault = f"`{wrong[2]}` should be written like {example}." if example else fault
    fault = re.sub(r"Invalid enum value (.*) - at (`.*`)", r"\2 cannot be \1", fault)
    return f"{fault}. The formats are {listed([*BRACKETS, *TABLES])}." if "format`" in fault else fault


def _check(tournament: Tournament) -> None:
    """A key that would have no effect is a mistake."""

    def only_for(formats: tuple[str, ...], stage: Stage, **keys: object) -> None:
        if stage.format not in formats and (unused := [key for key, value in keys.items() if value]):
            raise ValueError(f"`{unused[0]}` is for {listed(formats)}, not for {stage.format!r}.")

    of_tables = {key: getattr(tournament, key) for key in ("meetings", "points", "top", "bottom", "playoffs")}
    only_for(TABLES, tournament, **of_tables)
    if tournament.playoffs and tournament.playoffs.format in TABLES:
        raise ValueError(f"the format of play-offs is one of {listed(BRACKETS)}.")
    for stage in filter(None, (tournament, tournament.playoffs)):
        only_for(("double elimination",), stage, upper=stage.upper, reset=stage.reset)
        only_for(("bracket",), stage, rounds=stage.rounds)
        only_for(BRACKETS[:2], stage, seeded=not stage.seeded)
        if stage.format == "bracket" and not stage.rounds:
            raise ValueError("a bracket of your own needs its [[rounds]].")
        if stage.format in TABLES and len(stage.lengths) > 1:
            raise ValueError("a table has one `best_of`.")
        if stage.format in BRACKETS and any(length % 2 == 0 for length in stage.lengths):
            raise ValueError("a match in a bracket needs a winner, so its `best_of` is odd.")
    if tournament.teams and tournament.league is not None:
        raise ValueError("give `teams` or `league`, not both.")
    if tournament.format in BRACKETS and not tournament.teams:
        raise ValueError("a bracket needs its `teams`, best seed first.")
    if any((result.score is None) == (result.winner is None) for result in tournament.results):
        raise ValueError("a result has its `score` or its `winner`.")
    if tournament.end and not tournament.start:
        raise ValueError("`end` needs `start`.")
