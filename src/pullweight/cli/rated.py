"""From a command's options to its ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Argument, Option
from pullweight.core.errors import UsageError

if TYPE_CHECKING:
    from pullweight.cli.loading import Data
    from pullweight.rating import Ratings
    from pullweight.table import Table

Tier = Annotated[int | None, Option(metavar="N", min=1, help="Only those whose league is of this tier.")]


@dataclass(frozen=True)
class Games:
    """The games to rate: files, a saved state, or both."""

    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Files, folders or globs of box scores. A --state needs none."),
    ] = None
    profile: o.ProfileOption = None
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Continue a saved state with new or corrected games.")
    ] = None
    tune_until: Annotated[
        str | None, Option(metavar="DATE", help="Learn the settings from games up to this date. [default: all]")
    ] = None
    until: Annotated[str | None, Option(metavar="DATE", help="Give the ratings as of this date (UTC).")] = None


@dataclass(frozen=True)
class Rated:
    ratings: "Ratings"
    among: "Table | None"
    """The rows that the filters chose."""
    data: "Data | None"

    def report(self) -> None:
        from pullweight.core.progress import log

        if self.data:
            self.data.report()
        dates = self.ratings.as_of, self.ratings.tuned_until
        log.info("Ratings as of %.10s, with settings learned from games up to %.10s.", *dates)


def rated(games: Games, where: list[str] | None = None, since: str | None = None) -> Rated:
    from pullweight import rating
    from pullweight.cli.loading import conditions, read_input

    saved = rating.Ratings.load(games.state) if games.state else None
    if not games.files:
        if saved is None:
            raise UsageError("Give the files of box scores, or a saved --state.")
        if games.until or games.tune_until:
            raise UsageError(
                "--until and --tune-until need the files of box scores. For an earlier day, give them without --state."
            )
        return Rated(saved, saved.table().filter(conditions(where), since=since) if where or since else None, None)
    given = o.GameInput(games.files, games.profile, where, since, games.until)
    data = read_input(given, saved.profile if saved else None)
    ratings = (saved.update if saved else rating.rate)(data.whole, tune_until=games.tune_until, until=games.until)
    return Rated(ratings, data.chosen if where or since else None, data)
