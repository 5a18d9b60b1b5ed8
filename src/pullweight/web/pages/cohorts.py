"""The list of cohorts, and what the model has learnt about each."""

from collections.abc import Sequence
from hashlib import blake2b
from math import log10
from typing import Any

import numpy as np

from pullweight.methods.summaries import Curve, StatSummary
from pullweight.views.wording import Wording, figures, places_for, weight_texts
from pullweight.web.site import MethodView

# Past this the matrix can be neither read nor drawn quickly.
_MOST_CORRELATED = 30
_GROWTH = 1.1


def cohorts(method_view: MethodView, slug: str) -> dict[str, Any]:
    sizes = method_view.model.baseline.cohorts.rows
    families: dict[str, list[tuple[str, str, int]]] = {}
    for name, number in method_view.cohort_numbers.items():
        first, _, rest = name.partition(" / ")
        families.setdefault(first, []).append((name, rest or "all together", sizes[number]))
    if all(len(members) == 1 for members in families.values()):
        families = {"": [(name, name, size) for ((name, _, size),) in families.values()]}
    return {
        "families": sorted(families.items(), key=lambda family: (len(family[0]) * family[0][-1:].isdigit(), family[0]))
    }


def stamps(method_view: MethodView, slugs: Sequence[str]) -> list[list[object]]:
    """With a ledger the fit moves every day, and the old grades do not. So a page then waits for a tenth more rows."""
    hashes, sample = method_view.site_data.sample_hashes, method_view.site_data.cohort_sample
    members = [method_view.summaries.members(_number(method_view, slug)) for slug in slugs]
    if method_view.model.published and not method_view.saved:
        steps = (int(_GROWTH ** int(np.log(len(rows)) / np.log(_GROWTH))) for rows in members)
        return [[hashes[sample.earliest(rows, count)].sum()] for rows, count in zip(members, steps, strict=True)]
    baseline = method_view.model.baseline
    model = blake2b(repr((baseline.labels, baseline.cohorts.keys, baseline.cohorts.rows, baseline.notes)).encode())
    for array in baseline.arrays.values():
        model.update(array.tobytes())
    return [[model.digest(), hashes[rows].tobytes()] for rows in members]


def _number(method_view: MethodView, slug: str) -> int:
    return method_view.cohort_numbers[method_view.cohorts.keys[slug]]


def cohort(method_view: MethodView, slug: str) -> dict[str, Any]:
    method, wording, number = method_view.method, method_view.site_data.wording, _number(method_view, slug)
    members = method_view.summaries.members(number)
    summary, sample = method_view.summaries.of(number), method_view.site_data.cohort_sample.facts(members)
    heaviest = sorted(summary.stats, key=lambda each: -each.weight)
    weights = [float(each.weight) for each in heaviest]
    drawn, known = {each.stat for each in heaviest[:_MOST_CORRELATED]}, list(method.profile.stats)
    places = [*(place for place, stat in enumerate(known) if stat in drawn), len(known)]
    axis = [*(wording.label(known[place]) for place in places[:-1]), "Winning"]
    assert summary.correlations is not None
    related = summary.correlations[np.ix_(places, places)].round(2).ravel()
    period = method.profile.columns.period or ""
    worths = method.worths(method_view.model.baseline, number)
    return {
        "worths": [
            (wording.label(stat), wording.meaning(stat), *wording.worth_texts(stat, np.array([points])))
            for stat, points in worths.items()
        ],
        "name": method_view.cohorts.keys[slug],
        "fitted_on": method_view.model.baseline.cohorts.rows[number],
        "drawn": summary.rows,
        "sample": sample,
        "period": wording.period(sample.span),
        "period_noun": period.lower() if period.isalpha() else "period",
        "note": summary.note,
        "stats": [_stat(wording, each, method.stats.index(each.stat)) for each in summary.stats],
        "weights": {
            "down": [wording.label(each.stat) for each in heaviest],
            "weight": weights,
            "text": weight_texts(weights, method),
        },
        "cells": {
            "down": [name for name in axis for _ in axis],
            "across": axis * len(axis),
            "shade": related.tolist(),
            "text": figures(related, 2),
        },
        "size": len(axis),
    }


def _stat(wording: Wording, summary: StatSummary, place: int) -> dict[str, Any]:
    factor, unit = wording.scale(summary.stat)

    def columns(curve: Curve | None) -> dict[str, list[float]]:
        return {
            name: _short(values if factor == 1 or name in ("share", "win_rate") else values * factor)
            for name, values in (curve or {}).items()
        }

    typical = factor * float(summary.typical)
    decimals = 1 if unit else int(places_for(typical))
    return {
        "name": wording.label(summary.stat),
        "meaning": wording.meaning(summary.stat),
        "fit": summary.fit,
        "typical": figures([typical], decimals, unit=unit)[0],
        "marking": {"place": place, "unit": unit, "typical": typical},
        "histogram": {"bins": columns(summary.bins), "curve": columns(summary.curve), "typical": {"x": [typical]}},
        "polynomial": summary.polynomial
        and {"polynomial": columns(summary.polynomial), "observed": columns(summary.observed)},
    }


def _short(values: Any) -> list[float]:
    """Five digits of the range are more than a picture shows, and halve the page."""
    spread = max(numbers) - min(numbers) if (numbers := values.tolist()) else 0
    rounded: list[float] = values.round(5 - int(log10(spread)) if 1e-15 < spread < 1e15 else 6).tolist()
    return rounded
