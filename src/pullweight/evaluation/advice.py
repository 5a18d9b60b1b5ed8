"""Which score to use for what: grading a game, ranking a season, and forecasting."""

from collections.abc import Sequence
from typing import NamedTuple

from pullweight.evaluation.findings import FORECASTS, Findings, joined
from pullweight.evaluation.measures import RATING, WIN_RATE, contenders, in_sentence
from pullweight.methods import method_class

PURPOSES = {"game": "To grade a game", "season": "To rank a season", "forecast": "To forecast"}
# A score that correlates this closely with the game's result says little more than who won.
_JUST_THE_RESULT = 0.9


class Answer(NamedTuple):
    methods: list[str]
    """Several if the data cannot choose among them, and none if it supports none."""
    text: str


class Advice:
    """In `settled_teams`, players mostly stay together, so a team's record foretells their wins whatever they do.

    `usual` is the profile's own method, which stands where the data cannot choose. `unrated` is why there is no rating.
    """

    def __init__(self, found: Findings, settled_teams: bool, usual: str, unrated: str | None) -> None:
        self._found, self._settled_teams, self._usual, self._unrated = found, settled_teams, usual, unrated
        self._proven = [
            each for each in contenders() if each != RATING and any(each in found.positive(m) for m in FORECASTS)
        ]
        following = found.figures["result_dependence"]
        self._like_result = [each for each, figure in following.items() if figure.value > _JUST_THE_RESULT]

    def answers(self) -> dict[str, Answer]:
        return {"game": self._for_a_game(), "season": self._for_a_season(), "forecast": self._for_forecasts()}

    def _tells_team_mates_apart(self, method: str) -> bool:
        return method not in (WIN_RATE, *self._like_result) and method_class(method).picks_best

    def _for_a_game(self) -> Answer:
        candidates = list(filter(self._tells_team_mates_apart, self._proven))
        answer = self._best_of(candidates, " that tell team-mates apart") or self._without_evidence(
            "none that tells team-mates apart"
        )
        fairest = self._found.leaders("result_dependence", candidates)
        if len(fairest) == 1 and fairest[0] not in answer.methods:
            return answer._replace(text=f"{answer.text} To see who played well in a loss, try {in_sentence(*fairest)}.")
        return answer

    def _for_a_season(self) -> Answer:
        records = self._team_records()
        if answer := self._best_of([each for each in self._proven if each not in records]):
            if not set(answer.methods) & set(self._found.positive("later_wins_new_team")):
                doubt = "That may be the team's doing: nothing here shows that it goes with a player to a new team."
                answer = answer._replace(text=f"{answer.text} {doubt}")
        else:
            answer = self._without_evidence("no score of a player's own" if records else "no score")
        if records:
            aside = f"Leave aside {joined(map(in_sentence, records))}, which here can only repeat the team's record."
            answer = answer._replace(text=f"{answer.text} {aside}")
        return answer

    def _best_of(self, proven: Sequence[str], kind: str = "") -> Answer | None:
        """Of the scores that foretell wins and are not beaten on the strongest evidence, the most reliable."""
        found = self._found
        measure = next((each for each in FORECASTS if set(proven) & set(found.positive(each))), None)
        if measure is None:
            return None
        what, level = FORECASTS[measure], found.leaders(measure, proven)
        # The team's record also carries over, so only a score of the player's own can break a tie by that.
        own = list(filter(self._tells_team_mates_apart, level))
        lasting = [each for each in level if not any(("carry_over", other, each) in found.better for other in own)]
        steadiest = found.leaders("reliability", lasting)
        chosen = [method for method in lasting if method in steadiest or method not in found.figures["reliability"]]
        # Where the data cannot choose, there is no reason to leave the usual one.
        chosen.sort(key=lambda method: method != self._usual)
        names, rivals = joined(map(in_sentence, chosen), "or"), [method for method in level if method not in chosen]
        if len(chosen) > 1:
            text = f"use {names}: this data cannot tell them apart, in foretelling {what} or in reliability."
        elif rivals:
            merits = {"carries over better": lasting != level, "is more reliable": chosen != lasting}
            text = f"use {names}: it cannot be told apart from {joined(map(in_sentence, rivals))} in foretelling "
            text += f"{what}, but {joined(merit for merit, held in merits.items() if held)}."
        elif all((measure, *chosen, each) in found.better for each in self._others(measure, chosen, bool(kind))):
            text = f"use {names}: of the scores tested{kind}, it foretells {what} best."
        else:
            text = f"use {names}: of the scores shown to foretell wins it is the best, but others may be as good."
        cautions = (method_class(method).caution for method in chosen if method != WIN_RATE)
        return Answer(chosen, " ".join(filter(None, [text, *cautions])))

    def _others(self, measure: str, chosen: Sequence[str], own_only: bool) -> list[str]:
        others = [each for each in self._found.figures[measure] if each not in (RATING, *chosen)]
        return list(filter(self._tells_team_mates_apart, others)) if own_only else others

    def _without_evidence(self, which: str) -> Answer:
        found, why = self._found, f"{which} is shown to foretell wins"
        if not any(found.figures[measure] for measure in FORECASTS):
            why = "none could be tested on a player's other games"
        text = f"stay with {in_sentence(self._usual)}, the profile's default. "
        text += f"This data cannot say which score to trust: {why}."
        if steady := list(filter(self._tells_team_mates_apart, found.positive("reliability"))):
            names = joined(map(in_sentence, found.leaders("reliability", steady)), "or")
            text += f" To describe how someone plays, the most reliable is {names}."
        return Answer([], text)

    def _team_records(self) -> list[str]:
        """Those whose forecasts may be all the team's: they repeat the result, and no move to a new team tests them."""
        if not self._settled_teams or set(self._proven) & set(self._found.positive("later_wins_new_team")):
            return []
        return [each for each in self._proven if each in self._like_result]

    def _for_forecasts(self) -> Answer:
        found, rating = self._found, "the skill rating (`rate`)"
        measure = next((each for each in ("later_wins", "other_wins", *FORECASTS) if found.positive(each)), None)
        if measure is None:
            if self._unrated:
                return Answer(
                    [], f"nothing here is shown to help, and the skill rating is not at hand. {self._unrated}"
                )
            return Answer([], f"try {rating}, which is built for it. This data does not show that anything helps.")
        what, leaders = FORECASTS[measure], found.leaders(measure)
        if leaders == [RATING]:
            return Answer(leaders, f"use {rating}: it foretells {what} best.")
        if RATING in leaders:
            return Answer([RATING], f"use {rating}: nothing is shown to foretell {what} better, and it gives chances.")
        text = f"use {joined(map(in_sentence, leaders), 'or')}: nothing tested is shown to foretell {what} better."
        return Answer(leaders, text if self._unrated else f"{text} For a game's chances, use {rating}.")
