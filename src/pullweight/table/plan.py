"""A profile bound to an input's columns: what to read, and how to turn it into canonical rows."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import msgspec
import polars as pl

from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import find_column, fold, suggestion
from pullweight.profile import Profile
from pullweight.profile.expression import Formula
from pullweight.table import context
from pullweight.table.extremes import Limits
from pullweight.table.formulas import Compiler
from pullweight.table.layout import (
    DATE_AS_WRITTEN,
    GAME_AS_WRITTEN,
    NUMBER_COLUMNS,
    ORIGIN,
    ROW,
    TEXT_COLUMNS,
    cohort_columns,
    incomplete_column,
    input_column,
    shown_column,
    stat_column,
)
from pullweight.table.partitions import Rows
from pullweight.table.places import with_outcomes

CORRECTION = "row:is correction"
_LABELS = ("name", "team_name")
_IDS = ("player", "name", "game", "series")


class Plan:
    """`requests` says what to read. `identified` and then `finished` make canonical rows of it."""

    def __init__(self, profile: Profile, columns: Collection[str], carry: Sequence[str] = ()) -> None:
        self.profile, self.input_columns = profile, columns
        self._compiler = compiler = Compiler(columns)
        self.invalid: list[str] = []
        """Formulas that are neither one of these columns nor an expression, each with its fault."""
        self._reads: dict[str, set[str]] = {}
        self._looks_at: dict[str, set[str]] = {}
        named, totals = profile.columns, bool(profile.columns.games)

        about = {
            key: Formula(text, "id" if key in _IDS else "text") for key in TEXT_COLUMNS if (text := getattr(named, key))
        }
        about |= {key: Formula(text, "text") for key, text in zip(cohort_columns(profile), profile.cohort, strict=True)}
        about |= {"date": Formula(named.date, "date")} if named.date else {}
        about["games"] = Formula(named.games or "1", "number")
        compiled = {key: self._compile(key, formula, as_read=True) for key, formula in about.items()}
        self._faults = self._row_faults()
        if profile.corrections:
            compiled[CORRECTION] = self._compile(CORRECTION, Formula(profile.corrections, "condition"))
        if any(looks_at for key, looks_at in self._looks_at.items() if not key.startswith("cohort")):
            raise ProfileError("`keep` and the ids in [columns] cannot look at other players in the game.")
        result = Formula(named.outcome, "number" if totals else "outcome") if named.outcome else None
        # A place stands as it is written until `finished`, where its whole game is at hand.
        compiled["outcome"] = self._compile("outcome", result or Formula(str(named.place), "text"), totals)
        self._about = [value for key, value in compiled.items() if not self._looks_at[key]]

        measures = {stat_column(stat): Formula(text, "number") for stat, text in profile.every_stat.items()}
        measures |= {key: Formula(text, "number") for key in NUMBER_COLUMNS if (text := getattr(named, key))}
        measures |= profile.section_formulas()
        self._output = [
            *(value if self._looks_at[key] else pl.col(key) for key, value in compiled.items() if key != CORRECTION),
            *(self._compile(key, formula, totals and key.startswith("stat:")) for key, formula in measures.items()),
            *(compiler.column(name, "raw").alias(input_column(name)) for name in carry if find_column(name, columns)),
        ]
        self.shown = self._shown(carry)
        """Those of the columns to display that the input can give."""
        self._output += self.shown.values()
        self.context = set().union(*self._looks_at.values())
        context.check_context(profile, self.context, plain_outcome=not self._looks_at["outcome"])

        self.requests = compiler.requests
        lacking = (request.column for request in self.requests.values() if request.column not in columns)
        self.missing = [name for name in dict.fromkeys(lacking) if fold(name) not in map(fold, profile.optional)]
        self.fits = not self.missing and not self.invalid

        self.compared = self._read_by(key for key in self._reads if key not in (*_LABELS, CORRECTION))
        """The requested columns in which copies of a row must agree."""
        self.figures = self._read_by(measures.keys() - {"game_number", "series_games", "entrants"}, "number:")
        """Those that hold what a player did."""

    def _compile(self, key: str, formula: Formula, as_read: bool = False) -> pl.Expr:
        compiler = self._compiler
        compiler.reads, compiler.context = self._reads.setdefault(key, set()), self._looks_at.setdefault(key, set())
        try:
            return compiler.compile(formula, as_read).alias(key)
        except ProfileError as error:
            name = key.replace("stat:", "stats.").replace(CORRECTION, "corrections").split(":")[0]
            self.invalid.append(
                f"{name} = {formula.text[:200]!r} is neither a column nor a valid expression: {error}."
                + suggestion(formula.text[:200], compiler.columns)
            )
            return pl.lit(None)
        finally:
            compiler.reads = set()

    def _shown(self, carry: Sequence[str]) -> dict[str, pl.Expr]:
        """A column that nothing says to be a number is left as it is written. These take no part in any correction."""
        compiler, shown = self._compiler, {}
        for name in carry:
            if (text := name.removeprefix(shown_column(""))) == name:
                continue
            column, trial = find_column(text, compiler.columns), Compiler(compiler.columns)
            is_number = not column or f"number:{column}" in compiler.requests or text in self.profile.show.formulas
            formula = Formula(text, "number" if is_number else "raw")
            with suppress(ProfileError):
                trial.compile(formula)
                context.check_context(self.profile, trial.context, plain_outcome=not self._looks_at["outcome"])
                if all(request.column in compiler.columns for request in trial.requests.values()):
                    shown[name] = self._compile(name, formula)
                    del self._reads[name]
        return shown

    def _read_by(self, keys: Iterable[str], kind: str = "") -> list[str]:
        return sorted({alias for key in keys for alias in self._reads[key] if alias.startswith(kind)})

    def columns_behind(self, name: str) -> list[str]:
        """The input columns behind a requested or canonical one."""
        aliases = [name] if name in self.requests else self._read_by([name])
        own = [alias for alias in aliases if alias not in self._reads["games"]] or aliases
        return [self.requests[alias].column for alias in own]

    def _row_faults(self) -> dict[str, pl.Expr]:
        profile, faults = self.profile, {}
        if profile.keep:
            kept = self._compile("keep", Formula(profile.keep, "condition"))
            faults[f"without {profile.keep}"] = ~kept.fill_null(False)
        faults["with no player"] = pl.col("player").is_null()
        if profile.columns.game:
            faults["with no game id"] = pl.col("game").is_null()
        if profile.columns.games:
            faults["with no games played"] = (pl.col("games") <= 0).fill_null(True)
            faults["with impossible wins"] = (pl.col("outcome") < 0) | (pl.col("outcome") > pl.col("games"))
        return faults

    def identified(self, rows: Rows) -> Rows:
        """The rows that count, with the canonical columns that say who, when and where beside the requested ones."""
        return Rows(rows.frame.with_columns_seq(self._about), rows.left_out).without(self._faults)

    def finished(self, frame: pl.DataFrame, limits: Limits) -> pl.DataFrame:
        """Canonical rows from identified ones. Each game must be wholly in one call."""
        if self.context:
            frame = frame.hstack(context.context_columns(frame, self.profile, self.context))
        for name, lookup in self._compiler.lookups.items():
            frame = frame.with_columns_seq(lookup.alias(name))
        riders = [name for name in (ROW, ORIGIN, GAME_AS_WRITTEN, DATE_AS_WRITTEN) if name in frame]
        frame = frame.select_seq(*self._output, *riders, *self._incomplete(limits))
        if frame.schema["games"] != pl.Float64:
            frame.replace_column(frame.get_column_index("games"), frame.get_column("games").cast(pl.Float64))
        if self.profile.columns.place:
            return with_outcomes(frame, self.profile)
        if not self.profile.columns.games:
            self._check_outcomes(frame["outcome"])
        return frame

    def _incomplete(self, limits: Limits) -> Iterable[pl.Expr]:
        """For all methods, and for each with a section: whether the rows that the formulas look at are absent."""
        users: dict[str | None, set[str]] = {}
        owners = {
            name: {stat_column(stat) for stat in self.profile.own_stats(name).stats if stat not in self.profile.stats}
            for name in self.profile.sections
        }
        for key, looks_at in self._looks_at.items():
            section = key.partition(".")[0]
            if looks_at and key not in NUMBER_COLUMNS and not key.startswith(shown_column("")):
                own: list[str | None] = [name for name, stats in owners.items() if name == section or key in stats]
                for user in own or [None]:
                    users.setdefault(user, set()).update(looks_at)
        for user, looks_at in users.items():
            yield context.is_incomplete(looks_at, limits).alias(incomplete_column(user))

    def _check_outcomes(self, outcomes: pl.Series) -> None:
        for extreme in (outcomes.max(), outcomes.min()):
            if isinstance(extreme, float) and not 0 <= extreme <= 1:
                raise InputError(
                    f"The outcome {self.profile.columns.outcome!r} holds {extreme:g}, but a game's outcome is a win "
                    "(1), a draw or a loss (0). If each row sums up several games, set `games` in [columns]."
                )


def plan_for(profile: Profile, columns: Sequence[str], carry: Sequence[str] = ()) -> Plan:
    """The plan for these columns. Recent plans are kept, since a server reads the same shape again and again."""
    return _cached_plan(msgspec.json.encode(profile), tuple(columns), tuple(dict.fromkeys(carry)))


@lru_cache(maxsize=32)
def _cached_plan(profile: bytes, columns: tuple[str, ...], carry: tuple[str, ...]) -> Plan:
    return Plan(msgspec.json.decode(profile, type=Profile), dict.fromkeys(columns), carry)
