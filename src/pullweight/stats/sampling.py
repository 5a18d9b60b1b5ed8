"""Sampling whole groups of rows, such as players, by a hash of their ids.

The groups whose ids hash lowest are the sample. So it does not depend on how the rows were ordered or divided, nor on
the version of any library.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Ints
from pullweight.kernels.hashing import find_low_hashes, hash_texts, scrambled

_GLANCES = (50_000, 150_000)
# Not a sampler's own, as a sampler must pickle.
_counting = threading.Lock()


def text_numbers(content: bytes, lengths: NDArray[np.uint32]) -> tuple[Ints, bool]:
    """The FNV-1a hash of each of some texts, which follow one another in `content`, and whether any may be a number.

    >>> hex(text_numbers(b"foobara", np.array([6, 1], np.uint32))[0].view(np.uint64)[0])
    '0x85944171f73967e8'
    """
    numbers = np.empty(len(lengths), np.int64)
    return numbers, hash_texts.over(len(content))(np.frombuffer(content, np.uint8), lengths, numbers) > 0


class Sampler:
    """Chooses up to `most_groups` groups, and as many as `most_rows` rows allow, but no fewer than `fewest_groups`.

    Threads can share one.
    """

    def __init__(self, most_groups: int, most_rows: int, fewest_groups: int) -> None:
        self._most_groups, self._most_rows, self._fewest_groups = most_groups, most_rows, fewest_groups
        self.highest = int(np.iinfo(np.int64).max)
        """No group with a higher hash can be in the sample, whatever rows are still to come."""
        self.rows_wanted = 0
        """How many rows were in the sample when it was last settled."""
        self._counted: list[Ints] = []

    def candidates(self, ids: Ints) -> Ints:
        """The rows whose group may be in the sample."""
        rows = np.empty(len(ids), np.int32)
        return rows[: find_low_hashes.over(len(ids))(np.ascontiguousarray(ids), self.highest, rows)]

    def count(self, ids: Ints) -> Ints:
        """Take note of more rows, and return their `candidates`."""
        with _counting:
            # Any rows give a safe threshold, and the lower it is, the less there is to sort.
            for end in () if self.rows_wanted else _GLANCES:
                self._narrow(ids[self.candidates(ids[:end])])
            rows = self.candidates(ids)
            self._counted.append(ids := ids[rows])
            if 8 * sum(map(len, self._counted)) > 9 * self.rows_wanted:
                self.settle()
        return rows[self.candidates(ids)]

    def absorb(self, other: "Sampler") -> None:
        if other is not self:
            self._counted += other._counted
            self.highest = min(self.highest, other.highest)

    def settle(self) -> None:
        """Rule out all that the rows so far can. No other thread may be counting."""
        self._narrow(ids := np.concatenate(self._counted))
        self._counted = [ids[self.candidates(ids)]]
        self.rows_wanted = len(self._counted[0])

    def _narrow(self, ids: Ints) -> None:
        """Rule out the groups that these rows, each given once, show to be too many."""
        ordered = np.sort(scrambled(ids))
        starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        groups = max(self._fewest_groups, int(np.searchsorted(starts, self._most_rows, "right")))
        groups = min(self._most_groups, groups if len(ordered) > self._most_rows else len(starts) + 1)
        if groups <= len(starts):
            self.highest = min(self.highest, int(ordered[starts[groups - 1]]) - 1)
