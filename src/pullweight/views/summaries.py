"""The lines that head an explanation, in a terminal and on a card alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pullweight.methods import Method
from pullweight.model.explanation import Explanation
from pullweight.model.headlines import Headline
from pullweight.views.text import shown
from pullweight.views.wording import ADJUSTED, Wording, clock, figure, percents, result_text, score_text, titled

_NO_ROWS = np.zeros(0)


class Summary(NamedTuple):
    name: str
    about: list[str]
    method: str
    score: str
    period: str
    extent: str
    """Which game was scored, or how many."""
    facts: list[str]
    box_score: list[tuple[str, str]]


def adjusted_text(line: Mapping[str, Any], method: Method | type[Method]) -> str:
    """The adjusted score, interval and percentile in a line of a leaderboard."""
    adjusted, low, high = (score_text(line[key], method) for key in ("adjusted", "low", "high"))
    return f"{ADJUSTED} for luck {adjusted} (95%: {low} to {high}), percentile {line['percentile']:.0f}"


def summary_of(explanation: Explanation, headline: Headline, method: Method) -> Summary:
    line, wording, match = explanation.summary, Wording(headline.profile), headline.match
    box_score = [
        (wording.label(stat.name), wording.plain(stat, headline.record, single=bool(match))[0])
        for stat in headline.stats
    ]
    facts = []
    if match:
        extent = f"{titled(wording.game)} {match['number']}" if match["in_series"] else f"the {wording.game}"
        extent += f" v {shown(match['opponent'])}" if match["opponent"] else ""
        result = result_text(match["outcome"], match["final_score"], match["against"], match["place"])
        facts.append(", ".join(filter(None, [result, clock(match["length"]), shown(match["side"])])))
    else:
        extent = wording.scored_games(line)
        box_score.insert(0, (wording.win_rate, wording.win_rates(headline.record["win_rate"])[0]))
        box_score += [(titled(key), figure(line[key], 1, signed=True)) for key in method.totals(_NO_ROWS, _NO_ROWS)]
        if line["adjusted"] is not None:
            facts.append(adjusted_text(line, method))
    if "expected" in line:
        facts.append(f"The stats predict a win rate of {percents([line['expected']], 1)[0]}")
    about, score = list(map(shown, headline.about)), score_text(explanation.score, method)
    return Summary(
        shown(line["name"]), about, method.title, score, wording.period(headline.span), extent, facts, box_score
    )
