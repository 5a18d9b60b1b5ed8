"""From a command's options to its table and model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pullweight.errors import UsageError
from pullweight.model import Model, fit, load
from pullweight.profile import ProfileLike
from pullweight.progress import log
from pullweight.sources.reading import read
from pullweight.table import Table
from pullweight.table.selection import Selection


@dataclass
class Data:
    """A command's input: the `whole` sample, and the rows that its filters have `chosen`."""

    whole: Table
    chosen: Table

    def report(self) -> None:
        """Say what was read. A streamed table knows only after a pass, so call this when the work is done."""
        if self.whole.tally:
            log.info("Read %s.", self.whole.tally)
        if self.chosen is not self.whole and self.chosen.tally:
            log.info("The filters chose %s of them.", f"{self.chosen.tally.kept:,}")


def load_data(
    files: Sequence[str],
    profile: ProfileLike | None,
    where: Sequence[str] | None = None,
    since: str | None = None,
    until: str | None = None,
    session: str | None = None,
) -> Data:
    values: dict[str, list[str]] = {}
    for condition in where or ():
        column, equals, value = condition.partition("=")
        if not (column.strip() and equals):
            raise UsageError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        values.setdefault(column.strip(), []).append(value)
    Selection.of(values, since, until)  # refuses a bad date before the files are read
    whole = read(*files, profile=profile, carry=list(values))
    return Data(whole, whole.filter(values, since=since, until=until))


def load_model(path: Path | None, method: str | None, literal: bool, degree: int | None) -> Model | None:
    """The saved model, if there is one. It settles the options of fit, so they must not contradict it."""
    if path is None:
        return None
    model = load(path)
    used = model.method
    other_degree = degree is not None and degree != getattr(used, "degree", None)
    if (method and method != used.name) or (literal and not used.options.literal) or other_degree:
        raise UsageError(
            f"{path} is a {used.title} model with its own options. Leave out --method, --literal and --degree."
        )
    return model


def fit_model(table: Table, method: str | None, literal: bool, degree: int | None) -> Model:
    return fit(table, method or "wss", literal=literal, degree=degree)
