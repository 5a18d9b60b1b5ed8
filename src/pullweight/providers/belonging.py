"""Which of several files hold a profile's rows. A data folder gathers other things, such as saved scores."""

from collections.abc import Iterable, Sequence

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, listed, suggestion
from pullweight.files.inputs import all_columns
from pullweight.profile import Profile
from pullweight.profile.expression import Formula, Kind
from pullweight.table import Input
from pullweight.table.formulas import Compiler

# A row cannot be placed, or weighed, without these keys of [columns].
_ESSENTIAL: dict[str, Kind] = {
    "player": "text",
    "outcome": "number",
    "place": "text",
    "game": "text",
    "games": "number",
}
# One name in common can be chance: saved scores have a column `score`, and so do some games.
_FEWEST_STAT_COLUMNS = 2


def columns_of(source: Input) -> tuple[str, ...]:
    return tuple(source.columns)


def sorted_out(inputs: Sequence[Input], profile: Profile) -> tuple[list[Input], list[Input]]:
    """The inputs that hold rows of a profile, and those that hold something else. Together they must fit it.

    An input may lack stats, as an older season does. One that has the stats but no player, say, is an error.
    """
    headers = [columns_of(each) for each in inputs]
    if len(set(headers)) == 1:
        return list(inputs), []
    columns = all_columns(inputs)
    essential = {
        key: _read_by([Formula(text, kind)], columns)
        for key, kind in _ESSENTIAL.items()
        if (text := getattr(profile.columns, key))
    }
    of_stats = _read_by((Formula(text, "number") for text in profile.stats.values()), columns)
    of_stats = [name for name in of_stats if not any(name in names for names in essential.values())]

    def belongs(source: Input, header: Sequence[str]) -> bool:
        stats = sum(find_column(name, header) is not None for name in of_stats)
        if stats < min(_FEWEST_STAT_COLUMNS, len(of_stats)):
            return False
        for key, names in essential.items():
            if names and not any(find_column(name, header) for name in names):
                if 2 * stats < len(of_stats) or stats < _FEWEST_STAT_COLUMNS:
                    return False
                raise InputError(
                    f"{source.label} has the profile's stats, but not the column {listed(names)} that `{key}` needs."
                    f"{suggestion(names[0], header) or ' Add it, or move the file away.'}"
                )
        return True

    verdicts = {header: belongs(source, header) for header, source in dict(zip(headers, inputs, strict=True)).items()}
    kept = [each for each, header in zip(inputs, headers, strict=True) if verdicts[header]]
    return kept, [each for each, header in zip(inputs, headers, strict=True) if not verdicts[header]]


def _read_by(formulas: Iterable[Formula], columns: Sequence[str]) -> list[str]:
    compiler = Compiler(dict.fromkeys(columns))
    for formula in formulas:
        compiler.compile(formula, False)
    return list(dict.fromkeys(request.column for request in compiler.requests.values()))
