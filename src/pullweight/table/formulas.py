"""Turn a profile's formulas into Polars expressions, noting which input columns they need."""

import operator
import re
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import polars as pl

from pullweight.core.errors import ProfileError
from pullweight.core.names import find_column
from pullweight.profile.expression import Formula, Kind, Node, parse
from pullweight.table import context
from pullweight.table.partitions import ColumnRequest

_NAN = float("nan")
_MAX_NODES = 2_000
_POSITIONS = set("123456789")
_MONTHS = {str(month) for month in range(1, 13)}
_MAX_REPLACEMENT = 20

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITIONS = {*_COMPARISONS, "and", "or", "not", "in", "between", "is null"}


def finite(value: pl.Expr) -> pl.Expr:
    return value.replace([float("inf"), float("-inf"), _NAN], None)


def _greatest(*values: pl.Expr) -> pl.Expr:
    # Polars skips nulls here, but a missing value must propagate.
    return finite(pl.max_horizontal(value.fill_null(float("inf")) for value in values))


_ARITHMETIC: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: finite(left / right),
    "%": lambda left, right: finite(left % right),
}
# Name: (number of arguments, or None for any; what it does with numbers)
_FUNCTIONS: dict[str, tuple[int | None, Callable[..., pl.Expr]]] = {
    "abs": (1, pl.Expr.abs),
    "ceil": (1, pl.Expr.ceil),
    "exp": (1, lambda value: finite(value.exp())),
    "floor": (1, pl.Expr.floor),
    "greatest": (None, _greatest),
    "least": (None, lambda *values: -_greatest(*(-value for value in values))),
    "ln": (1, lambda value: finite(value.log())),
    "log10": (1, lambda value: finite(value.log10())),
    "power": (2, lambda base, exponent: finite(base.pow(exponent))),
    "round": (1, lambda value: value.round(mode="half_away_from_zero")),
    "sign": (1, pl.Expr.sign),
    "sqrt": (1, lambda value: finite(value.sqrt())),
}
_TOTALS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "team_sum": lambda value: context.total(value, context.TEAM),
    "team_mean": lambda value: context.total(value, context.TEAM) / pl.len().over(context.TEAM),
    "game_sum": lambda value: context.total(value, context.GAME),
    "opponents_sum": lambda value: context.total(value, context.GAME) - context.total(value, context.TEAM),
}
_OTHER_PLAYERS = {"opponent": context.OPPONENT, "partner": context.PARTNER}
_CASINGS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "lower": lambda text: text.str.to_lowercase(),
    "upper": lambda text: text.str.to_uppercase(),
    "initcap": lambda text: text.str.to_titlecase(),
}
_ARITIES = (
    {name: arity for name, (arity, _) in _FUNCTIONS.items()}
    | dict.fromkeys([*_TOTALS, *_OTHER_PLAYERS, *_CASINGS], 1)
    | {"coalesce": None, "nullif": 2, "split_part": 3, "regexp_replace": 3, "season": 2}
)
_GIVES_TEXT = {*_CASINGS, "regexp_replace", "season"}


def _kind_of(*nodes: Node) -> Kind | None:
    """What kind of value these alternatives give; None if that depends on what their columns hold."""
    for node in nodes:
        if node.op in ("text", "||") or (node.op == "call" and node.value in _GIVES_TEXT):
            return "text"
        if node.op == "case":
            kind = _kind_of(*node.args[1::2], node.args[-1])
        elif node.op == "call" and node.value in ("coalesce", "nullif", *_OTHER_PLAYERS):
            kind = _kind_of(*node.args)
        else:
            either = node.op in ("column", "null") or (node.op, node.value) == ("call", "split_part")
            kind = None if either else "number"
        if kind:
            return kind
    return None


class Compiler:
    """Compiles formulas against the columns of one input."""

    def __init__(self, columns: Collection[str]) -> None:
        self.columns = columns
        self.requests: dict[str, ColumnRequest] = {}
        self.reads: set[str] = set()
        self.context: set[str] = set()
        self.lookups: dict[str, pl.Expr] = {}
        """Columns that look at other rows of the game, each of which may use those before it."""
        self._nodes = 0
        self._text: Kind = "text"

    def compile(self, formula: Formula, as_read: bool = False) -> pl.Expr:
        """A column's name wins over parsing, so `k/d` can be either. `as_read` lets a column of integers stay so."""
        # The columns behind an id are read as ids, and are text from then on.
        self._text = "id" if formula.kind == "id" else "text"
        formula = formula._replace(kind="text") if formula.kind == "id" else formula
        whole = find_column(formula.text, self.columns)
        tree = Node("column", whole) if whole else parse(formula.text)
        if tree.op == "column" and formula.kind != "condition":
            column = self.column(tree.value, formula.kind)
            return column.cast(pl.Float64) if formula.kind in ("number", "outcome") and not as_read else column
        if formula.kind == "date":
            raise ProfileError("a date must be a column, not an expression")
        self._nodes = 0
        value = self.value(tree, "number" if formula.kind == "outcome" else formula.kind)
        return finite(value) if formula.kind in ("number", "outcome") and tree.op != "/" else value

    def column(self, name: str, kind: Kind) -> pl.Expr:
        name, kind = find_column(name, self.columns) or name, self._text if kind == "text" else kind
        self.requests[f"{kind}:{name}"] = ColumnRequest(name, kind)
        self.reads.add(f"{kind}:{name}")
        return pl.col(f"{kind}:{name}")

    def value(self, node: Node, kind: Kind) -> pl.Expr:
        """The node's value as a `number`, `text` or `condition`."""
        # CASE x WHEN and IN repeat their subject, so a short text can stand for a huge tree.
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise ProfileError("it is too complex")
        if kind == "condition":
            return self.condition(node) if node.op in _CONDITIONS else self.value(node, "number") != 0
        dtype = pl.String if kind == "text" else pl.Float64
        own_kind = _kind_of(node) or kind
        if own_kind == "number" and kind == "text":
            return self.value(node, "number").cast(pl.String).str.strip_suffix(".0")
        if own_kind != kind:
            raise ProfileError("it has text where a number belongs (a column's name goes in double quotes)")
        if node.op in _CONDITIONS:
            return self.condition(node).cast(dtype)
        match node.op:
            case "column":
                return self.column(node.value, kind).cast(dtype)
            case "null":
                return pl.lit(None, dtype)
            case "number":
                return pl.lit(float(node.value), dtype)
            case "text":
                return pl.lit(node.value, dtype)
            case "call":
                return self.call(node, kind)
            case "case":
                result = self.value(node.args[-1], kind)
                for test, then in reversed(list(zip(node.args[:-1:2], node.args[1::2], strict=True))):
                    result = pl.when(self.value(test, "condition")).then(self.value(then, kind)).otherwise(result)
                return result
        operands = [self.value(arg, kind) for arg in node.args]
        return pl.concat_str(operands) if node.op == "||" else _ARITHMETIC[node.op](*operands)

    def condition(self, node: Node) -> pl.Expr:
        first, *others = node.args
        match node.op:
            case "not":
                return ~self.value(first, "condition")
            case "and" | "or":
                combine = operator.and_ if node.op == "and" else operator.or_
                return reduce(combine, (self.value(arg, "condition") for arg in node.args))
            case "is null":
                return self.value(first, _kind_of(first) or "text").is_null()
            case "in":
                return pl.any_horizontal(self.comparison("=", first, other) for other in others)
            case "between":
                return self.comparison(">=", first, others[0]) & self.comparison("<=", first, others[1])
        return self.comparison(node.op, first, others[0])

    def comparison(self, op: str, left: Node, right: Node) -> pl.Expr:
        """Text compares without regard to case. Two plain columns are equal if they read the same."""
        kind = _kind_of(left, right) or ("text" if op in ("=", "!=") else "number")
        sides = [self.value(side, kind) for side in (left, right)]
        if kind == "text":
            sides = [side.str.to_lowercase() for side in sides]
        result: pl.Expr = _COMPARISONS[op](*sides)
        return result

    def call(self, node: Node, kind: Kind) -> pl.Expr:
        name = node.value
        if name not in _ARITIES:
            raise ProfileError(f"{name.upper()} is not one of the functions {', '.join(sorted(_ARITIES)).upper()}")
        if _ARITIES[name] not in (None, len(node.args)):
            raise ProfileError(f"{name.upper()} takes {_ARITIES[name]} argument(s), not {len(node.args)}")
        if name == "split_part":
            return self.split_part(node, kind)
        if name == "regexp_replace":
            return self.regexp_replace(node)
        if name == "season":
            return self.season(node)
        values = [self.value(arg, kind) for arg in node.args]
        if name == "coalesce":
            return pl.coalesce(values)
        if name == "nullif":
            return pl.when(~self.comparison("=", *node.args).fill_null(False)).then(values[0])
        if name in _CASINGS:
            return _CASINGS[name](values[0])
        if name in _FUNCTIONS:
            return _FUNCTIONS[name][1](*values)
        self.context.add(_OTHER_PLAYERS.get(name) or (context.TEAM if name.startswith("team") else context.GAME))
        own = self.lookup(node.args[0], kind, values[0])
        found = _TOTALS[name](own) if name in _TOTALS else own.gather(pl.col(_OTHER_PLAYERS[name]))
        return self.lookup(node, kind, found)

    def lookup(self, node: Node, kind: Kind, value: pl.Expr) -> pl.Expr:
        """The value as a column of its own, since Polars' windows and gathers do not nest."""
        name = f"lookup:{kind}:{node}"
        self.lookups.setdefault(name, value)
        return pl.col(name)

    def split_part(self, node: Node, kind: Kind) -> pl.Expr:
        text, separator, position = node.args
        if separator.op != "text" or not separator.value or position.op != "number" or position.value not in _POSITIONS:
            raise ProfileError("SPLIT_PART takes a column, a separator in single quotes, and a position from 1 to 9")
        parts = self.value(text, "text").str.split(separator.value)
        part = parts.list.get(int(position.value) - 1, null_on_oob=True).str.strip_chars()
        return part if kind == "text" else finite(part.cast(pl.Float64, strict=False))

    def regexp_replace(self, node: Node) -> pl.Expr:
        """Polars' patterns take linear time, and only the first match is replaced, so no text can grow far."""
        text, pattern, new = node.args
        if pattern.op != "text" or new.op != "text" or len(new.value) > _MAX_REPLACEMENT or _repeats_a_group(new.value):
            raise ProfileError("REGEXP_REPLACE takes a column, and a pattern and a short replacement in single quotes")
        try:
            pl.Series([""]).str.contains(pattern.value)
        except pl.exceptions.ComputeError:
            raise ProfileError(f"{pattern.value[:80]!r} is not a regular expression") from None
        return self.value(text, "text").str.replace(pattern.value, new.value)

    def season(self, node: Node) -> pl.Expr:
        date, month = node.args
        if date.op != "column" or month.op != "number" or month.value not in _MONTHS:
            raise ProfileError("SEASON takes a column of dates, and the month in which seasons start, from 1 to 12")
        moment = self.column(date.value, "date")
        year = moment.dt.year() - (moment.dt.month() < int(month.value)).cast(pl.Int32)
        following = ((year + 1) % 100).cast(pl.String).str.zfill(2)
        return year.cast(pl.String) if month.value == "1" else pl.concat_str(year, following, separator="-")


def _repeats_a_group(replacement: str) -> bool:
    groups = re.findall(r"\$\{?(\w+)", replacement)
    return len(set(groups)) < len(groups) or len(groups) > 3
