"""From a command's options to its table and model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pullweight.cli.options import Fitting, GameInput, Input, Scoring
from pullweight.core.errors import UsageError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.methods import Options, method_for
from pullweight.model import Model, fit, load
from pullweight.profile import Profile
from pullweight.providers.reading import Source
from pullweight.table import Table
from pullweight.table.selection import Selection

if TYPE_CHECKING:
    from pullweight.cli.rated import Games

_FEWEST_PLAYERS = 10

Carry = Callable[[Profile], Sequence[str]]
"""Which columns a table should carry, once its profile is known."""


class Data:
    """A command's input: the `whole` sample, and the rows that its filters or session have `chosen`."""

    def __init__(self, source: Source, profile: Profile, chosen: Table, session: bool) -> None:
        self._source, self.chosen, self._session = source, chosen, session
        self.profile = profile
        """With every method's section, whichever of them the tables were read for."""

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


def read_input(
    given: GameInput, saved: Profile | None = None, *, fitting: Fitting | None = None, carry: Carry | None = None
) -> Data:
    """The input, by its --profile or else by that of a `saved` model or state. With a `fitting`, for one method."""
    values = conditions(given.where)
    Selection.of(values, given.since, given.until)  # refuses a bad date before the files are read
    session = given.session if isinstance(given, Input) else None
    source = Source(given.files, given.profile or saved, list(values), session=session is not None)
    profile = source.profile
    if carry:
        source.carry += carry(profile)
    if fitting:
        source.profile = method_for(fitting.method, profile, Options()).profile
    return Data(source, profile, source.chosen(values, given.since, given.until, session), session is not None)


def conditions(where: Sequence[str] | None) -> dict[str, list[str]]:
    """The values that --where asks of each column."""
    values: dict[str, list[str]] = {}
    for condition in where or ():
        column, equals, value = condition.partition("=")
        if not (column.strip() and equals):
            raise UsageError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        values.setdefault(column.strip(), []).append(value)
    return values


def read_and_model(
    given: GameInput, scoring: Scoring, cluster: str | None = None, carry: Carry | None = None
) -> tuple[Data, Model]:
    """The input, and the saved model or else one fitted to the whole of it, with any ledger's grades."""
    if model := saved_model(scoring):
        data = read_input(given, model.method.profile, fitting=Fitting(model.method.name), carry=carry)
    else:
        data = read_input(given, fitting=scoring, carry=carry)
        model = fit_model(data.whole, scoring, cluster)
    if scoring.ledger:
        model = model.with_ledger(data.chosen, scoring.ledger, regrade=scoring.regrade or ())
    return data, model


def saved_model(scoring: Scoring) -> Model | None:
    """The --model, if there is one. It settles the options of fit, so they must not contradict it."""
    if scoring.model is None:
        return None
    model = load(scoring.model)
    used = model.method
    other_degree = scoring.degree not in (None, used.degree)
    if scoring.method not in (None, used.name) or (scoring.literal and not used.options.literal) or other_degree:
        raise UsageError(
            f"{scoring.model} is a {used.title} model with its own options. Leave out --method, --literal and --degree."
        )
    return model


def fit_model(table: Table, fitting: Fitting, cluster: str | None = None) -> Model:
    model = fit(table, fitting.method, literal=fitting.literal, degree=fitting.degree, cluster=cluster)
    players = model.population.players or int(model.population.self_compared_games > 0)
    if table.profile.columns.games and 0 < players < _FEWEST_PLAYERS:
        log.info("The baseline has only %s. For scores against other people, use --model.", counted(players, "player"))
    return model


def paths_in(given: "GameInput | Games", *others: Path | None) -> list[str]:
    """What a command reads, and so must not write over."""
    return [*(given.files or ()), *(str(each) for each in (given.profile, *others) if each)]
