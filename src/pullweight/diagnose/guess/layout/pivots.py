"""Long tables, in which one column names a stat and another gives its value."""

from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.profile.layout import MAX_LONG_STATS, Long

_WHO = (*v.PLAYER_ID[:2], *v.PLAYER_NAME, v.FIRST_NAME, v.LAST_NAME)
_MOST_CLASHES = 0.01


def find_long(sheet: Sheet) -> Long | None:
    """None unless some keys leave each stat with one value. A list of events has none that do."""
    values = [each for each in sheet.called(v.STAT_VALUE) if share(each.cells.str.contains(r"^\W?\d")) > 0.5]
    if not values or not (labels := [each for each in sheet if _names_stats(each, sheet)]):
        return None
    # Beside a stat's name may stand its group, or its title.
    label = max(labels, key=lambda each: (len(each.vocabulary), each.is_called(v.STAT_LABEL)))
    value = values[0]
    others = [each for each in sheet if each not in (*labels, *values) and not _follows(each, label)]
    # A row's number tells any rows apart, and so would the time of an event.
    others = [each for each in others if len(each.distinct) <= sheet.height / 2]

    def first(*patterns: str) -> list[Column]:
        return [each for each in sheet.called(patterns) if each in others and each.filled > 0.5][:1]

    def clashes(keys: list[Column]) -> float:
        return share(_grouped([*keys, label]).distinct(value.cells) > 1)

    keys = first(*v.PLAYER_ID[:2]) + first(*v.PLAYER_NAME, v.LAST_NAME)
    keys = keys or first(v.PLAYER_ID[2])
    keys += first(*v.GAME) + first(*v.DATE) + first(*v.TEAM_ID, *v.TEAM_NAME)
    for patterns in (v.GAME_OF_SERIES[:2], v.ROUND, v.PERIOD, v.OPPONENT, v.CHARACTER, [v.PART_OF_GAME], _WHO):
        keys += [each for each in first(*patterns) if _splits(keys, each)]
    texts = [each for each in others if each.kind != "number" or each.mentions(v.IDENTIFIER)]
    while (least := clashes(keys)) > _MOST_CLASHES:
        best = min(texts, key=lambda each: clashes([*keys, each]), default=None)
        if not best or clashes([*keys, best]) >= least:
            return None
        keys.append(best)
    # A sample of a table that is sorted by stat has few lines with the same keys.
    if not keys or (len(_grouped(keys).sizes) > sheet.height / 1.5 and not sheet.sampled):
        return None
    return Long(label.name, value.name, tuple(dict.fromkeys(each.name for each in keys)))


def _names_stats(column: Column, sheet: Sheet) -> bool:
    if column.kind != "text" or column.formula or not 2 <= len(column.distinct) <= MAX_LONG_STATS:
        return False
    if column.is_called(v.STAT_LABEL):
        return True
    if not column.mentions(v.ANY_LABEL) or column in sheet.called([*v.ROLE, *v.MODE]):
        return False
    deeds = [deed_in(v.words(cell)) for cell in column.distinct.head(60)]
    return sum(bool(deed and deed.sure) for deed in deeds) >= max(2, len(deeds) / 3)


def _follows(column: Column, label: Column) -> bool:
    """Whether it describes the stat, as its unit does."""
    return len(column.distinct) > 1 and bool((label.groups.distinct(column.cells) <= 1).all())


def _splits(keys: list[Column], column: Column) -> bool:
    return not keys or bool((_grouped(keys).distinct(column.lowered) > 1).any())


def _grouped(columns: list[Column]) -> Grouping:
    return Grouping(*(each.lowered.fill_null("") for each in columns))
