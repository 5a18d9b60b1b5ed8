"""From a command's options to its table and model."""

from collections.abc import Sequence
from pathlib import Path

from pullweight.core.errors import UsageError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.model import Model, fit, load
from pullweight.profile import ProfileLike
from pullweight.providers.reading import Source
from pullweight.table import Table
from pullweight.table.selection import Selection

_FEWEST_PLAYERS = 10


class Data:
    """A command's input: the `whole` sample, and the rows that its filters or session have `chosen`."""

    def __init__(self, source: Source, chosen: Table, session: bool) -> None:
        self._source, self.chosen, self._session = source, chosen, session

    @property
    def whole(self) -> Table:
        """With a session these are the careers, as a few days' battles would make a poor baseline."""
        return self._source.whole

    def report(self) -> None:
        """Say what was read. A streamed table knows only after a pass, so call this when the work is done."""
        sample, chosen = self._source.tally, self.chosen.tally
        if sample:
            log.info("Read %s.", sample)
        if chosen and (self._session or not sample):
            log.info("%s %s.", "The session has" if self._session else "Chose", chosen)
        elif chosen and self.chosen is not self.whole:
            log.info("The filters chose %s of them.", f"{chosen.kept:,}")


def load_data(
    files: Sequence[str],
    profile: ProfileLike | None,
    where: Sequence[str] | None = None,
    since: str | None = None,
    until: str | None = None,
    session: str | None = None,
    carry: Sequence[str] = (),
) -> Data:
    values: dict[str, list[str]] = {}
    for condition in where or ():
        column, equals, value = condition.partition("=")
        if not (column.strip() and equals):
            raise UsageError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        values.setdefault(column.strip(), []).append(value)
    Selection.of(values, since, until)  # refuses a bad date before the files are read
    source = Source(files, profile, [*values, *carry], session=session is not None)
    return Data(source, source.chosen(values, since, until, session), session is not None)


def load_model(path: Path | None, method: str | None, literal: bool, degree: int | None) -> Model | None:
    """The saved model, if there is one. It settles the options of fit, so they must not contradict it."""
    if path is None:
        return None
    model = load(path)
    used = model.method
    other_degree = degree is not None and degree != used.degree
    if (method and method != used.name) or (literal and not used.options.literal) or other_degree:
        raise UsageError(
            f"{path} is a {used.title} model with its own options. Leave out --method, --literal and --degree."
        )
    return model


def fit_model(table: Table, method: str | None, literal: bool, degree: int | None, cluster: str | None = None) -> Model:
    model = fit(table, method, literal=literal, degree=degree, cluster=cluster)
    players = model.population.players
    if table.profile.columns.games and players < _FEWEST_PLAYERS:
        log.info("The baseline has only %s. For scores against other people, use --model.", counted(players, "player"))
    return model
