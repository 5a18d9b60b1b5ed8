"""A model, an explanation, ratings and an evaluation."""

import polars as pl

from pullweight import evaluation as evaluating
from pullweight.core.names import counted
from pullweight.methods import method_class
from pullweight.model import Model
from pullweight.model.explanation import Explanation
from pullweight.model.overviews import scores_at
from pullweight.model.totals import UNSCORED
from pullweight.rating import Ratings
from pullweight.views.evaluations import omissions
from pullweight.views.notebook.markup import (
    Columns,
    Html,
    bars,
    folded,
    frame_table,
    heading,
    intervals,
    notes,
    table,
    title,
)
from pullweight.views.summaries import adjusted_text
from pullweight.views.text import shown
from pullweight.views.wording import (
    ADJUSTED,
    figures,
    points_texts,
    score_text,
    score_texts,
    standing_label,
    weight_texts,
)

_FIRST_ROWS = 10
_PERCENTILES = (99, 90, 75, 50, 25, 10, 1)


def of_model(model: Model) -> list[Html]:
    method, profile, cohorts, population = model.method, model.profile, model.baseline.cohorts, model.population
    within = f"Rows are compared within {' / '.join(profile.cohort)}." if profile.cohort else ""
    literal = "It follows the printed formula." if method.options.literal else ""
    stats = {
        "stat": method.stats,
        "formula": [profile.stats.get(stat, "") for stat in method.stats],
        "better": [profile.directions.get(stat, "") for stat in method.stats],
    }
    stats = {name: cells for name, cells in stats.items() if any(cells)}
    sizes = pl.DataFrame([cohorts.labels[:-1], pl.Series("rows", cohorts.rows)])
    sizes = sizes.sort("rows", descending=True, maintain_order=True)
    parts = [
        title(f"{method.title} model", profile.title or ""),
        notes([method.measures, within, literal, *model.baseline.notes]),
        table(stats, stats),
        heading(counted(sizes.height, "cohort")),
        frame_table(sizes, _FIRST_ROWS, charts={"": bars(sizes["rows"].head(_FIRST_ROWS).to_numpy())}),
    ]
    if population.players:
        scores = scores_at(population, _PERCENTILES)
        spread = {"percentile": _PERCENTILES, ADJUSTED: score_texts(scores, method), "": bars(scores - population.mean)}
        parts += [heading(f"The sample's {counted(population.players, 'player')}"), table(spread)]
    return parts


def of_explanation(explanation: Explanation) -> list[Html]:
    method, line = method_class(explanation.method), explanation.summary
    stats = explanation.stats.with_columns(effect=pl.Series(explanation.effects)).drop_nulls("standing")
    stats = stats.sort("effect", descending=True)
    extent = f"game {explanation.game}" if explanation.game else counted(line["games"] + line[UNSCORED], "game")
    extent = f"{line['games']:,.0f} of {extent}" if line[UNSCORED] and not explanation.game else extent
    facts = [", ".join(shown(line[key]) for key in ("team", "role", "league") if line.get(key))]
    if line["adjusted"] is not None and not explanation.game:
        facts.append(adjusted_text(line, method))
    columns = {
        "stat": stats["stat"].to_list(),
        "value": figures(stats["value"].to_numpy()),
        "typical": figures(stats["typical"].to_numpy()),
        standing_label(method).lower(): figures(stats["standing"].to_numpy(), 2),
        "weight": weight_texts(stats["weight"].to_numpy(), method),
        "effect": bars(stats["effect"].to_numpy(), max(map(abs, stats["effect"]))),
        "points": points_texts(stats["points"].to_numpy(), method),
    }
    terms = ", ".join(f"{name} {value:z.2f}" for name, value in explanation.terms.items())
    return [
        title(f"{line['name']}: {method.title} {score_text(explanation.score, method)}", f"in {extent}"),
        notes(facts),
        table(columns, ["stat"]),
        notes([terms and f"Terms: {terms}.", method.measures]),
        folded("Cohorts", frame_table(explanation.cohorts)),
    ]


def of_ratings(ratings: Ratings) -> list[Html]:
    players, teams = ratings.players(), ratings.teams()
    parts = [title("Skill ratings", f"of {counted(players.height, 'player')}, as of {shown(ratings.as_of)}")]
    boards = [("Players", players, ("name", "team", "role", "league")), ("Teams", teams, ("team", "league"))]
    for name, board, about in boards[: 1 + bool(ratings.profile.columns.team)]:
        board = board.select(key for key in ("rank", *about, "games", "rating", "low", "high") if key in board)
        chart = {"95% interval": intervals(board.head(_FIRST_ROWS), "rating")}
        parts += [heading(name), frame_table(board, _FIRST_ROWS, 0, chart)]
    return parts


def of_evaluation(evaluation: evaluating.Evaluation) -> list[Html]:
    *findings, conclusion = evaluation.recommendation
    parts = [title("Evaluation"), notes(conclusion.splitlines())]
    for (name,), rows in evaluation.figures.group_by("measure", maintain_order=True):
        measure = evaluating.MEASURES[name]
        value, low, high = (
            [shown(each, measure.decimals) or "∞" for each in rows[key]] for key in ("value", "low", "high")
        )
        columns: Columns = {
            "method": list(map(evaluating.title, rows["method"])),
            "value": value,
            "95% interval": [f"{start} to {end}" for start, end in zip(low, high, strict=True)],
            "": intervals(rows, "value", rows["best"]),
            "unbeaten": rows["best"].to_list(),
        }
        way = "Higher is better." if measure.higher_is_better else "Lower is better."
        parts += [heading(measure.title), notes([f"{measure.meaning} {way}"]), table(columns, ["method"])]
    sections = {"Findings": findings, "Basis": evaluation.notes, "Not computed": omissions(evaluation)}
    return [*parts, *(folded(name, notes(lines)) for name, lines in sections.items() if lines)]
