"""`evaluate`, and the tables that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from pullweight.core.display import Displayed
from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed
from pullweight.evaluation.advice import PURPOSES, Advice
from pullweight.evaluation.carry_over import CarryOver
from pullweight.evaluation.dataset import Dataset, dataset_of
from pullweight.evaluation.fairness import measure_result_dependence, measure_roles
from pullweight.evaluation.farming import measure_farming
from pullweight.evaluation.findings import Findings
from pullweight.evaluation.intervals import FEWEST_TEAMS, distinct, few_teams
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.measures import RATING, contenders
from pullweight.evaluation.prediction import Forecasts
from pullweight.evaluation.reliability import measure_reliability
from pullweight.evaluation.scoring import CrossValidation, HeldOut, work_through
from pullweight.methods import DEFAULT_METHOD, METHODS, Method, Options, method_class, method_for, method_name
from pullweight.profile import Profile, ProfileLike
from pullweight.providers.reading import Data, as_table
from pullweight.rating.schedule import lacking_columns
from pullweight.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Displayed):
    """How the methods compare on some data. Get one from `evaluate`. `low` and `high` bound a 95% interval.

    Attributes
    ----------
    figures : DataFrame
        `measure`, `method`, `value`, `low`, `high`, `best` (no method is shown to beat it), `players` and `detail`.
    comparisons : DataFrame
        `measure`, `method`, `against`, their `difference`, `low`, `high`, and `verdict`: better, worse or unclear.
    roles : DataFrame
        `method`, `role`, `players`, their `mean` and `spread` in SDs, and `top_share` (fair is 0.2), `low`, `high`.
    farming : DataFrame
        `method`, `stat`, `change`, `linked`, the `points` gained, and as `gain`, `low` and `high` the same in SDs.
    omitted : DataFrame
        What could not be computed: `measure`, `method` and `reason`. Null stands for all of them.
    notes : list of str
        What the figures rest on.
    recommendation : list of str
        Paragraphs in plain words. The last is the conclusion, with a line for each purpose.
    advice : DataFrame
        For each `purpose` (game, season, forecast): its `title`, the `methods` that the data supports, and the `text`.
    recommended : list of str
        The score to rank a season by: several if the data cannot choose among them, and none if it supports none.

    Examples
    --------
    >>> import pullweight as pw
    >>> evaluation = pw.evaluate(pw.simulate.league().rows, "win_rate")
    >>> evaluation.figures.columns
    ['measure', 'method', 'value', 'low', 'high', 'best', 'players', 'detail']
    """

    figures: pl.DataFrame
    comparisons: pl.DataFrame
    roles: pl.DataFrame
    farming: pl.DataFrame
    omitted: pl.DataFrame
    notes: list[str]
    recommendation: list[str]
    advice: pl.DataFrame

    @property
    def recommended(self) -> list[str]:
        return list(self.advice.filter(purpose="season")["methods"].item())

    def __repr__(self) -> str:
        return f"<Evaluation of {counted(self.figures['method'].n_unique(), 'method')}:\n{self.recommendation[-1]}>"


def evaluate(
    data: Table | Data,
    methods: str | Sequence[str] | None = None,
    *,
    among: Table | None = None,
    profile: ProfileLike | None = None,
) -> Evaluation:
    """Test scoring methods on games that they have not seen, with plain win rate as the baseline.

    The same rows in any order give the same result. Methods are compared on the rows that all of them score, and what
    cannot be computed is listed in `omitted`.

    Parameters
    ----------
    data : Table, or anything that `read` takes
        Game rows or totals.
    methods : str or list of str, optional
        Names as for `fit`, and "rating" for the skill rating. By default, all that suit the data.
    among : Table, optional
        A filtered table. Only its rows are tested, and the others help to fit. If they are too few to choose a score,
        the advice is that for all the rows, and says so.
    profile : str, path, mapping or Profile, optional
        As for `read`, if `data` is not a table yet.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import pullweight as pw
    >>> evaluation = pw.evaluate(pw.simulate.league().rows)
    >>> evaluation.figures.filter(measure="result_dependence", method="win_rate")["value"].item()
    1.0
    """
    names = [name.lower() for name in ([methods] if isinstance(methods, str) else methods or contenders())]
    if unknown := [name for name in names if name not in contenders()]:
        raise UsageError(f"There is no method {unknown[0]!r} to evaluate. The methods are {listed(contenders())}.")
    table = as_table(data, profile)
    among = None if among is table else among
    chosen = _evaluated(table, among, names, bool(methods))
    if among is None or len(chosen.recommended) == 1 or len(among) == len(table):
        return chosen
    whole = _evaluated(table, None, names, bool(methods))
    why = f"The {counted(len(among), 'chosen row')} are too few to decide, so this is the advice for the whole input."
    conclusion = f"{why}\n{whole.recommendation[-1]}"
    return replace(chosen, recommendation=[*chosen.recommendation[:-1], conclusion], advice=whole.advice)


def _evaluated(table: Table, among: Table | None, names: Sequence[str], asked_for: bool) -> Evaluation:
    measured = Measurements()
    fitting = _methods_for(table.profile, names, asked_for, measured)
    dataset = dataset_of(table, among)
    unrated = _why_not_rated(dataset)
    folds, forecasts = CrossValidation(dataset, fitting), Forecasts(dataset, fitting, RATING in names and not unrated)
    carry_over = CarryOver(dataset, fitting)
    # As one list, so that no core waits for the last fit of any.
    work_through("Fitting and scoring", [*folds.jobs, *carry_over.jobs, *forecasts.jobs])
    held = folds.held_out(measured)
    measured.notes += _basis(dataset, held)
    if RATING in names and unrated:
        measured.omit([None], unrated, RATING)
    elif RATING in names:
        measured.notes.append("The skill rating is no mean of game scores, so it is tested only on later wins.")

    measure_reliability(held, measured)
    forecasts.measure(held.methods, measured)
    carry_over.measure(held.methods, measured)
    measure_roles(held, measured)
    measure_result_dependence(held, measured)
    measure_farming(held, measured)

    tables = {name: measured.table(name) for name in measured.rows}
    found = Findings(tables["figures"], tables["comparisons"])
    usual = method_name(table.profile.method or DEFAULT_METHOD)
    answers = Advice(found, dataset.has_settled_teams(), usual, unrated).answers()
    advice = pl.DataFrame(
        [(key, PURPOSES[key], methods, f"{PURPOSES[key]}, {text}") for key, (methods, text) in answers.items()],
        {"purpose": pl.String, "title": pl.String, "methods": pl.List(pl.String), "text": pl.String},
        orient="row",
    )
    paragraphs = [*found.paragraphs(), "\n".join(advice["text"])]
    return Evaluation(**tables, notes=measured.notes, recommendation=paragraphs, advice=advice)


def _methods_for(profile: Profile, names: Sequence[str], asked_for: bool, measured: Measurements) -> list[Method]:
    methods = []
    for name in (each for each in METHODS if each in names):
        try:
            methods.append(method_for(name, profile, Options()))
        except UsageError as error:
            if asked_for or not method_class(name).for_one_game:
                measured.omit([None], str(error), name)
    return methods


def _why_not_rated(dataset: Dataset) -> str | None:
    if lacking_columns(dataset.profile) or not dataset.dated:
        return "It needs single games, with `game`, `team` (or `side`) and `date`."
    return None if dataset.whole else "It needs whole games, and this is a sample of players. Evaluate fewer files."


def _basis(dataset: Dataset, held: HeldOut) -> list[str]:
    rows = held.rows
    players = counted(distinct(rows.player), "player")
    others = "players" if dataset.profile.columns.games else "games"
    notes = [f"Tested on {counted(len(rows), 'row')} of {players}, each scored by a fit to other {others}."]
    if not dataset.whole:
        notes.append("The input is large, so a sample of players stands for it, each with all their rows.")
    if lacking := int(dataset.tested.sum()) - len(rows):
        notes.append(f"That leaves out {counted(lacking, 'row')} that some method cannot score.")
    if "team" not in rows.source:
        notes.append("The profile names no team, so the intervals assume that players do not share games.")
    elif few_teams(rows.usual_team[rows.player]):
        notes.append(f"With under {FEWEST_TEAMS} teams, players are compared only with their own team-mates.")
    return notes
