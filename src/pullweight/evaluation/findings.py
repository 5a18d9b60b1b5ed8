"""What the figures show, in plain words. Every sentence is read off the figures and their paired comparisons."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from pullweight.evaluation.measures import MEASURES, RATING, TARGET_RELIABILITY, WIN_RATE, in_sentence
from pullweight.methods import method_class

# The strongest evidence about the player, as against the team, comes first.
FORECASTS = {
    "later_wins_new_team": "wins after a change of team",
    "carry_over": "next season's games",
    "later_wins": "later wins",
    "other_wins": "wins in a player's other games",
}
_FARMING = {
    "farming": "by raising one stat",
    "farming_either_way": "by raising or lowering one",
    "farming_linked": "when linked stats move too",
}


class _Figure(NamedTuple):
    value: float
    low: float
    high: float
    detail: str | None


class Findings:
    """The figures, and the questions that are asked of them."""

    def __init__(self, figures: pl.DataFrame, comparisons: pl.DataFrame) -> None:
        self.figures: dict[str, dict[str, _Figure]] = {measure: {} for measure in MEASURES}
        for measure, method, *figure in figures.select("measure", "method", *_Figure._fields).rows():
            self.figures[measure][method] = _Figure(*figure)
        self.better = set(comparisons.filter(verdict="better").select("measure", "method", "against").rows())

    def paragraphs(self) -> list[str]:
        paragraphs = (
            *map(self._forecast, reversed(FORECASTS)),
            self._steadiness(),
            self._result(),
            self._roles(),
            self._farming(),
            self._against_replaced(),
        )
        return [text[0].upper() + text[1:] for text in paragraphs if text]

    def leaders(self, measure: str, among: Iterable[str] | None = None) -> list[str]:
        """Those that none of the others is shown to beat, best first."""
        figures = self.figures[measure]
        methods = [method for method in (figures if among is None else among) if method in figures]
        unbeaten = [each for each in methods if not any((measure, other, each) in self.better for other in methods)]
        return sorted(unbeaten, key=lambda each: figures[each].value, reverse=MEASURES[measure].higher_is_better)

    def positive(self, measure: str) -> list[str]:
        return [method for method, figure in self.figures[measure].items() if figure.low > 0]

    def _scores(self, measure: str) -> list[str]:
        return [method for method in self.figures[measure] if method not in (WIN_RATE, RATING)]

    def with_values(self, measure: str, methods: Iterable[str]) -> str:
        figures, decimals = self.figures[measure], MEASURES[measure].decimals
        return joined(f"{in_sentence(method)} ({figures[method].value:z.{decimals}f})" for method in methods)

    def _ranking(self, measure: str, best: str) -> str:
        first, *level = self.leaders(measure)
        rest = f", but cannot be told apart from {self.with_values(measure, level)}" if level else ""
        return f"{self.with_values(measure, [first])} {best}{rest}."

    def _forecast(self, measure: str) -> str:
        figures, what = self.figures[measure], FORECASTS[measure]
        if not self.positive(measure):
            return f"Nothing here is shown to foretell {what}: no interval lies above 0." if figures else ""
        text = self._ranking(measure, f"foretells {what} best")
        if WIN_RATE not in figures or self.leaders(measure)[0] == WIN_RATE:
            return text
        baseline = self.with_values(measure, [WIN_RATE])
        if ahead := [method for method in figures if (measure, method, WIN_RATE) in self.better]:
            only = " alone" if len(ahead) < len(figures) - 1 else ""
            return f"{text} A clear lead over {baseline} is held by {joined(map(in_sentence, ahead))}{only}."
        return f"{text} Nothing is shown to beat {baseline}."

    def _steadiness(self) -> str:
        if not (steady := self.positive("reliability")):
            return (
                "No score is shown to agree between halves of a player's games." if self.figures["reliability"] else ""
            )
        games = {method: self.figures["games_needed"][method].value for method in steady}
        needed = joined(
            f"{games[method]:,.0f} for {in_sentence(method)}" for method in sorted(games, key=games.__getitem__)
        )
        return f"{self._ranking('reliability', 'is the most reliable')} Games to reach {TARGET_RELIABILITY}: {needed}."

    def _result(self) -> str:
        measure = "result_dependence"
        scores = self._scores(measure)
        least = self.leaders(measure, scores)
        if len(scores) < 2:
            return ""
        if len(least) == len(scores):
            return f"In how closely they follow the result, {self.with_values(measure, least)} cannot be told apart."
        others = self.with_values(measure, (method for method in scores if method not in least))
        verb = "follows" if len(least) == 1 else "follow"
        return f"{self.with_values(measure, least)} {verb} the result less closely than {others}."

    def _roles(self) -> str:
        figures = self.figures["role_gap"]
        uneven = [
            f"{in_sentence(method)} favours {figures[method].detail} "
            f"(by {100 * figures[method].value:.0f} in 100 players)"
            for method in self.positive("role_gap")
        ]
        if uneven:
            return f"For a place in the top fifth, {joined(uneven)}."
        return "No score is shown to favour a role for a place in the top fifth." if figures else ""

    def _farming(self) -> str:
        figures = self.figures["farming_either_way"]
        ways = [
            f"{figures[method].value:.2f} SD of {in_sentence(method)} ({figures[method].detail})"
            for method in self.positive("farming_either_way")
        ]
        return f"Without winning more, a player can gain {joined(ways)}." if ways else ""

    def _against_replaced(self) -> str:
        """Some scores were published with the claim that they are harder to farm than an older one."""
        pairs = ((method, method_class(method).replaces) for method in self._scores("farming"))
        return " ".join(
            f"Beside {in_sentence(older)}, {in_sentence(method)} is "
            f"{joined(self._verdict(measure, method, older) for measure in _FARMING)}."
            for method, older in pairs
            if older in self.figures["farming"]
        )

    def _verdict(self, measure: str, method: str, older: str) -> str:
        verdict = "not clearly harder"
        if (measure, method, older) in self.better:
            verdict = "harder"
        elif (measure, older, method) in self.better:
            verdict = "easier"
        ours, theirs = (self.figures[measure][each].value for each in (method, older))
        return f"{verdict} to farm {_FARMING[measure]} ({ours:z.2f} against {theirs:z.2f})"


def joined(parts: Iterable[str], word: str = "and") -> str:
    *others, last = parts
    return f"{', '.join(others)} {word} {last}" if others else last
