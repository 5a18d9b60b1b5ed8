"""An evaluation, as lines of text and for a terminal."""

import polars as pl
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from pullweight.evaluation import MEASURES, Evaluation, title
from pullweight.evaluation.measures import contenders
from pullweight.views.terminal import GAP, column_runs, fitted_grid, grid
from pullweight.views.text import printable, shown


def omissions(evaluation: Evaluation) -> list[str]:
    """A line for each reason why something could not be computed."""
    reasons = evaluation.omitted.group_by("method", "reason", maintain_order=True).agg(pl.col("measure").drop_nulls())
    lines = []
    for method, reason, measures in reasons.rows():
        what = [*([title(method)] if method else []), *(MEASURES[measure].title for measure in measures)]
        lines.append(f"{' / '.join(what)}: {reason}")
    return lines


def in_words(evaluation: Evaluation) -> list[str]:
    """All that the tables do not say, ending with the recommendation."""
    left_out = [f"Not computed. {line}" for line in omissions(evaluation)]
    return [*evaluation.notes, *left_out, "", *evaluation.recommendation]


def _cell(figure: dict[str, float | None], decimals: int) -> Text:
    """A value over its interval. A missing number of games has no bound."""
    value, low, high = (shown(figure[key], decimals) or "∞" for key in ("value", "low", "high"))
    cell = Text(value + ("*" if figure["best"] else ""), "bold" if figure["best"] else "")
    return cell if figure["low"] == figure["high"] else Text.assemble(cell, (f"\n{low}..{high}", "dim"))


def _figures(figures: pl.DataFrame, width: int) -> list[RenderableType]:
    """Measures down and methods across, as many at a time as fit, and then what the measures mean."""
    measures = {name: MEASURES[name] for name in figures["measure"]}
    columns = {" ": [Text(measure.title) for measure in measures.values()]}
    for method in (each for each in contenders() if each in figures["method"]):
        found = {row["measure"]: row for row in figures.filter(method=method).rows(named=True)}
        cells = (_cell(found[name], each.decimals) if name in found else Text() for name, each in measures.items())
        columns[title(method)] = list(cells)
    widths = {
        name: GAP + max(len(name), *(len(word) for cell in cells for word in cell.plain.split()))
        for name, cells in columns.items()
    }
    tables: list[RenderableType] = []
    for names in column_runs(widths, [" "], width + GAP):
        table = grid(pl.DataFrame(schema=dict.fromkeys(names, pl.String)))
        for column in table.columns[1:]:
            column.no_wrap = True
        for row in zip(*(columns[name] for name in names), strict=True):
            table.add_row(*row)
        tables += [table, ""]
    meanings = [f"{measure.title}: {measure.meaning}" for measure in measures.values()]
    key = "Under each figure is its 95% interval. * marks those that no other is shown to beat."
    return [*tables, Text("\n".join([key, *meanings]), "dim"), ""]


def _section(heading: str, lines: list[str]) -> list[RenderableType]:
    return [Text(heading, "bold"), *(Padding(Text(printable(line)), (0, 0, 0, 2), expand=False) for line in lines), ""]


def evaluation_view(evaluation: Evaluation, width: int) -> RenderableType:
    *reasons, conclusion = evaluation.recommendation
    parts = _figures(evaluation.figures, width) if evaluation.figures.height else []
    for heading, lines in {
        "Basis": evaluation.notes,
        "Not computed": omissions(evaluation),
        "Findings": reasons,
    }.items():
        parts += _section(heading, lines) if lines else []
    return Group(*parts, *_section("Recommendation", conclusion.splitlines())[:-1])


def details_view(frame: pl.DataFrame, width: int) -> RenderableType:
    """Any other table of an evaluation."""
    return fitted_grid(frame, dict.fromkeys(frame.select(pl.col(pl.Float64).exclude("points")).columns, 2), width)
