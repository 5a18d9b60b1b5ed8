"""Tables for a terminal."""

from collections.abc import Mapping, Sequence

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from pullweight.methods import Method
from pullweight.model.explanation import Explanation
from pullweight.model.headlines import Headline
from pullweight.views.summaries import summary_of
from pullweight.views.text import shown
from pullweight.views.wording import Wording, figure, figures, score_text

_BAR_CELLS = 10
_MOST_COHORTS = 8
# In the order in which they give way on a narrow terminal.
_DISPENSABLE = ("date", "percentile", "role", "game", "league", "team", "cohort")
# What a row is about: the first of these that it has.
_SUBJECTS = ("name", "player", "team", "pick", "when", "lineup", "league")
# In cells: the gap between columns, and the least room for long text, which wraps.
GAP, _WRAPPED = 2, 12
# Counts of what is lacking, which need no column while they are all 0.
_LACKS = ("unscored_games", "missing_games")


def grid(
    frame: pl.DataFrame,
    decimals: Mapping[str, int] | None = None,
    title: str | None = None,
    bars: pl.Series | None = None,
    as_figures: Sequence[str] = (),
) -> Table:
    """Any frame as a table, with a bar for each value of `bars`. Text is shown as it is, never read as markup.

    The text columns in `as_figures` are set as numbers are.
    """
    decimals = decimals or {}
    table = Table(
        box=box.SIMPLE_HEAD,
        title=Text(shown(title), "bold") if title else None,
        title_justify="left",
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
    )
    for name, dtype in frame.schema.items():
        numeric = dtype.is_numeric() or name in as_figures
        table.add_column(Text(shown(name)), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    largest = 0.0 if bars is None else max(bars.drop_nulls().abs(), default=0.0)
    for index, row in enumerate(frame.iter_rows(named=True)):
        cells = [Text(shown(value, decimals.get(name))) for name, value in row.items()]
        table.add_row(*cells, *([] if bars is None else [_bar(bars[index], largest)]))
    return table


def _widths(frame: pl.DataFrame, decimals: Mapping[str, int]) -> dict[str, int]:
    """Each column's, with the gap after it."""
    return {
        column.name: GAP
        + max(map(cell_len, [column.name, *(shown(each, decimals.get(column.name)) for each in column)]))
        for column in frame
    }


def column_runs(widths: Mapping[str, int], keys: Sequence[str], room: int) -> list[list[str]]:
    """The columns in runs that each fit. Every run after the first starts with the `keys` again."""
    blocks: list[list[str]] = [[]]
    for name, width in widths.items():
        if sum(widths[each] for each in blocks[-1]) + width > room and set(blocks[-1]) - set(keys) and name not in keys:
            blocks.append(list(keys))
        if name not in blocks[-1]:
            blocks[-1].append(name)
    return blocks


def fitted_grid(
    frame: pl.DataFrame,
    decimals: Mapping[str, int],
    width: int,
    title: str | None = None,
    dispensable: Sequence[str] = _DISPENSABLE,
    as_figures: Sequence[str] = (),
) -> RenderableType:
    """A `grid` without ids where there are names, empty columns, and whatever else keeps it from fitting.

    One that is still too wide goes on below, since a figure that is cut short reads as another.
    """
    frame = frame.drop("team_id", *["player"] * ("name" in frame), strict=False)
    frame = frame.drop(column.name for column in frame if not column.count())
    frame = frame.drop(name for name in _LACKS if name in frame and not frame[name].sum())
    keys = [name for name in _SUBJECTS if name in frame][:1] or frame.columns[:1]
    widths, room = _widths(frame, decimals), width + GAP
    for name in dispensable:
        if sum(widths[each] for each in frame.columns) > room and name not in keys:
            frame = frame.drop(name, strict=False)
    wraps = [name for name in frame.select(~pl.selectors.numeric()).columns if name not in as_figures]
    words = (frame[name].cast(pl.String).str.split(" ").list.explode().to_frame() for name in wraps)
    least = {name: widths[name] for name in frame.columns}
    least |= {name: min(least[name], max(each, _WRAPPED)) for some in words for name, each in _widths(some, {}).items()}
    first, *others = column_runs(least, keys + ["pick"] * ("pick" in frame and keys != ["pick"]), room)
    below = (part for names in others for part in ("", grid(frame[names], decimals, as_figures=as_figures)))
    return Group(grid(frame[first], decimals, title, as_figures=as_figures), *below)


def scores_view(scores: pl.DataFrame, method: Method, width: int, one_list: bool = False) -> RenderableType:
    """Scores under a line on what they measure. Unless they are `one_list`, each league or series stands apart."""
    decimals = dict.fromkeys(("score", "adjusted", "low", "high"), method.decimals) | {"percentile": 0}
    wording = Wording(method.profile)
    numbers = scores.select(pl.selectors.float())
    for each in numbers:
        factor, unit = wording.scale(each.name)
        scores = scores.with_columns(pl.Series(each.name, figures(factor * each, 1, unit=unit))) if unit else scores
    section = "series" if "series" in scores else "league" if "rank" in scores and "league" in scores else None
    section = None if one_list else section
    parts: list[RenderableType] = [Text.assemble((method.title, "bold"), (f"  {method.measures}", "dim"))]
    for part in scores.partition_by(section, maintain_order=True) if section else [scores]:
        title = shown(part[section][0]) if section else None
        said = [
            name for name in ("date", "league", "series") if title and name in part and shown(part[name][0]) in title
        ]
        parts += ["", fitted_grid(part.drop(said), decimals, width, title, as_figures=numbers.columns)]
    return Group(*parts)


def _bar(value: float | None, largest: float) -> Text:
    """A bar to the left of the axis for less than usual, and to the right for more."""
    cells = round(_BAR_CELLS * abs(value) / largest) if value and largest else 0
    left, right = (cells, 0) if value and value < 0 else (0, cells)
    return Text.assemble(
        ("█" * left).rjust(_BAR_CELLS),
        ("│", "dim"),
        ("█" * right).ljust(_BAR_CELLS),
        style="dark_orange" if left else "deep_sky_blue1",
    )


def explanation_view(explanation: Explanation, headline: Headline, method: Method) -> RenderableType:
    summary, wording, places = summary_of(explanation, headline, method), Wording(headline.profile), method.decimals
    lines: list[RenderableType] = [
        Text.assemble((summary.name, "bold"), f"  {', '.join(summary.about)}"),
        Text.assemble((f"{method.title} {summary.score}", "bold"), f" in {summary.extent}"),
        *map(Text, [summary.period, *summary.facts, ", ".join(map(" ".join, summary.box_score))]),
        Text(method.measures, "dim"),
        "",
    ]
    stats = explanation.stats.drop_nulls("value")
    weight = stats["weight"]
    if "worth" in stats:
        worths = stats["worth"].to_numpy()[:, None]
        weight = pl.Series("worth", [texts[0] for texts in map(wording.worth_texts, stats["stat"], worths)])
    main = stats.select("stat", "value", "typical", pl.col("standing").alias(method.standing_name), weight, "points")
    table = grid(
        main.with_columns(map(pl.Series, ("value", "typical"), wording.stat_lines(stats))),
        {method.standing_name: 2, "weight": 2, "points": places + 1},
        bars=pl.Series(explanation.effects).filter(explanation.stats["value"].is_not_null()),
    )
    for column in table.columns[1:3]:
        column.justify, column.no_wrap = "right", True
    lines.append(table)

    details = stats.drop("value", "typical", "standing", "weight", "worth", "points", strict=False)
    if details.width > 1 and explanation.cohorts.height == 1:
        lines += ["", grid(details)]
    if absent := [stat for stat in explanation.stats["stat"] if stat not in stats["stat"]]:
        lines.append(Text(f"Not in the data: {shown(', '.join(absent))}", "dim"))
    if explanation.terms:
        terms = pl.DataFrame({"term": list(explanation.terms), "value": list(explanation.terms.values())})
        lines += ["", grid(terms, {"value": 2})]
    if method.adjustment:
        before = score_text(explanation.score - explanation.adjustment, method)
        added = figure(explanation.adjustment, places, signed=True)
        lines.append(Text(f"{method.unadjusted}: {before}. {method.adjustment}: {added}."))
    return Group(*lines, "", grid(explanation.cohorts.head(_MOST_COHORTS), {"games": 0, "score": places}))
