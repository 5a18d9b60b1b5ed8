"""What a stat is called in the profile, and so on leaderboards and pages."""

import re
from collections import Counter
from collections.abc import Sequence

from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.sheet import Column

_AROUND = re.compile(r"^((player.?)?stat(istic)?s\.|(core|play|i_f)[_ .])|\(s\)$|[\W_]all([\W_][a-z]+)?$")
_SHORT = 4
_TRIED = re.compile(r"_?(attempted|attempts?|att|taken|tried|total|a$)")


def plain_name(column: Column) -> str:
    """`key_passes` for `keyPasses`. The humps in `xG` and `SoT` are no words."""
    is_short = len(column.name) <= _SHORT and column.name.isalnum()
    name = column.name.lower() if is_short else _AROUND.sub("", v.spelled_out(column.name))
    return re.sub(r"(?<=\d)_(?=(st|nd|rd)_)|(?<=^x)_", "", re.sub(r"[\W_]+", "_", name).strip("_")) or "stat"


def plain_names(columns: Sequence[Column]) -> dict[Column, str]:
    """Without a first word that nearly all of them have, such as `tot` or `b`."""
    names = {column: plain_name(column) for column in columns}
    firsts = Counter(name.partition("_")[0] for name in names.values() if "_" in name)
    for first, count in firsts.items():
        if count >= max(_SHORT, 0.8 * len(names)) and (len(first) == 1 or not deed_in(first)):
            return {column: name.removeprefix(f"{first}_") for column, name in names.items()}
    return names


def name_of_failures(attempts: str, successes: Column) -> str:
    """`fg_missed` for `fga`, and `duels_lost` for `duels_total`."""
    stem = _TRIED.sub("", attempts).strip("_") or "attempts"
    return stem + ("_lost" if successes.mentions("won|wins") else "_missed")
