"""The arguments and options that commands share. A command takes a whole group by naming its class as a type."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pullweight.cli.parameters import Argument, Option
from pullweight.core.errors import UsageError
from pullweight.methods import DEFAULT_METHOD, METHODS, method_name


def _known_method(name: str | None) -> str | None:
    return name and method_name(name)


Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders or globs of box scores.")]
ProfileOption = Annotated[
    str | None,
    Option("--profile", metavar="NAME|FILE", help="What the columns mean. Known formats need none."),
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Choose rows, such as league=LEC or series=ID. Repeats are OR within a column and AND across columns.",
    ),
]
Since = Annotated[str | None, Option(metavar="DATE", help="Choose rows from this date on (UTC).")]
Until = Annotated[str | None, Option(metavar="DATE", help="Choose rows up to and including this date (UTC).")]
Session = Annotated[
    str | None,
    Option(
        metavar="PERIOD", help="From snapshots, take only what was played `today`, in `30d` or `12h`, or since a date."
    ),
]
MethodOption = Annotated[
    str | None,
    Option(
        "--method",
        metavar="NAME",
        callback=_known_method,
        help=f"How to score: {', '.join(METHODS)}. [default: the profile's, or else {DEFAULT_METHOD}]",
    ),
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
]
ModelOption = Annotated[
    Path | None,
    Option(
        "--model",
        metavar="MODEL",
        help="A saved model, or a provider's published averages, instead of a fit to FILE.",
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write a .csv, .json, .parquet or .xlsx file.")
]
ModelOutput = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model (JSON).")]
Top = Annotated[
    int | None, Option(metavar="N", min=1, help="Only the first N rows, in each league if ranked by league.")
]
MinGames = Annotated[int | None, Option(metavar="N", min=1, help="Leave out those with fewer games. Ranks close up.")]
Sort = Annotated[
    str | None, Option(metavar="COLUMN", help="Sort by a column, highest first. COLUMN:asc puts the lowest first.")
]


@dataclass(frozen=True)
class GameInput:
    """The files, how to read them, and which rows to choose."""

    files: Files
    profile: ProfileOption = None
    where: Where = None
    since: Since = None
    until: Until = None


@dataclass(frozen=True)
class Input(GameInput):
    """The same for a command that also takes snapshots of totals."""

    session: Session = None


@dataclass(frozen=True)
class Fitting:
    """How to fit a model."""

    method: MethodOption = None
    literal: Annotated[bool, Option("--literal", help="Follow the method's printed formula, without our changes.")] = (
        False
    )
    degree: Annotated[
        int | None, Option(metavar="N", help="The degree of the method's polynomials, if it has any.")
    ] = None


@dataclass(frozen=True)
class Scoring(Fitting):
    """A saved model, or else how to fit one; and the grades that were published before."""

    model: ModelOption = None
    ledger: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the grades that are in this file, and add those of new games.")
    ] = None
    regrade: Annotated[
        list[str] | None, Option(metavar="GAME", help="Replace a game's grades in the --ledger, as after a correction.")
    ] = None

    def __post_init__(self) -> None:
        if self.regrade and not self.ledger:
            raise UsageError("--regrade changes a game's grades in a ledger, so it needs --ledger FILE.")
