"""The list of cohorts, and what the model has learnt about each."""

from typing import Any

import polars as pl

from pullweight.methods.summaries import Curve
from pullweight.views.wording import figure, titled
from pullweight.web.site import MethodView, Site

# Past this the matrix can be neither read nor drawn quickly.
_MOST_CORRELATED = 30


def cohorts(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    sizes = method_view.model.baseline.cohorts.rows
    families: dict[str, list[tuple[str, str, int]]] = {}
    for index, name, _ in method_view.cohort_rows.iter_rows():
        first, _, rest = name.partition(" / ")
        families.setdefault(first, []).append((name, rest or "all together", sizes[index]))
    if all(len(members) == 1 for members in families.values()):
        families = {"": [(name, name, size) for ((name, _, size),) in families.values()]}
    return {
        "families": sorted(families.items(), key=lambda family: (len(family[0]) * family[0][-1:].isdigit(), family[0]))
    }


def cohort(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    name = method_view.cohorts.keys[slug]
    index = method_view.cohort_rows.filter(pl.col("cohort") == name)["index"][0]
    summary = method_view.summaries.of(index)
    stats = [
        {
            "name": titled(each.stat),
            "fit": each.fit,
            "typical": each.typical,
            "histogram": {
                "bins": _rows(each.bins),
                "curve": _rows(each.curve),
                "typical": [{"x": float(each.typical)}],
            },
            "polynomial": each.polynomial and {"polynomial": _rows(each.polynomial), "observed": _rows(each.observed)},
        }
        for each in summary.stats
    ]
    heaviest = sorted(summary.stats, key=lambda each: -each.weight)
    drawn, known = {each.stat for each in heaviest[:_MOST_CORRELATED]}, list(method_view.model.profile.stats)
    axis = [*((place, titled(stat)) for place, stat in enumerate(known) if stat in drawn), (len(known), "Winning")]
    assert summary.correlations is not None
    related = summary.correlations.round(2).tolist()
    return {
        "name": name,
        "sample": method_view.model.baseline.cohorts.rows[index],
        "drawn": summary.rows,
        "note": summary.note,
        "stats": stats,
        "weights": [
            {"down": titled(each.stat), "weight": float(each.weight), "text": figure(each.weight)} for each in heaviest
        ],
        "cells": [
            {"down": down, "across": across, "shade": related[i][k], "text": figure(related[i][k], 2)}
            for i, down in axis
            for k, across in axis
        ],
        "size": len(axis),
    }


def _rows(curve: Curve | None) -> list[dict[str, float]]:
    """Six digits are more than a picture shows, and halve the page."""
    columns = {name: [float(f"{value:.6g}") for value in values.tolist()] for name, values in (curve or {}).items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
