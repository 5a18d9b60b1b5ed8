"""The parts of a profile for input that is not one table with a row for each player: rows, long, wide and joins."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

SLOT = "slot"
"""In a wide file, the column that says which of a game's players a row is."""
INPUT_ROW = "input_row"
"""In a wide file, the column that says which line a row came from."""
MAX_JOINS = 20
MAX_LONG_STATS = 2_000

_Pattern = Annotated[str, Meta(min_length=1, max_length=500)]


class Place(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Where a table is, if its columns alone do not tell."""

    files: _Pattern | Annotated[tuple[_Pattern, ...], Meta(max_length=1000)] = ()
    """How its files or sheets are named. `*` is any text, and `{name}` is text that becomes a column."""
    list: _Pattern | None = None
    """The keys that lead to it in a JSON document, with dots between them."""


class Long(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A row for each player, game and stat."""

    name: str
    """The column that names each row's stat."""
    value: str
    keys: Annotated[tuple[str, ...], Meta(min_length=1, max_length=50)]
    """The columns that say whose row it is, and of which game."""
    stats: Annotated[tuple[str, ...], Meta(max_length=MAX_LONG_STATS)] = ()
    """Names that become columns even if no row has them, as a rare stat may not in a few games."""

    def __post_init__(self) -> None:
        if self.name == self.value or {self.name, self.value} & set(self.keys):
            raise ValueError("long.name, long.value and long.keys must be different columns")


class Wide(Struct, frozen=True, forbid_unknown_fields=True):
    """A row for each game, with a group of columns for each player."""

    slots: Annotated[tuple[str, ...], Meta(min_length=1, max_length=200)]
    columns: dict[str, str | tuple[str, ...]]
    """For each column of a player's row: a name in which `*` is the slot, or a name for each slot."""

    def __post_init__(self) -> None:
        for name, given in self.columns.items():
            if "*" not in given if isinstance(given, str) else len(given) != len(self.slots):
                raise ValueError(f"wide.columns.{name[:200]} needs a * for the slot, or one column for each slot")

    def sources(self, name: str) -> tuple[str, ...]:
        """The input's column for each slot."""
        given = self.columns[name]
        return tuple(given.replace("*", slot) for slot in self.slots) if isinstance(given, str) else given


class Join(Place, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Another table, of which at most one row belongs to each player's row."""

    on: dict[str, str] = {}
    """Each of its key columns, and the column or expression of the row that it must equal."""
    either: dict[str, str] = {}
    """Columns of which one must equal the same thing, as the home or the away team is the row's team."""
    days: tuple[str, ...] = ()
    """The keys in `on` that match on the same day, however each table writes its dates and times."""
    columns: tuple[str, ...] = ()
    """What it adds. Any column can also be written with the join's name before it: `games.date`."""
    copies: Literal["agree", "commonest"] = "agree"
    """Of several rows with one key: whether they must agree, or the commonest value counts."""

    def __post_init__(self) -> None:
        if not (self.on or self.either):
            raise ValueError('a join needs its keys, as in on = { id = "game_id" }')
        if not set(self.days) <= set(self.on):
            raise ValueError("the columns in `days` must be keys in `on`")
        if len(set(self.either.values())) > 1:
            raise ValueError("the columns in `either` must all be compared with the same thing")
