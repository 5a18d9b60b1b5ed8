"""A profile bound to an input's columns: what to read, and how to turn it into canonical rows."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import msgspec
import polars as pl

from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import find_column, fold, suggestion
from pullweight.profile import Profile
from pullweight.profile.expression import Formula
from pullweight.table.context import context_steps
from pullweight.table.formulas import Compiler
from pullweight.table.layout import NUMBER_COLUMNS, ROW, TEXT_COLUMNS, cohort_columns, input_column, stat_column
from pullweight.table.partitions import Rows

# Players are not among these, as two nicknames can differ by case alone.
_TYPED_BY_HAND = ("team", "side", "role", "league")
_FEW_ROWS = 1_000


class Plan:
    """`requests` says what to read, and `build` makes canonical rows of it."""

    def __init__(self, profile: Profile, columns: Collection[str], carry: Sequence[str] = ()) -> None:
        self.profile = profile
        self._compiler = compiler = Compiler(columns)
        self.invalid: list[str] = []
        """Formulas that are neither one of these columns nor an expression, each with its fault."""

        named = profile.columns
        about = {key: Formula(text, "text") for key in TEXT_COLUMNS if (text := getattr(named, key))}
        about["games"] = Formula(named.games or "1", "number")
        self._about = [self._compile(key, formula, as_read=True) for key, formula in about.items()]
        self._faults = self._row_faults()
        if compiler.context:
            raise ProfileError("`keep` and the ids in [columns] cannot look at other players in the game.")
        outcome = self._compile(
            "outcome", Formula(named.outcome, "number" if named.games else "outcome"), as_read=bool(named.games)
        )
        plain_outcome = not compiler.context
        if plain_outcome:
            self._about.append(outcome)

        totals = {"outcome": pl.col("outcome") if plain_outcome else outcome} | {
            stat_column(stat): self._compile(f"stats.{stat}", Formula(text, "number"), as_read=bool(named.games))
            for stat, text in profile.stats.items()
        }
        others = {
            **({"date": Formula(named.date, "date")} if named.date else {}),
            **{key: Formula(text, "number") for key in NUMBER_COLUMNS if (text := getattr(named, key))},
            **{key: Formula(text, "text") for key, text in zip(cohort_columns(profile), profile.cohort, strict=True)},
            **profile.section_formulas(),
        }
        self._output = [
            *(pl.col(key).cast(pl.Float64) if key == "games" else pl.col(key) for key in about),
            *(value.alias(key) for key, value in totals.items()),
            *(self._compile(key, formula) for key, formula in others.items()),
            *(
                compiler.column(name, "raw").alias(input_column(name))
                for name in dict.fromkeys(carry)
                if find_column(name, columns)
            ),
        ]
        self._context = context_steps(profile, compiler.context, plain_outcome)
        self._context += [[value.alias(name)] for name, value in compiler.lookups.items()]
        self.requests = compiler.requests
        self.missing = list(
            dict.fromkeys(
                request.column
                for request in self.requests.values()
                if request.column not in columns and fold(request.column) not in map(fold, profile.optional)
            )
        )
        self.fits = not self.missing and not self.invalid

    def _compile(self, key: str, formula: Formula, as_read: bool = False) -> pl.Expr:
        try:
            return self._compiler.compile(formula, as_read).alias(key)
        except ProfileError as error:
            self.invalid.append(
                f"{key.split(':')[0]} = {formula.text[:200]!r} is neither a column nor a valid expression: {error}."
                + suggestion(formula.text[:200], self._compiler.columns)
            )
            return pl.lit(None)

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

    def build(self, rows: Rows) -> Rows:
        """Canonical rows from the columns of `requests`. Each game must be wholly in one call."""
        rows = Rows(rows.frame.with_columns_seq(self._about), rows.left_out).without(self._faults)
        if self.profile.columns.game:
            rows = rows.without({"repeated player and game": ~pl.struct("player", "game").is_first_distinct()})
        frame = rows.frame
        for name in _TYPED_BY_HAND:
            if name in frame and (respelt := _in_commonest_case(frame.get_column(name))) is not None:
                frame = frame.with_columns_seq(respelt)
        for step in self._context:
            frame = frame.with_columns_seq(step)
        frame = frame.select_seq(*self._output, *([ROW] if ROW in frame else []))
        if not self.profile.columns.games:
            self._check_outcomes(frame["outcome"])
        return Rows(frame, rows.left_out)

    def game_ids(self, frame: pl.DataFrame) -> pl.Series:
        """Each row's game, from the columns of `requests`."""
        return frame.with_columns_seq(self._about).get_column("game")

    def _check_outcomes(self, outcomes: pl.Series) -> None:
        for extreme in (outcomes.max(), outcomes.min()):
            if isinstance(extreme, float) and not 0 <= extreme <= 1:
                raise InputError(
                    f"The outcome {self.profile.columns.outcome!r} holds {extreme:g}, but a game's outcome is a win "
                    "(1), a draw or a loss (0). If each row sums up several games, set `games` in [columns]."
                )


def _in_commonest_case(column: pl.Series) -> pl.Series | None:
    """`Red` and `RED` as one value. None if no values differ by case alone."""
    if column.dtype != pl.String or not column.count():
        return None
    spellings = set((column if len(column) < _FEW_ROWS else column.unique()).to_list()) - {None}
    if len(set(map(str.lower, spellings))) == len(spellings):
        return None
    counts = column.drop_nulls().rename("spelling").value_counts().sort("count", "spelling")
    commonest = {spelling.lower(): spelling for spelling in counts["spelling"]}
    return column.replace({spelling: commonest[spelling.lower()] for spelling in spellings})


def plan_for(profile: Profile, columns: Sequence[str], carry: Sequence[str] = ()) -> Plan:
    """The plan for these columns. Recent plans are kept, since a server reads the same shape again and again."""
    return _cached_plan(msgspec.json.encode(profile), tuple(columns), tuple(carry))


@lru_cache(maxsize=32)
def _cached_plan(profile: bytes, columns: tuple[str, ...], carry: tuple[str, ...]) -> Plan:
    return Plan(msgspec.json.decode(profile, type=Profile), dict.fromkeys(columns), carry)
