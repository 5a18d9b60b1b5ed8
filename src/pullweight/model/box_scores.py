"""The plain stats that stand beside a score: those of the profile's `[show]`, and any column that is asked for."""

from collections.abc import Iterable, Sequence

import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import UsageError
from pullweight.core.names import find_column, suggestion
from pullweight.files.values import kind_of, typed
from pullweight.model.grouping import grouped, ratio_of_sums
from pullweight.model.scorer import column
from pullweight.profile import Profile
from pullweight.profile.show import ALL, WIN_RATE, PlainStat
from pullweight.table import ColumnRequest, Table, stat_column
from pullweight.table.layout import shown_column

WINS = PlainStat(WIN_RATE, ("",))
_MOST_BY_DEFAULT = 6


def plain_stats(profile: Profile) -> list[PlainStat]:
    """Those of `[show]`. Without any, the first of the scored stats, and of those the ones that are plain columns."""
    if given := [stat for stat in profile.show.plain_stats if stat.name != WIN_RATE]:
        return given
    plain = {name: text for name, text in profile.stats.items() if text.isidentifier() or text == name}
    return [PlainStat(name, (text,)) for name, text in (plain or profile.stats).items()][:_MOST_BY_DEFAULT]


def holder(profile: Profile, formula: str) -> str:
    """The canonical column with a formula's values. A scored stat's is there already, without its slips."""
    known = {text: stat_column(name) for name, text in profile.stats.items()} | {WINS.formulas[0]: "outcome"}
    return known.get(formula) or shown_column(formula)


def holders(profile: Profile, stats: Iterable[PlainStat]) -> list[str]:
    formulas = (formula for stat in stats for formula in (*stat.formulas, *filter(None, [stat.per])))
    return list(dict.fromkeys(holder(profile, formula) for formula in formulas))


def to_carry(profile: Profile, stats: Iterable[PlainStat]) -> list[str]:
    """What a table must carry to show these."""
    return [name for name in holders(profile, stats) if name.startswith(shown_column(""))]


def known_in(rows: pl.DataFrame, profile: Profile) -> list[PlainStat]:
    """The plain stats that some of the rows have."""
    return [
        stat
        for stat in plain_stats(profile)
        if all(name in rows and rows.get_column(name).count() for name in holders(profile, [stat]))
    ]


def box_scores(rows: pl.DataFrame, profile: Profile, stats: Iterable[PlainStat], groups: Ints) -> list[pl.Series]:
    """For each stat's `columns`, each group's mean per game; of text, the commonest."""
    found = []
    for stat in stats:
        per = holder(profile, stat.per) if stat.per else "games"
        for name, formula in zip(stat.columns, stat.formulas, strict=True):
            values = rows.get_column(holder(profile, formula)).alias(name)
            if values.dtype.is_numeric():
                found.append(column(name, ratio_of_sums(groups, rows, holder(profile, formula), per)))
            else:
                usual = values.to_frame("value").group_by(group=pl.lit(groups)).agg(pl.all().drop_nulls().mode().min())
                found.append(usual.sort("group").get_column("value").alias(name))
    return found


def asked_for(profile: Profile, names: str | Sequence[str]) -> list[PlainStat]:
    """What the names of `show` stand for: `all`, a plain or scored stat, or else an input column."""
    own = {name: PlainStat(name, (text,)) for name, text in profile.stats.items()}
    own |= {stat.name: stat for stat in (WINS, *plain_stats(profile))}
    stats: list[PlainStat] = []
    for name in [names] if isinstance(names, str) else names:
        if found := find_column(name, own):
            stats.append(own[found])
        else:
            stats += [WINS, *plain_stats(profile)] if name.lower() == ALL else [PlainStat(name, (name,))]
    return list(dict.fromkeys(stats))


class Shown:
    """The columns that `Model.score` is asked to `show`, and a `table` that carries them."""

    def __init__(self, table: Table, names: str | Sequence[str]) -> None:
        names, profile = [names] if isinstance(names, str) else names, table.profile
        stats = asked_for(profile, names)
        self.table = table.carrying(to_carry(profile, stats))
        whole = self.table.whole
        first = whole.partitions[0]().frame
        self._stats = [stat for stat in stats if set(holders(profile, [stat])) <= set(first.columns)]
        for stat in asked_for(profile, [name for name in names if name.lower() != ALL]):
            if stat not in self._stats:
                known = [*profile.show.stats, *profile.stats, *table.input_columns]
                hint = suggestion(stat.name, [name for name in known if name != stat.name])
                raise UsageError(f"The input has nothing to show as {stat.name[:200]!r}.{hint}")
        self._columns = holders(profile, self._stats)
        texts = (name for name in self._columns if not first.schema[name].is_numeric())
        self._numbers = {name: ColumnRequest(name, "number") for name in texts if kind_of(first[name]) == "number"}

    def beside_rows(self, scores: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        """The scores of some rows, with each row's figures."""
        groups = pl.int_range(rows.height, eager=True).to_numpy()
        return self._beside(scores, self._figures(rows, groups))

    def beside_groups(self, scores: pl.DataFrame, rows: Iterable[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
        """The scores of groups, with the means of each one's rows."""
        slim = (each.select(pl.col(keys).cast(pl.String), "games", *self._columns) for each in rows)
        every = pl.concat(slim, how="vertical_relaxed")
        groups, ids = grouped(every, keys)
        place = scores.select(keys).join(ids.with_row_index("place"), on=keys, nulls_equal=True, maintain_order="left")[
            "place"
        ]
        return self._beside(scores, [each.gather(place) for each in self._figures(every, groups)])

    def _figures(self, rows: pl.DataFrame, groups: Ints) -> list[pl.Series]:
        if self._numbers:
            rows = rows.with_columns(typed(rows, self._numbers, "the column to show", 1))
        return box_scores(rows, self.table.profile, self._stats, groups)

    @staticmethod
    def _beside(scores: pl.DataFrame, figures: Sequence[pl.Series]) -> pl.DataFrame:
        """An input column may have the name of one of ours, such as `score`."""
        named = {f"{each.name}_shown" if each.name in scores else each.name: each for each in figures}
        return scores.hstack([each.alias(name) for name, each in named.items()])
