"""A score's parts, ready to be shown."""

from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from pullweight.core.arrays import Floats, Ints
from pullweight.model.scoreboards import Scoreboard, bar_lengths
from pullweight.views.wording import NOTHING, figures, points_texts, score_texts, tones, weight_texts
from pullweight.web.site import MethodView


class Parts(NamedTuple):
    score: str
    tone: str
    rows: Markup
    """Those of the table, largest effect first. Empty without a score."""
    unadjusted: str
    adjustment: str
    terms: str
    cohorts: list[tuple[str, float, str]]
    """The name, the games played, and the address with these games marked."""
    reason: str


def parts_of(method_view: MethodView, board: Scoreboard, alongside: Ints, names: list[str]) -> list[Parts]:
    """For each group of a scoreboard, which goes by one of the `names`. Bars are to scale with those `alongside`."""
    method, wording = method_view.method, method_view.site_data.wording
    terms = (
        zip(*(values.tolist() for values in board.terms.values()), strict=True) if board.terms else [()] * len(names)
    )
    fields = zip(
        score_texts(board.score, method),
        tones(board.score, method, method_view.average),
        _rows(method_view, board, bar_lengths(board, alongside)),
        score_texts(board.unadjusted, method),
        figures(board.score - board.unadjusted, method.decimals, signed=True),
        (wording.terms(method, dict(zip(board.terms, values, strict=True))) for values in terms),
        _cohorts(method_view, board, names),
        board.reasons,
        strict=True,
    )
    return list(map(Parts._make, fields))


def _rows(method_view: MethodView, board: Scoreboard, bars: Floats) -> list[Markup]:
    """A site has a hundred of these for each game, which would take a template several times as long."""
    method, wording, by_stat = method_view.method, method_view.site_data.wording, board.by_stat
    counted, rows = ~np.isnan(by_stat["standing"]), []
    for index, stat in enumerate(method.stats):
        head = str(Markup("<tr><th>{}<small>{}</small>").format(wording.label(stat), wording.meaning(stat)))
        heads = [head] * len(board.score)
        if "worth" in by_stat:
            heads = [
                f"{head}<small>Worth {text}</small>" for text in wording.worth_texts(stat, by_stat["worth"][index])
            ]
        cells = zip(
            heads,
            *wording.beside_typical(stat, by_stat["value"][index], by_stat["typical"][index]),
            figures(by_stat["standing"][index], 2, signed=not method.neutral),
            weight_texts(by_stat["weight"][index], method),
            bars[index].round(2).tolist(),
            points_texts(by_stat["unadjusted"][index], method),
            strict=True,
        )
        rows.append(
            [
                f'{head}<td>{value}<td>{typical}<td>{standing}<td>{weight}<td><i style="--v:{bar}"></i><td>{points}\n'
                for head, value, typical, standing, weight, bar, points in cells
            ]
        )
    table = np.where(counted, np.array(rows, object), "")
    ordered = np.take_along_axis(table, np.argsort(-bars, axis=0, kind="stable"), axis=0)
    return [Markup("".join(group)) for group in ordered.T.tolist()]


def _cohorts(method_view: MethodView, board: Scoreboard, names: list[str]) -> list[list[tuple[str, float, str]]]:
    """The values in an address are written as in the table, for the cohort's page to repeat."""
    within, slugs, wording = board.within, method_view.cohorts.of, method_view.site_data.wording
    texts = zip(*map(wording.beside_typical, method_view.method.stats, within.value, within.typical), strict=True)
    values, typical = ("\n".join(map("_".join, zip(*stats, strict=True))) for stats in texts)
    marks = zip(*(_for_address(each).split("\n") for each in (values, typical)), strict=True)
    quoted = [quote(name, safe="", errors="replace") for name in names]
    found: list[list[tuple[str, float, str]]] = [[] for _ in names]
    for group, name, games, (own, usual) in zip(
        within.group.tolist(), within.cohort, within.games, marks, strict=False
    ):
        address = Markup(f"cohort/{slugs[name]}.html#who={quoted[group]}&amp;value={own}&amp;typical={usual}")
        found[group].append((name, games, address))
    return found


def _for_address(figures: str) -> str:
    return figures.replace("\N{MINUS SIGN}", "-").replace(NOTHING, "").replace("%", "")
