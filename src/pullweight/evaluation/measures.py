"""What is measured, and what the contenders are called."""

from typing import NamedTuple

from pullweight.methods import METHODS, method_class

WIN_RATE, RATING = "win_rate", "rating"
TARGET_RELIABILITY = 0.7


class Measure(NamedTuple):
    title: str
    meaning: str
    higher_is_better: bool
    decimals: int = 2


MEASURES = {
    "reliability": Measure("Reliability", "Correlation between two halves of a player's games, within role.", True),
    "games_needed": Measure("Games needed", f"Games for a reliability of {TARGET_RELIABILITY}.", False, 0),
    "later_wins": Measure("Later wins", "Correlation with the player's later win rate.", True),
    "later_wins_new_team": Measure("Later wins, new team", "The same, in games after a change of team.", True),
    "carry_over": Measure("Carry-over", "Log loss saved on next season's games, by the line-ups' scores.", True, 3),
    "other_wins": Measure("Other wins", "Correlation with the win rate in the player's other games.", True),
    "role_gap": Measure("Role gap", "Widest gap between two roles' shares of players in the top fifth.", False),
    "result_dependence": Measure("Follows the result", "Correlation with the result of the games scored.", False),
    "farming": Measure("Farming", "Most gained by raising one stat by one SD, in SDs between players.", False),
    "farming_either_way": Measure("Farming, either way", "The same, by raising or lowering one stat.", False),
    "farming_linked": Measure("Farming, linked", "The same, when the stats that go with it move too.", False),
}


def contenders() -> list[str]:
    """All that can be compared, in the order of an evaluation's tables."""
    return [*METHODS, RATING, WIN_RATE]


def title(method: str) -> str:
    """What people call a method of an evaluation's tables."""
    return {WIN_RATE: "Win rate", RATING: "Skill rating"}.get(method) or method_class(method).title


def in_sentence(method: str) -> str:
    return {WIN_RATE: "plain win rate", RATING: "the skill rating"}.get(method) or method_class(method).in_sentence()
