"""Brackets: which seeds, winners and losers meet in each match."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from pullweight.core.errors import InputError
from pullweight.core.names import listed
from pullweight.rating.tournaments.rules import Name, Stage


class Slot(NamedTuple):
    kind: Literal["seed", "winner", "loser"]
    number: int
    """Of the seed or the match, from 0."""


@dataclass(frozen=True)
class Tie:
    """A match of a bracket."""

    slots: tuple[Slot, Slot]
    round: str
    best_of: int = 1
    is_open: bool = False
    """Organisers cross a lower bracket in many ways, so the results may pair its round otherwise."""
    is_reset: bool = False
    """A second final, played only if the second team of the first one won."""


@dataclass
class Bracket:
    ties: list[Tie] = field(default_factory=list)
    stages: dict[str, list[int]] = field(default_factory=dict)
    """For each stage after the first, in order, the matches whose losers do not reach it. The title is the last."""

    def play(self, pairs: "list[tuple[Slot | None, Slot | None]]", name: str, is_open: bool = False) -> "_Outcome":
        """Add a round. Whoever has no opponent goes through."""
        outcome = _Outcome([], [])
        for one, other in pairs:
            meet = one is not None and other is not None
            outcome.winners.append(Slot("winner", len(self.ties)) if meet else one or other)
            outcome.losers.append(Slot("loser", len(self.ties)) if meet else None)
            if one and other:
                self.ties.append(Tie((one, other), name, is_open=is_open))
        return outcome


class _Outcome(NamedTuple):
    winners: list[Slot | None]
    losers: list[Slot | None]


def bracket_of(stage: Stage, teams: int) -> Bracket:
    if teams < 2:
        raise InputError("A bracket needs at least two teams.")
    build = {"single elimination": _single, "double elimination": _double, "bracket": _own}[stage.format]
    bracket = build(stage, teams)
    used = {slot for tie in bracket.ties for slot in tie.slots}
    knockouts: dict[str, list[int]] = {}
    for number, tie in enumerate(bracket.ties):
        if Slot("loser", number) not in used:
            knockouts.setdefault(tie.round, []).append(number)

    # A match that puts nobody out is as long as the one that its loser drops into.
    lengths = dict(zip(reversed(knockouts), reversed(stage.lengths), strict=False))
    dropped: dict[Slot, int] = {}
    for number, tie in reversed(list(enumerate(bracket.ties))):
        length = lengths.get(tie.round) or (None if tie.round in knockouts else dropped.get(Slot("loser", number)))
        bracket.ties[number] = replace(tie, best_of=length or stage.lengths[0])
        dropped |= dict.fromkeys(tie.slots, bracket.ties[number].best_of)

    left = teams
    for this, following in pairwise(knockouts):
        left -= len(knockouts[this])
        name = f"top {left}" if stage.format == "double elimination" and left > 2 else following
        bracket.stages[re.sub(r"\W+", "_", name.strip().lower())] = knockouts[this]
    if len(bracket.stages) < len(knockouts) - 1 or {"title", "playoffs", "team", "rating"} & set(bracket.stages):
        raise InputError(f"The rounds need other names than {listed(knockouts)}, to tell their columns apart.")
    if stage.reset:
        final = len(bracket.ties) - 1
        slots = Slot("loser", final), Slot("winner", final)
        bracket.ties.append(replace(bracket.ties[final], slots=slots, round="second final", is_reset=True))
    bracket.stages["title"] = [*[*knockouts.values()][-1][:-1], len(bracket.ties) - 1]
    return bracket


def _draw(seeds: range, seeded: bool, fewest: int = 1) -> list[Slot | None]:
    """The seeds in the order of a bracket's lines, with gaps for byes: 1, 8, 4, 5, 2, 7, 3, 6."""
    order = [0]
    while len(order) < max(len(seeds), fewest):
        order = [each for seed in order for each in (seed, 2 * len(order) - 1 - seed)]
    if not seeded and len(seeds) not in (0, len(order)):
        raise InputError(f"With `seeded = false`, {len(seeds)} teams leave byes. Seed them, or list the [[rounds]].")
    return [
        Slot("seed", seeds[place]) if place < len(seeds) else None for place in (order if seeded else sorted(order))
    ]


def _neighbours(slots: list[Slot | None]) -> list[tuple[Slot | None, Slot | None]]:
    return list(zip(slots[::2], slots[1::2], strict=True))


def _round_name(lines: int) -> str:
    return {2: "final", 4: "semi-final", 8: "quarter-final"}.get(lines, f"round of {lines}")


def _single(stage: Stage, teams: int) -> Bracket:
    bracket, left = Bracket(), _draw(range(teams), stage.seeded)
    while len(left) > 1:
        left = bracket.play(_neighbours(left), _round_name(len(left))).winners
    return bracket


def _double(stage: Stage, teams: int) -> Bracket:
    above = stage.upper or teams
    if not 2 <= above <= teams:
        raise InputError(f"`upper` is how many of the {teams} teams start in the upper bracket: at least 2.")
    bracket, upper, drops = Bracket(), _draw(range(above), stage.seeded), 0
    lower = _draw(range(above, teams), stage.seeded, len(upper) // 2) if above < teams else []

    def play_lower(pairs: list[tuple[Slot | None, Slot | None]], last: bool = False) -> list[Slot | None]:
        number = len({tie.round for tie in bracket.ties if tie.is_open}) + 1
        return bracket.play(pairs, "lower final" if last else f"lower round {number}", is_open=True).winners

    while len(upper) > 1:
        upper, dropping = bracket.play(_neighbours(upper), f"upper {_round_name(len(upper))}")
        while len(lower) > len(dropping):
            lower = play_lower(_neighbours(lower))
        if lower:
            # Losers drop into the far half, which puts off rematches.
            drops, half = drops + 1, len(dropping) // 2
            crossed = dropping[::-1] if drops % 2 else dropping[half:] + dropping[:half]
            lower = play_lower(list(zip(crossed, lower, strict=True)), last=len(upper) == 1)
        else:
            lower = dropping
    bracket.play([(upper[0], lower[0])], "final")
    return bracket


def _own(stage: Stage, teams: int) -> Bracket:
    bracket, free = Bracket(), {Slot("seed", seed) for seed in range(teams)}

    def take(written: Name) -> Slot:
        found = re.fullmatch(r"([wl]?) *(\d{1,4})", str(written).strip().lower())
        slot = found and Slot("winner" if found[1] == "w" else "loser" if found[1] else "seed", int(found[2]) - 1)
        if slot is None or slot not in free:
            raise InputError(
                f"Match {len(bracket.ties) + 1} of the bracket cannot have {written!r}. Give each of the {teams} "
                'seeds, and each earlier match\'s winner ("W1") or loser ("L1"), at most once.'
            )
        free.remove(slot)
        return slot

    for each in stage.rounds:
        for one, other in each.matches:
            winners, losers = bracket.play([(take(one), take(other))], each.name)
            free.update(filter(None, [*winners, *losers]))
    if stranded := sorted(slot for slot in free - {Slot("winner", len(bracket.ties) - 1)} if slot.kind != "loser"):
        what = "seed" if stranded[0].kind == "seed" else "the winner of match"
        raise InputError(f"The bracket has no match for {what} {stranded[0].number + 1}.")
    return bracket
