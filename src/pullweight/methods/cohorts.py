"""Cohorts, their parents, and the rule by which a row falls back from one to the other."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import InputError
from pullweight.core.limits import MAX_COHORTS
from pullweight.stats.groups import GroupCoder
from pullweight.table.keys import key_hashes
from pullweight.table.layout import ID_MARK

Key = tuple[str, ...]
"""A cohort's values, widest first. A row's key stops before its first missing value."""

_FEW_ROWS = 2_000
_REMEMBERED_KEYS = 8_192


@lru_cache(maxsize=_REMEMBERED_KEYS)
def _folded(key: Key) -> Key:
    return tuple([(value[value.index(ID_MARK) :] if ID_MARK in value else value).casefold() for value in key])


def cohort_label(key: Key) -> str:
    names = (value.partition(ID_MARK)[0] or value.replace(ID_MARK, "#") for value in key)
    return " / ".join(filter(None, names)) or "all"


def names_by_id(values: Iterable[str]) -> dict[str, str]:
    """From cohorts' values, the names of those that have an id too, by what a row with only the id holds."""
    parts = (value.partition(ID_MARK) for value in values)
    return {mark + key: name for name, mark, key in parts if name and mark}


def _keys(columns: Sequence[pl.Series]) -> list[Key]:
    rows = zip(*(column.cast(pl.String).to_list() for column in columns), strict=True)
    return [row[: row.index(None)] if None in row else row for row in rows]


def check_cohort_count(cohorts: int) -> None:
    if cohorts > MAX_COHORTS:
        raise InputError(f"There are more cohorts than the limit of {MAX_COHORTS:,}. Is a cohort column an id?")


class KeyCoder:
    """Numbers the distinct keys in a stream of batches."""

    def __init__(self) -> None:
        self.keys: list[Key] = []
        self._coder = GroupCoder()

    def encode(self, frame: pl.DataFrame, names: Sequence[str]) -> Ints:
        """Each row's index in `keys`, for the cohort columns `names`."""
        if not names:
            self.keys = [()]
            return np.zeros(frame.height, np.int32)
        columns = [frame.get_column(name) for name in names]
        codes, new_rows = self._coder.codes(key_hashes(columns))
        check_cohort_count(self._coder.size)
        if len(new_rows):
            self.keys += _keys([column.gather(new_rows) for column in columns])
        return codes


@dataclass
class Family:
    """Some keys, and every cohort that they belong to: their own and its parents. Letter case does not matter."""

    cohorts: list[Key]
    """Sorted, so a parent comes before its children."""
    members: Ints
    owners: Ints
    """`keys[members[j]]` belongs to `cohorts[owners[j]]`."""

    @classmethod
    def of(cls, keys: Sequence[Key], depth: int) -> "Family":
        """`depth` is the number of cohort columns. The first is never dropped."""
        spellings: dict[Key, Key] = {}
        members, owners = [], []
        for member, key in enumerate(keys):
            folded = _folded(key)
            for length in range(min(depth, 1), len(key) + 1):
                owner = folded[:length]
                spellings[owner] = min(spellings.get(owner, key[:length]), key[:length])
                members.append(member)
                owners.append(owner)
        index = {owner: position for position, owner in enumerate(sorted(spellings))}
        positions = [index[owner] for owner in owners]
        return cls([spellings[owner] for owner in index], np.array(members, np.int64), np.array(positions, np.int64))


@dataclass
class Cohorts:
    """The cohorts that are fit to score against."""

    keys: list[Key]
    rows: list[int]
    """The size of each one's sample."""
    sampled: Sequence[Key] = ()
    """Every key in the sample, small ones too. They give their parents to rows that have only an id."""

    def __len__(self) -> int:
        return len(self.keys)

    def __getstate__(self) -> dict[str, object]:
        return {"keys": self.keys, "rows": self.rows, "sampled": self.sampled}

    @cached_property
    def _as_spelt(self) -> dict[Key, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def _index(self) -> dict[Key, int]:
        whole = {_folded(key): position for position, key in enumerate(self.keys)}
        return {key[-1:]: position for key, position in whole.items() if key and ID_MARK in key[-1]} | whole

    @cached_property
    def _with_parents(self) -> dict[Key, Key]:
        return {_folded(key[-1:]): _folded(key) for key in self.sampled if len(key) > 1 and ID_MARK in key[-1]}

    @cached_property
    def _remembering_find(self) -> Callable[[Key], int]:
        return lru_cache(_REMEMBERED_KEYS)(self.find)

    @cached_property
    def _per_thread(self) -> threading.local:
        return threading.local()

    @cached_property
    def labels(self) -> pl.Series:
        """Each cohort's name, and last a null, which is where the index -1 points."""
        return pl.Series("cohort", [*map(cohort_label, self.keys), None], pl.String)

    @cached_property
    def _nameless(self) -> pl.Series:
        return pl.Series([*(bool(key) and key[-1].startswith(ID_MARK) for key in self.keys), False])

    @cached_property
    def names(self) -> dict[str, str]:
        """The sample's name for each id."""
        return names_by_id(key[-1] for key in (*self.keys, *self.sampled) if key)

    def named(self, cohorts: Ints, picks: pl.Series | None) -> pl.Series:
        """The labels of some rows' cohorts. One that is known only by its id takes the name of the row's pick."""
        labels = self.labels.gather(cohorts)
        if picks is None or not self._nameless.any():
            return labels
        return labels.zip_with(~self._nameless.gather(cohorts) | picks.is_null(), picks.cast(pl.String))

    def prepare(self) -> None:
        """Build the look-ups now, so that the first game scored does not wait for them."""
        _ = self._as_spelt, self._index, self.labels, self._nameless

    def find(self, key: Key) -> int:
        """The cohort with this key or its id, else its nearest parent, else -1."""
        folded = _folded(key)
        if key and ID_MARK in key[-1] and folded not in self._index:
            # Where both sides know the parents and disagree, the id means something else here.
            by_id = self._index.get(folded[-1:])
            if by_id is not None and 1 in (len(key), len(self.keys[by_id])):
                return by_id
        if len(key) == 1 and ID_MARK in key[0] and folded not in self._index:
            folded = self._with_parents.get(folded, folded)
        for length in range(len(folded), -1, -1):
            if (position := self._index.get(folded[:length])) is not None:
                return position
        return -1

    def locate(self, frame: pl.DataFrame, names: Sequence[str]) -> Ints:
        """`find` for each row, by the cohort columns `names`."""
        if names and frame.height <= _FEW_ROWS:
            return self._find_all(_keys([frame.get_column(name) for name in names]))
        # Each thread remembers the keys that it has met, so that a stream looks up each one only once.
        memory = self._per_thread.__dict__
        if len(memory.get("found", ())) > 2 * len(self) + _FEW_ROWS or not memory:
            memory.update(coder=KeyCoder(), found=np.empty(0, np.int32))
        try:
            codes = memory["coder"].encode(frame, names)
            memory["found"] = np.append(memory["found"], self._find_all(memory["coder"].keys[len(memory["found"]) :]))
        except BaseException:
            memory.clear()
            raise
        found: Ints = memory["found"].take(codes)
        return found

    def _find_all(self, keys: Iterable[Key]) -> Ints:
        as_spelt, find = self._as_spelt, self._remembering_find
        return np.array([as_spelt[key] if key in as_spelt else find(key) for key in keys], np.int32)
