"""Stats that only repeat others. A score would count the same deed twice."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.core.names import listed
from pullweight.diagnose.grouping import pearson, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.sheet import Column

PerGame = Callable[[Column], Floats]
"""Totals all grow with the games played, so they are compared per game."""

COUNTED_IN = "counted in"

_ROWS = 2_000
# The share of a column's variance that rounding and a few slips leave unexplained.
_EXACT = 0.002
_NEGLIGIBLE = 0.001
_SAME_RATIO = 0.99
_TRIED = "attempted|attempts?|att|taken|tried|total|contested|thrown|intentados|tentados|tentes|tentati"
_SUCCEEDED = (
    "made|makes|completed|completions|cmp|comp|succ|successful|succeeded|success|accurate|won|wins|landed|scored"
    "|anotados|convertidos|reussis"
)
_WHOLE = "all|total|tot|overall|both"
_SLIPS = 0.002


def attempts(columns: Sequence[Column]) -> dict[Column, Column]:
    """Each count of attempts, with the count of those that succeeded."""
    successes: dict[str, Column] = {}
    for column in sorted(columns, key=lambda column: not column.mentions(_SUCCEEDED)):
        if not column.mentions(_TRIED):
            successes.setdefault(_stem(column, _SUCCEEDED), column)
    pairs = {}
    for column in columns:
        joined = column.words.replace(" ", "")
        stems = [_stem(column, _TRIED)] if column.mentions(_TRIED) else []
        stems = stems or ([joined[:-1] + "m", joined[:-1]] if re.fullmatch("..+a", joined) else [])
        stems = stems or ([joined.removesuffix("att")] if joined.endswith("att") else [])
        for made in filter(None, map(successes.get, stems)):
            # Total rebounds are no attempts at rebounds, nor are contested marks or demos taken.
            plain = column.mentions("total|contested") and not made.mentions(_SUCCEEDED)
            if made is not column and not plain and share(made.numbers > column.numbers) < _SLIPS:
                pairs[column] = made
                break
    return pairs


def _stem(column: Column, without: str) -> str:
    words = v.compiled(without).sub("", column.words).split()
    return "".join(re.sub("(?<=..)s$", "", word) for word in words).replace("e", "")


def kinds_of_attempt(tried: dict[Column, Column]) -> Iterator[tuple[Column, Column]]:
    """Each count of attempts that is a part of another, as threes are of field goals. A miss would count twice."""
    for (part, part_made), (whole, made) in permutations(tried.items(), 2):
        beyond = (part_made.numbers > made.numbers) | (part.numbers - part_made.numbers > whole.numbers - made.numbers)
        alike = np.nansum(whole.numbers) > np.nansum(part.numbers) > 0.1 * np.nansum(whole.numbers)
        if alike and share(beyond[part.numbers > 0]) < 2 * _SLIPS:
            yield part, whole


def breakdowns(columns: Sequence[Column]) -> Iterator[tuple[Column, Column]]:
    """Each column that gives a stat for one zone, half or side, with the column that gives it whole."""
    for end in (slice(None), slice(None, None, -1)):
        families: dict[tuple[str, ...], dict[str, Column]] = {}
        for column in columns:
            words = column.words.split()[end]
            for cut in range(max(len(words) - 3, 1), len(words) + 1):
                families.setdefault(tuple(words[:cut]), {})[" ".join(words[cut:])] = column
        uses = Counter(label for family in families.values() if len(family) > 2 for label in family)
        found = []
        for family in families.values():
            whole = next((label for label in family if label and v.compiled(_WHOLE).search(label)), "")
            labels = [each for each in family if each and each != whole and uses[each] >= 3]
            labels = [each for each in labels if not whole or abs(len(each.split()) - len(whole.split())) <= 1]
            if whole in family and len(labels) > 1 and (not whole or uses[whole] >= 3):
                parts = np.nansum([family[each].numbers for each in labels], axis=0)
                adds_up = share(np.abs(parts - family[whole].numbers) <= 1 + 0.02 * parts) > 0.9
                found.append((frozenset(labels), adds_up, [(family[each], family[whole]) for each in labels]))
        # Averages do not add up, but are broken down in the same way as counts that do.
        shown = Counter(labels for labels, adds_up, _ in found if adds_up)
        yield from (pair for labels, _, pairs in found if shown[labels] >= 3 for pair in pairs)


def situations(columns: Sequence[Column]) -> Iterator[tuple[Column, Column]]:
    """Each column that gives a stat for a power play or the like, with the column that gives it whole."""
    wholes = {column.words: column for column in columns}
    for column in columns:
        whole = wholes.get(v.compiled(v.SITUATION).sub("", column.words).strip())
        if whole and whole is not column and share(column.numbers > whole.numbers) < _SLIPS:
            yield column, whole


def ratios(
    columns: Sequence[Column], divisors: Sequence[Column], per_game: PerGame
) -> Iterator[tuple[Column, Column, Column]]:
    """Each column that is one of the others divided by a third, or by one of `divisors`: (it, above, below)."""
    every = [*columns, *divisors]
    table = _sample(every, per_game)
    fractional = [(column.numbers % 1 > 0).any() for column in every]
    named_rates = np.array([column.mentions(v.RATE) or "/" in column.name for column in every])
    named_rates[len(columns) :] = False
    # Exports divide by 1 where there is nothing to divide by.
    standard, nonzero = _standardised(table), np.where(table == 0, 1, table)
    related = np.abs(standard @ standard.T)
    for tried, made in attempts(columns).items():
        success = ratio(made.numbers, tried.numbers)
        for column in columns:
            if (
                column.mentions(v.PERCENT)
                and pearson(np.where(tried.numbers > 0, success, np.nan), column.numbers) > 0.95
            ):
                yield column, made, tried
    for index in np.flatnonzero((named_rates | fractional)[: len(columns)]).tolist():
        # [below, above]: how well this column times the one follows the other.
        fit = _standardised(nonzero * table[index]) @ standard[: len(columns)].T
        fit[(related[:, : len(columns)] > 0.97) | (related[index, : len(columns)] > 0.98)] = 0
        fit[index] = 0
        fit[named_rates], fit[:, named_rates[: len(columns)]] = 0, 0
        below, above = divmod(int(fit.argmax()), len(columns))
        if fit[below, above] > _SAME_RATIO:
            yield columns[index], columns[above], every[below]


def repeats(columns: Sequence[Column], successes: Sequence[Column], per_game: PerGame) -> Iterator[tuple[Column, str]]:
    """Columns to drop, with the reason, so that none of the rest is a weighted sum of others."""
    table = _sample(columns, per_game)
    if table.shape[1] < 10:
        return
    standard, spread = _standardised(table), table.std(axis=1)
    related = standard @ standard.T
    basis: list[int] = []
    for index in np.flatnonzero(spread > 0).tolist():
        terms = _fewest_terms(related, basis, index)
        if not terms:
            basis += [index] if len(basis) < table.shape[1] / 2 else []
            continue
        terms[index] = -1.0
        surplus = dict(_surplus({columns[each]: weight / spread[each] for each, weight in terms.items()}, successes))
        yield from surplus.items()
        basis = [each for each in [*basis, index] if columns[each] not in surplus]


def _fewest_terms(related: Floats, basis: list[int], target: int) -> dict[int, float]:
    """The weights by which as few of `basis` as possible add up to the target; empty if they cannot."""
    terms: dict[int, float] = {}
    while basis:
        weights = np.linalg.solve(related[np.ix_(basis, basis)], related[basis, target])
        if 1 - weights @ related[basis, target] > _EXACT:
            break
        terms = dict(zip(basis, weights, strict=True))
        least = max(np.abs(weights).min(), _NEGLIGIBLE)
        basis = [each for each in basis if abs(terms[each]) > least]
    return terms


def _surplus(terms: dict[Column, float], successes: Sequence[Column]) -> Iterator[tuple[Column, str]]:
    """Which to drop of some columns whose sum, with these weights, is constant. The last is the latest in the file."""
    *earlier, last = terms
    if len(terms) <= 2:
        # Of two names for one thing, the one that says what it is stays.
        *earlier, last = sorted(terms, key=lambda column: not deed_in(column.words))
        yield last, f"repeats {listed(column.name for column in earlier)}"
        return
    signed = [column for column in terms if (column.numbers < 0).any()]
    sides = [[column for column, weight in terms.items() if (weight > 0) == positive] for positive in (True, False)]
    total = signed[-1] if signed else next((side[0] for side in sides if len(side) == 1), last)
    parts = [column for column in terms if column is not total]
    stem = v.compiled("total|tot").sub("", v.PREFIX.sub("", total.words)).split()[:1]
    kinds_of_it = all(stem and _akin(stem[0], part) for part in parts)
    # Goals and misses are not two kinds of attempt, and goals and assists are more than points.
    deeds = [deed for part in parts if (deed := deed_in(part.words))]
    apart = len({deed.good for deed in deeds}) > 1 or any(deed.main for deed in deeds)
    if not signed and not apart and (kinds_of_it or all(part in successes for part in parts)):
        for part in parts:
            yield part, f"{COUNTED_IN} {total.name!r}"
    else:
        # What fans count first stays, if a piece of it can go in its place.
        pieces = [each for each in parts if _is_main(total) and not _is_main(each) and _akin(stem[0], each)]
        gone = pieces[-1] if pieces else total
        yield gone, f"follows from {listed(each.name for each in terms if each is not gone)}"


def _is_main(column: Column) -> bool:
    return bool((deed := deed_in(column.words)) and deed.main)


def _akin(stem: str, part: Column) -> bool:
    """`rebounds` and `offensive_rebounds`, `REB` and `OREB`, or `TRB` and `ORB`."""
    return stem.rstrip("s") in part.words or (len(stem) == len(part.words) == 3 and stem[1:] == part.words[1:])


def _sample(columns: Sequence[Column], per_game: PerGame) -> Floats:
    """[column, row] for some rows, with 0 for what is missing."""
    rows = len(columns[0].cells)
    chosen = np.random.default_rng(0).permutation(rows)[:_ROWS]
    return np.nan_to_num([per_game(column)[chosen] for column in columns])


def _standardised(table: Floats) -> Floats:
    """Each line scaled so that the product of two is their correlation."""
    centred = table - table.mean(axis=1, keepdims=True)
    return ratio(centred, np.linalg.norm(centred, axis=1, keepdims=True))
