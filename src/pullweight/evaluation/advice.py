"""The recommendation in plain words. Every sentence is read off the figures and their paired comparisons."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from pullweight.evaluation.measures import MEASURES, RATING, TARGET_RELIABILITY, WIN_RATE, contenders, in_sentence
from pullweight.methods import method_class

# The strongest evidence about the player, as against the team, comes first.
_FORECASTS = {
    "later_wins_new_team": "wins after a change of team",
    "later_wins": "later wins",
    "other_wins": "wins in a player's other games",
}
_FARMING = {
    "farming": "by raising one stat",
    "farming_either_way": "by raising or lowering one",
    "farming_linked": "when linked stats move too",
}
# A score that correlates this closely with the game's result says little more than who won.
_JUST_THE_RESULT = 0.9


class _Figure(NamedTuple):
    value: float
    low: float
    high: float
    detail: str | None


class Advice:
    """`recommended` holds the scores to judge players by, and `paragraphs` the reasons and cautions.

    In `settled_teams`, players mostly stay together, so a team's record foretells each one's wins whatever they do.
    """

    def __init__(self, figures: pl.DataFrame, comparisons: pl.DataFrame, settled_teams: bool) -> None:
        self._settled_teams = settled_teams
        self._figures: dict[str, dict[str, _Figure]] = {measure: {} for measure in MEASURES}
        for measure, method, *figure in figures.select("measure", "method", *_Figure._fields).rows():
            self._figures[measure][method] = _Figure(*figure)
        self._better = set(comparisons.filter(verdict="better").select("measure", "method", "against").rows())
        self.recommended, conclusion = self._conclusion()
        paragraphs = (
            *map(self._forecast, reversed(_FORECASTS)),
            self._steadiness(),
            self._result(),
            self._roles(),
            self._farming(),
            self._against_replaced(),
            conclusion,
        )
        self.paragraphs = [text[0].upper() + text[1:] for text in paragraphs if text]

    def _leaders(self, measure: str, among: Iterable[str] | None = None) -> list[str]:
        """Those that none of the others is shown to beat, best first."""
        figures = self._figures[measure]
        methods = [method for method in (figures if among is None else among) if method in figures]
        unbeaten = [each for each in methods if not any((measure, other, each) in self._better for other in methods)]
        return sorted(unbeaten, key=lambda each: figures[each].value, reverse=MEASURES[measure].higher_is_better)

    def _positive(self, measure: str) -> list[str]:
        return [method for method, figure in self._figures[measure].items() if figure.low > 0]

    def _scores(self, measure: str) -> list[str]:
        return [method for method in self._figures[measure] if method not in (WIN_RATE, RATING)]

    def _with_values(self, measure: str, methods: Iterable[str]) -> str:
        return _joined(f"{in_sentence(method)} ({self._figures[measure][method].value:z.2f})" for method in methods)

    def _ranking(self, measure: str, best: str) -> str:
        first, *level = self._leaders(measure)
        rest = f", but cannot be told apart from {self._with_values(measure, level)}" if level else ""
        return f"{self._with_values(measure, [first])} {best}{rest}."

    def _forecast(self, measure: str) -> str:
        figures, what = self._figures[measure], _FORECASTS[measure]
        if not self._positive(measure):
            return f"Nothing here is shown to foretell {what}: no interval lies above 0." if figures else ""
        text = self._ranking(measure, f"foretells {what} best")
        if WIN_RATE not in figures or self._leaders(measure)[0] == WIN_RATE:
            return text
        baseline = self._with_values(measure, [WIN_RATE])
        if ahead := [method for method in figures if (measure, method, WIN_RATE) in self._better]:
            only = " alone" if len(ahead) < len(figures) - 1 else ""
            return f"{text} A clear lead over {baseline} is held by {_joined(map(in_sentence, ahead))}{only}."
        return f"{text} Nothing is shown to beat {baseline}."

    def _steadiness(self) -> str:
        if not (steady := self._positive("reliability")):
            return (
                "No score is shown to agree between halves of a player's games." if self._figures["reliability"] else ""
            )
        games = {method: self._figures["games_needed"][method].value for method in steady}
        needed = _joined(
            f"{games[method]:,.0f} for {in_sentence(method)}" for method in sorted(games, key=games.__getitem__)
        )
        return f"{self._ranking('reliability', 'is the most reliable')} Games to reach {TARGET_RELIABILITY}: {needed}."

    def _result(self) -> str:
        measure = "result_dependence"
        scores = self._scores(measure)
        least = self._leaders(measure, scores)
        if len(scores) < 2:
            return ""
        if len(least) == len(scores):
            return f"In how closely they follow the result, {self._with_values(measure, least)} cannot be told apart."
        others = self._with_values(measure, (method for method in scores if method not in least))
        verb = "follows" if len(least) == 1 else "follow"
        return f"{self._with_values(measure, least)} {verb} the result less closely than {others}."

    def _roles(self) -> str:
        figures = self._figures["role_gap"]
        uneven = [
            f"{in_sentence(method)} favours {figures[method].detail} "
            f"(by {100 * figures[method].value:.0f} in 100 players)"
            for method in self._positive("role_gap")
        ]
        if uneven:
            return f"For a place in the top fifth, {_joined(uneven)}."
        return "No score is shown to favour a role for a place in the top fifth." if figures else ""

    def _farming(self) -> str:
        figures = self._figures["farming_either_way"]
        ways = [
            f"{figures[method].value:.2f} SD of {in_sentence(method)} ({figures[method].detail})"
            for method in self._positive("farming_either_way")
        ]
        return f"Without winning more, a player can gain {_joined(ways)}." if ways else ""

    def _against_replaced(self) -> str:
        """Some scores were published with the claim that they are harder to farm than an older one."""
        pairs = ((method, method_class(method).replaces) for method in self._scores("farming"))
        return " ".join(
            f"Beside {in_sentence(older)}, {in_sentence(method)} is "
            f"{_joined(self._verdict(measure, method, older) for measure in _FARMING)}."
            for method, older in pairs
            if older in self._figures["farming"]
        )

    def _verdict(self, measure: str, method: str, older: str) -> str:
        verdict = "not clearly harder"
        if (measure, method, older) in self._better:
            verdict = "harder"
        elif (measure, older, method) in self._better:
            verdict = "easier"
        ours, theirs = (self._figures[measure][each].value for each in (method, older))
        return f"{verdict} to farm {_FARMING[measure]} ({ours:z.2f} against {theirs:z.2f})"

    def _conclusion(self) -> tuple[list[str], str]:
        """Of the scores that foretell wins and are not beaten on the strongest evidence, the most reliable."""
        proven = [
            each for each in contenders() if each != RATING and any(each in self._positive(m) for m in _FORECASTS)
        ]
        aside = ""
        if set_aside := self._team_records(proven):
            proven = [each for each in proven if each not in set_aside]
            aside = (
                f"Leave aside {_joined(map(in_sentence, set_aside))}, which here can only repeat the team's record. "
            )
        for measure, what in _FORECASTS.items():
            if not set(proven) & set(self._positive(measure)):
                continue
            level = self._leaders(measure, proven)
            steadiest = self._leaders("reliability", level)
            chosen = [method for method in level if method in steadiest or method not in self._figures["reliability"]]
            names, rivals = (
                _joined(map(in_sentence, chosen), "or"),
                [method for method in level if method not in chosen],
            )
            if len(chosen) > 1:
                text = f"Use {names}: this data cannot tell them apart, in foretelling {what} or in reliability."
            elif rivals:
                text = f"Use {names}: it cannot be told apart from {_joined(map(in_sentence, rivals))} "
                text += f"in foretelling {what}, but is more reliable."
            elif all(
                (measure, chosen[0], each) in self._better for each in self._figures[measure].keys() - {RATING, *chosen}
            ):
                text = f"Use {names}: of the scores tested, it foretells {what} best."
            else:
                text = f"Use {names}: of the scores shown to foretell wins it is the best, but others may be as good."
            if measure != "later_wins_new_team":
                text += " That may be the team's doing: nothing here shows that a score carries over to a new team."
            cautions = (method_class(method).caution for method in chosen if method != WIN_RATE)
            return chosen, aside + " ".join(filter(None, [text, *cautions])) + self._rating()
        why = f"{'no other' if aside else 'none'} is shown to foretell wins"
        if not any(self._figures[measure] for measure in _FORECASTS):
            why = "none could be tested on a player's other games"
        text = f"{aside}This data cannot say which score to trust: {why}."
        others = [each for each in self._positive("reliability") if each not in (WIN_RATE, *set_aside)]
        if aside and others:
            names = _joined(map(in_sentence, self._leaders("reliability", others)), "or")
            text += f" To describe how someone plays, the most reliable is {names}."
        return [], text + self._rating()

    def _team_records(self, proven: list[str]) -> list[str]:
        """Those whose forecasts may be all the team's: they repeat the result, and no move to a new team tests them."""
        if not self._settled_teams or set(proven) & set(self._positive("later_wins_new_team")):
            return []
        following = self._figures["result_dependence"]
        return [each for each in proven if each in following and following[each].value > _JUST_THE_RESULT]

    def _rating(self) -> str:
        ahead = [
            what
            for measure, what in _FORECASTS.items()
            if RATING in self._positive(measure) and self._leaders(measure) == [RATING]
        ]
        return f" To foretell {_joined(reversed(ahead))}, use the skill rating (`rate`)." if ahead else ""


def _joined(parts: Iterable[str], word: str = "and") -> str:
    *others, last = parts
    return f"{', '.join(others)} {word} {last}" if others else last
