"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class MethodName(StrEnum):
    wss = "wss"
    kitscore = "kitscore"
    sheep = "sheep"
    wn8 = "wn8"


Files = Annotated[list[str], Argument(metavar="FILE", help="Files, folders or globs of box scores.")]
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
    MethodName | None, Option("--method", case_sensitive=False, help="How to score. [default: wss]")
]
Literal = Annotated[bool, Option("--literal", help="Follow the printed formula of WSS or KitScore.")]
Degree = Annotated[int | None, Option(metavar="N", help="The degree of KitScore's polynomials, 1 to 6. [default: 3]")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
]
ModelOption = Annotated[
    Path | None,
    Option(
        "--model",
        metavar="MODEL",
        help="A saved model, or BlitzStars' tank averages for WN8, instead of a fit to FILE.",
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write a .csv, .json, .parquet or .xlsx file.")
]
ModelOutput = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model (JSON).")]
Top = Annotated[
    int | None, Option(metavar="N", min=1, help="Only the first N rows, in each league if ranked by league.")
]
