"""Which score to trust."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from pullweight.core.errors import PullweightError
from pullweight.evaluation import MEASURES, title
from pullweight.views.evaluations import omissions
from pullweight.views.wording import figure, figures, percents, titled
from pullweight.web.site import MethodView

_FAIR_SHARE = 0.2
_OPEN_END = 1.25


def evaluation(method_view: MethodView, slug: str) -> dict[str, Any]:
    """Without a `result` the page says why: it is not ready, or there is a `problem`."""
    job = method_view.site_data.evaluation
    try:
        result = job.result() if job.done() else None
    except PullweightError as error:
        return {"result": None, "problem": str(error)}
    if result is None:
        return {"result": None, "problem": None}
    farming = result.farming.filter(change="raise", linked=False).drop_nulls("gain")
    roles, label = result.roles.drop_nulls("top_share"), method_view.site_data.wording.label

    def in_words(word: re.Match[str]) -> str:
        text = label(word[0]) if word[0] in method_view.site_data.source.stats else word[0]
        return text if text[:2].isupper() else text.lower()

    def worded(text: str) -> str:
        return re.sub(r"(?<=raise |lower )\w+", in_words, text)

    return {
        "result": result,
        "advice": [
            (heading, " or ".join(map(title, methods)), _sentence(worded(text).removeprefix(f"{heading}, ")))
            for heading, methods, text in result.advice.select("title", "methods", "text").iter_rows()
        ],
        "findings": list(map(worded, result.recommendation[:-1])),
        "panels": [
            (MEASURES[name], _figures(part, MEASURES[name].decimals))
            for (name,), part in result.figures.group_by("measure", maintain_order=True)
        ],
        "farming": _cells(farming["method"], map(label, farming["stat"]), farming["gain"], figures(farming["gain"], 2)),
        "roles": _cells(
            roles["method"],
            map(titled, roles["role"]),
            roles["top_share"] / _FAIR_SHARE - 1,
            percents(roles["top_share"]),
        ),
        "omissions": omissions(result),
    }


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _figures(rows: pl.DataFrame, decimals: int) -> list[dict[str, Any]]:
    """A missing number of games has no bound. Its line runs to an arrow, beyond all that are known."""
    keys = ("value", "low", "high")
    edge = _OPEN_END * (rows.select(pl.max_horizontal(keys).max()).item() or 1)
    found = []
    for row in rows.iter_rows(named=True):
        value, low, high = ("∞" if row[key] is None else figure(row[key], decimals) for key in keys)
        about = f"{low} to {high}" + (f" ({row['detail']})" if row["detail"] else "")
        places = {key: edge if row[key] is None else row[key] for key in keys}
        ends = {"open": row["high"] is None, "known": row["value"] is not None}
        found.append(places | ends | {"best": row["best"], "down": title(row["method"]), "text": value, "about": about})
    return found


def _cells(methods: pl.Series, names: Iterable[str], sizes: pl.Series, texts: list[str]) -> list[dict[str, Any]]:
    return [
        {"across": title(method), "down": name, "shade": max(-1, min(size, 1)), "text": text}
        for method, name, size, text in zip(methods, names, sizes, texts, strict=True)
    ]
