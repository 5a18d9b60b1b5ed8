"""Which score to trust."""

from typing import Any

import polars as pl

from pullweight.core.errors import PullweightError
from pullweight.evaluation import MEASURES, title
from pullweight.views.evaluations import omissions
from pullweight.views.wording import figure, percent, titled
from pullweight.web.site import MethodView, Site

_FAIR_SHARE = 0.2


def evaluation(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    """Without a `result` the page says why: it is not ready, or there is a `problem`."""
    job = site.site_data.evaluation
    try:
        result = job.result() if job.done() else None
    except PullweightError as error:
        return {"result": None, "problem": str(error)}
    if result is None:
        return {"result": None, "problem": None}
    farming = result.farming.filter(change="raise", linked=False).drop_nulls("gain")
    roles = result.roles.drop_nulls("top_share")
    return {
        "result": result,
        "recommended": list(map(title, result.recommended)),
        "panels": [
            (MEASURES[name], [_figure(row, MEASURES[name].decimals) for row in part.iter_rows(named=True)])
            for (name,), part in result.figures.group_by("measure", maintain_order=True)
        ],
        "farming": _cells(farming["method"], farming["stat"], farming["gain"], [figure(x, 2) for x in farming["gain"]]),
        "roles": _cells(
            roles["method"], roles["role"], roles["top_share"] / _FAIR_SHARE - 1, list(map(percent, roles["top_share"]))
        ),
        "omissions": omissions(result),
    }


def _figure(row: dict[str, Any], decimals: int) -> dict[str, Any]:
    """A missing number of games has no bound."""
    value, low, high = ("∞" if row[key] is None else figure(row[key], decimals) for key in ("value", "low", "high"))
    about = f"{low} to {high}" + (f" ({row['detail']})" if row["detail"] else "")
    return row | {"down": title(row["method"]), "text": value, "about": about}


def _cells(methods: pl.Series, names: pl.Series, sizes: pl.Series, texts: list[str]) -> list[dict[str, Any]]:
    return [
        {"across": title(method), "down": titled(name), "shade": max(-1, min(size, 1)), "text": text}
        for method, name, size, text in zip(methods, names, sizes, texts, strict=True)
    ]
