"""The columns of the canonical table.

Always there: `player`, `games` (1 for a game), and `outcome` and each `stat:NAME` as totals over those games.
There if the profile names them: the other keys of `[columns]`, and `cohort:0`, `cohort:1` and so on.
With `place`, the outcome is the share of the game's other teams that were beaten.
Numbers are finite or null: 64-bit floats, or in totals also integers, which `keys.per_game` divides as it reads them.
Ids are text, or integers that become text on the way out.
"""

from pullweight.profile import Profile

ROW = "row:position"
"""Where a row stood in the input, while rows are out of that order."""

ORIGIN = "row:origin"
"""The file and row, while a message is being prepared."""
GAME_AS_WRITTEN = "game_as_written"
"""The input's id, where some had to be added to because they recur."""
DATE_AS_WRITTEN = "date_as_written"
"""The input's date, where some were too far out to believe."""
TEXT_COLUMNS = (
    *("player", "name", "game", "team", "team_name", "side", "role"),
    *("league", "home_league", "series", "period", "pick"),
)

SESSION_COLUMNS = ("session_start", "session_end")
"""The input columns that a provider adds to the totals of a session."""
NUMBER_COLUMNS = ("duration", "game_number", "series_games", "entrants")
ID_MARK = "\x1f"
"""In a cohort's last value, parts a name from the id that settles the cohort whatever its name and its parents."""


def stat_column(stat: str) -> str:
    return f"stat:{stat}"


def stat_columns(profile: Profile) -> list[str]:
    return [stat_column(stat) for stat in profile.stats]


def cohort_columns(profile: Profile) -> list[str]:
    return [f"cohort:{level}" for level in range(len(profile.cohort))]


def incomplete_column(method: str | None = None) -> str:
    """True where a formula of all methods, or of this one's section, looks at rows of the game that the input lacks."""
    return f"incomplete:{method or ''}"


def input_column(name: str) -> str:
    """Where an input column rides along, for filters."""
    return f"input:{name}"


def shown_column(formula: str) -> str:
    """What to carry for a column or expression that is only displayed. It is absent if the input cannot give it."""
    return f"show:{formula}"
