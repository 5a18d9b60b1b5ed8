"""The results so far, from the rated games and the tournament's file, and the matches that are left."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import combinations

from pullweight.core.errors import InputError
from pullweight.rating.series import Score, is_over
from pullweight.rating.tournaments.brackets import Bracket, Slot

# A fixture that passes without a match was brought forward, if its teams met this shortly before.
_BROUGHT_FORWARD = timedelta(days=3)


@dataclass(frozen=True)
class Meeting:
    """A game or a match between two of the tournament's teams, which are numbered from 0."""

    teams: tuple[int, int]
    date: datetime | None = None
    score: Score = (0, 0)
    best_of: int | None = None
    is_game: bool = False
    """One rated game, which may be part of a match. A draw is 0-0."""
    is_over: bool = False
    """A written result that is over from the start names only its winner."""
    has_side: bool = True
    """Whether the first team has the tournament's `side`."""
    round: str | None = None

    @property
    def pair(self) -> frozenset[int]:
        return frozenset(self.teams)

    def seen_by(self, team: int) -> Score:
        return self.score if team == self.teams[0] else (self.score[1], self.score[0])


class Results:
    """Rated games and written results, in order, for a tournament's matches to take."""

    def __init__(self, meetings: Iterable[Meeting], names: Sequence[str]) -> None:
        self._names, self._order = names, dict(enumerate(meetings))
        self._of_team: dict[int, deque[int]] = defaultdict(deque)
        for place, meeting in self._order.items():
            for team in meeting.teams:
                self._of_team[team].append(place)

    @property
    def left(self) -> list[Meeting]:
        return list(self._order.values())

    def first(self) -> Meeting | None:
        return next(iter(self._order.values()), None)

    def next_of(self, team: int) -> Meeting | None:
        places = self._of_team[team]
        while places and places[0] not in self._order:
            places.popleft()
        return self._order[places[0]] if places else None

    def take(self, teams: tuple[int, int], best_of: int, *, draws: bool) -> Meeting:
        """These teams' next match, as far as it has been played."""
        match, written = Meeting(teams, best_of=best_of), False
        while not match.is_over and (found := self._pop(teams)):
            best_of, (won, lost) = found.best_of or best_of, found.seen_by(teams[0])
            if written and not found.is_game:
                raise InputError(f"{self.describe(match)} is no finished best of {best_of}. Give a match one result.")
            if found.is_game:
                score = match.score[0] + won, match.score[1] + lost
            elif best_of == 1 or found.is_over:
                score = (won > lost) * (best_of // 2 + 1), (lost > won) * (best_of // 2 + 1)
            elif won + lost > best_of or max(won, lost) > best_of // 2 + 1:
                raise InputError(f"{self.describe(found)} cannot be the score of a best of {best_of}.")
            else:
                score = won, lost
            written, date = not found.is_game, match.date or found.date
            over = is_over(score, best_of) or (best_of == 1 and (draws or written))
            if over and not draws and score[0] == score[1]:
                raise InputError(f"{self.describe(found)} is a draw, and a match in a bracket needs a winner.")
            match = replace(match, score=score, best_of=best_of, date=date, is_over=over, has_side=found.has_side)
        if any(match.score) and not match.is_over and any(map(self.next_of, teams)):
            raise InputError(
                f"{self.describe(match)} is no finished best of {best_of}, yet one of them has played since. "
                "Check `best_of` and `start`, or give the final score and its date under `results`."
            )
        return match

    def describe(self, meeting: Meeting) -> str:
        one, other = (self._names[team] for team in meeting.teams)
        day = f" on {meeting.date:%F}" if meeting.date else ""
        return f"{one} {meeting.score[0]}-{meeting.score[1]} {other}{day}"

    def _pop(self, teams: tuple[int, int]) -> Meeting | None:
        """A written result need not be in order, so it is looked for among all of a team's."""
        self.next_of(teams[0])
        for place in self._of_team[teams[0]]:
            if (meeting := self._order.get(place)) and meeting.pair == frozenset(teams):
                return self._order.pop(place)
            if meeting and meeting.is_game:
                break
        return None


def table_matches(
    results: Results,
    fixtures: Sequence[Meeting],
    teams: int,
    best_of: int,
    meetings: int | None,
    until: datetime | None,
) -> list[Meeting]:
    """A table's matches, played or not. Results from `until` on, or after each pair's `meetings`, are not taken."""
    matches, met = list[Meeting](), Counter[frozenset[int]]()
    total = meetings and meetings * teams * (teams - 1) // 2
    while (
        (first := results.first()) and len(matches) != total and not (until and (first.date or datetime.min) >= until)
    ):
        if met[first.pair] == meetings:
            raise InputError(
                f"{results.describe(first)} is one match too many between them: `meetings` is {meetings}, and "
                f"`best_of` is {best_of}. The rated games from `start` on count too."
            )
        matches.append(results.take(first.teams, best_of, draws=True))
        met[first.pair] += 1

    for fixture in _still_to_come(fixtures, matches):
        if met[fixture.pair] != meetings:
            matches.append(replace(fixture, best_of=fixture.best_of or best_of))
            met[fixture.pair] += 1
    hosted = Counter(match.teams for match in matches if match.has_side)
    for one, other in combinations(range(teams), 2) if meetings else ():
        for turn in range(met[frozenset((one, other))], meetings or 0):
            host = (one, other) if hosted[one, other] <= hosted[other, one] else (other, one)
            # Nothing says who hosts the odd meeting.
            has_side = hosted[one, other] != hosted[other, one] or turn + 1 != meetings
            matches.append(Meeting(host, best_of=best_of, has_side=has_side))
            hosted[host] += has_side
    return matches


def _still_to_come(fixtures: Sequence[Meeting], played: Sequence[Meeting]) -> list[Meeting]:
    """A file may list the whole schedule, so each match that was played strikes off a dated fixture of its teams."""
    left: dict[frozenset[int], list[Meeting]] = defaultdict(list)
    for fixture in sorted(fixtures, key=lambda each: each.date or datetime.max):
        left[fixture.pair].append(fixture)
    today = max((match.date for match in played if match.date), default=datetime.min)

    def is_due(fixture: Meeting, match: Meeting) -> bool:
        if fixture.is_game or not (fixture.date and match.date):
            return False
        moved = fixture.date.date() < today.date() and fixture.date - match.date <= _BROUGHT_FORWARD
        return moved or fixture.date.date() <= match.date.date()

    for match in played:
        due = [each for each in left[match.pair] if is_due(each, match)]
        if due or (left[match.pair] and not match.is_over):
            left[match.pair].remove((due or left[match.pair])[0])
    return [fixture for some in left.values() for fixture in some]


def bracket_matches(bracket: Bracket, seeds: Sequence[int], results: Results) -> dict[int, Meeting]:
    """The matches whose teams are known, by number, as far as they have been played. May pair a lower round anew."""
    known, matches = {Slot("seed", seed): team for seed, team in enumerate(seeds)}, dict[int, Meeting]()
    for number in range(len(bracket.ties)):
        _pair_as_played(bracket, number, known, results)
        tie = bracket.ties[number]
        if not all(slot in known for slot in tie.slots):
            continue
        one, other = (known[slot] for slot in tie.slots)
        if tie.is_reset and other == matches[number - 1].teams[0]:
            break
        matches[number] = match = replace(results.take((one, other), tie.best_of, draws=False), round=tie.round)
        if match.is_over:
            won = match.score[0] > match.score[1]
            known[Slot("winner", number)], known[Slot("loser", number)] = (one, other) if won else (other, one)

    # Games after the final belong to another event.
    ended = max((each.date or datetime.max for each in matches.values()), default=datetime.max)
    finished = all(each.is_over for each in matches.values())
    for stray in results.left:
        if not (finished and stray.is_game and stray.date and stray.date.date() > ended.date()):
            raise InputError(
                f"{results.describe(stray)} is no match of this bracket, given the results before it. Check the order "
                "of `teams`, `best_of` and `start`: the rated games from then on count as results."
            )
    return matches


def _pair_as_played(bracket: Bracket, number: int, known: dict[Slot, int], results: Results) -> None:
    tie = bracket.ties[number]
    if not (tie.is_open and tie.slots[0] in known and (played := results.next_of(known[tie.slots[0]]))):
        return
    for later, other in enumerate(bracket.ties[number + 1 :], number + 1):
        for place, slot in enumerate(other.slots):
            if other.round == tie.round and known.get(slot) in played.teams:
                bracket.ties[number] = replace(tie, slots=(tie.slots[0], slot))
                slots = (tie.slots[1], other.slots[1]) if place == 0 else (other.slots[0], tie.slots[1])
                bracket.ties[later] = replace(other, slots=slots)
                return
