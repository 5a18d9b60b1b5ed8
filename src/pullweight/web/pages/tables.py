"""Tables that a page sorts, searches and draws by itself. Every figure is written here, and none in the browser."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from msgspec import Struct

from pullweight.profile.show import PlainStat
from pullweight.views.text import shown
from pullweight.views.wording import games_texts, score_texts, titled, tones
from pullweight.web.site import MethodView


class Column(Struct, omit_defaults=True):
    key: str
    label: str
    cells: list[str]
    text: bool = False
    """Whether it sorts as words. Others sort by the first number in each cell."""
    hint: str = ""
    links: list[str] | None = None
    notes: list[str] | None = None
    """A second line for each cell."""
    tones: list[str] | None = None
    order: list[Any] | None = None
    """What to sort by, where the cells are too rounded."""
    shades: list[float] | None = None
    """How deeply to tint each cell, from 0 to 1."""

    def __getitem__(self, rows: slice) -> "Column":
        lists: Iterable[Any] = (
            each and each[rows] for each in (self.links, self.notes, self.tones, self.order, self.shades)
        )
        return Column(self.key, self.label, self.cells[rows], self.text, self.hint, *lists)


def texts(values: pl.Series) -> list[str]:
    if values.dtype == pl.Datetime:
        return values.dt.to_string("%Y-%m-%d").fill_null("").to_list()
    cells: list[str] = values.cast(pl.String).fill_null("").to_list()
    return cells if "".join(cells).isprintable() else list(map(shown, cells))


def words(key: str, label: str, values: pl.Series, **more: Any) -> Column:
    return Column(key, label, texts(values), text=True, **more)


def joined(rows: pl.DataFrame, *parts: str | pl.Expr) -> list[str]:
    """For each row, those of some texts that it has."""
    known = [part for part in parts if not isinstance(part, str) or part in rows]
    line = pl.concat_str(*known, pl.lit(None), separator=" · ", ignore_nulls=True)
    return texts(rows.with_columns(line=line)["line"])


def score_column(method_view: MethodView, key: str, label: str, scores: pl.Series, hint: str = "") -> Column:
    values, method = scores.to_numpy(), method_view.method
    shades, order = tones(values, method, method_view.average), scores.round(method.decimals + 3).to_list()
    return Column(key, label, score_texts(values, method), hint=hint, tones=shades, order=order)


def games_column(method_view: MethodView, records: pl.DataFrame) -> Column:
    wording = method_view.site_data.wording
    return Column("games", titled(wording.games), games_texts(records), hint=f"The {wording.games} that were scored")


def win_rate_column(method_view: MethodView, records: pl.DataFrame) -> Column:
    wording = method_view.site_data.wording
    return Column("win_rate", wording.won, wording.win_rates(records["win_rate"].to_numpy()), hint=wording.win_rate)


def record_columns(method_view: MethodView, records: pl.DataFrame, stats: Sequence[PlainStat]) -> list[Column]:
    """The games, the win rate and some plain stats."""
    won = win_rate_column(method_view, records)
    return [games_column(method_view, records), won, *plain_columns(method_view, records, stats)]


def plain_columns(
    method_view: MethodView, records: pl.DataFrame, stats: Iterable[PlainStat], *, single: bool = False
) -> list[Column]:
    wording = method_view.site_data.wording
    return [
        Column(
            f"plain-{number}",
            wording.label(stat.name),
            wording.plain(stat, records, single=single),
            hint=wording.meaning(stat.name),
        )
        for number, stat in enumerate(stats)
    ]


def runs(keys: pl.Series) -> dict[Any, slice]:
    """Where each value's rows are, if equal values stand together."""
    found = keys.rle().struct.unnest()
    ends = found["len"].cum_sum().to_list()
    return {key: slice(end - length, end) for (length, key), end in zip(found.iter_rows(), ends, strict=True)}
