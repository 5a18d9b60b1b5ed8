"""What several cards say alike."""

from collections.abc import Collection, Sequence

import polars as pl

from pullweight.model import Model
from pullweight.model.headlines import for_display
from pullweight.profile.show import PlainStat
from pullweight.providers.reading import Data, read
from pullweight.table import Table
from pullweight.views.cards.canvas import Column, dotted
from pullweight.views.wording import Wording, games_texts, score_texts, titled, tones


def shown_table(model: Model, table: Table | Data) -> Table:
    """As the model scores it, with the plain stats."""
    if not isinstance(table, Table):
        table = read(table, profile=model.method.profile, carry=for_display(model.profile))
    return model.suited(table.carrying(for_display(table.profile))).carrying(for_display(table.profile))


def occasion(table: Table, title: str | None, said: Collection[str] = ()) -> str:
    """The line above a card: the user's, or else the game and whichever filters are not `said` lower down."""
    if title is not None:
        return title
    parts, said = [table.profile.title], {each.casefold() for each in said}
    for selection in table.selections:
        parts += [f"Chosen {Wording(table.profile).games}"] if selection.condition is not None else []
        for column, values in selection.where.items():
            if not said.issuperset(value.strip().casefold() for value in values):
                is_name = all(value[:1].isalpha() and value.lower() not in ("true", "false") for value in values)
                parts.append(("" if is_name else f"{titled(column)} ") + ", ".join(values))
    return dotted(*parts)


def meaning(model: Model) -> str:
    return f"{model.method.title}. {model.method.measures}"


def with_scores(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(score=pl.Series(model.scorer.scores(rows).score, nan_to_null=True))


def score_column(model: Model, heading: str, scores: pl.Series) -> Column:
    values = scores.to_numpy()
    return Column(heading, score_texts(values, model.method), tones=tones(values, model.method, model.average_score))


def record_columns(wording: Wording, records: pl.DataFrame) -> list[Column]:
    won = wording.win_rates(records["win_rate"].to_numpy())
    return [Column(titled(wording.games), games_texts(records)), Column(wording.won, won)]


def plain_columns(
    wording: Wording, records: pl.DataFrame, stats: Sequence[PlainStat], *, single: bool = False
) -> list[Column]:
    return [
        Column(wording.label(stat.name), wording.plain(stat, records, single=single), optional=True) for stat in stats
    ]
